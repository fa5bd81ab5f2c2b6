//! What a session is built from.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::time::Duration;

use lagstorm_gamelib::{Facts, LagstormGame, Prefixed, optional_text, prefixed};
use lagstorm_rollback::{
    ChecksumKind, Key, MAX_PLAYERS, MAX_SPECTATORS, Markov, Neutral, OnDesync, Peer, Role,
    SessionBuilder,
};

use crate::LagstormStatus;
use crate::arguments::{Out, choose, slice, text};
use crate::session::Input;
use crate::status::guard;
use crate::transport::Place;

/// What a peer does in a match.
#[repr(u32)]
pub enum LagstormRole {
    /// It has one or more players.
    Player = 0,
    /// It has none. All inputs pass through it, and it decides drops.
    Host = 1,
    /// It watches. The match never waits for it.
    Spectator = 2,
}

/// How a remote player's missing input is guessed.
#[repr(u32)]
pub enum LagstormPredictor {
    /// As the last one.
    RepeatLast = 0,
    /// As all zeros.
    Neutral = 1,
    /// From what has followed the same inputs before.
    Markov = 2,
}

/// How confirmed states are summed.
#[repr(u32)]
pub enum LagstormChecksum {
    /// The faster one.
    Crc32 = 0,
    /// SHA-256.
    Sha256 = 1,
}

/// What follows a desync, besides the dump.
#[repr(u32)]
pub enum LagstormOnDesync {
    /// Each peer plays on with its own state.
    Report = 0,
    /// Peers adopt the host's state, or else the commonest.
    Resync = 1,
}

/// One entry in the roster. With all but `size` zero, it is one player whose address is not known.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LagstormPeer {
    /// Set it to `sizeof(LagstormPeer)`.
    pub size: u32,
    /// A `LagstormRole`.
    pub role: u32,
    /// How many players it has. 0 means 1, or for a host or spectator none.
    pub players: u32,
    /// If not 0, the match starts without it, and a newcomer can take its place.
    pub is_open: u32,
    /// Its address on your own transport: any number but 0, such as a Steam id.
    pub address: u64,
    /// Optional. Its address on the built-in UDP, as in `192.0.2.7:7000` or `[::1]:7000`.
    pub udp_address: *const c_char,
    /// Optional. Its name in dumps and replays.
    pub name: *const c_char,
    /// Optional. A secret for this link alone, so that other members cannot forge its packets.
    pub secret: *const u8,
    /// Its length.
    pub secret_size: usize,
}

/// What a session is built from. Start with `lagstorm_config_init`. All of it is copied.
///
/// Peers must agree on the game, the roster, `seed`, `options`, `setup_data`, `tick_rate`,
/// `save_interval`, `checksum` and `on_desync`. The handshake names any that differ.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LagstormConfig {
    /// The size of this struct.
    pub size: u32,
    /// This machine's place in `peers`.
    pub local_peer: u32,
    /// The game.
    pub game: *const LagstormGame,
    /// What its functions are given: your game at frame 0. It stays yours, and may be NULL.
    pub instance: *mut c_void,
    /// The roster, in the same order on every peer. That order numbers peers and players from 0.
    pub peers: *const LagstormPeer,
    /// How many there are.
    pub peer_count: usize,
    /// What the members of this match share and nobody else can guess, as from a matchmaker.
    pub secret: *const u8,
    /// Its length.
    pub secret_size: usize,
    /// Optional. Where the built-in UDP listens, as in `0.0.0.0:7000`; port 0 takes a free one. With
    /// NULL, you carry the datagrams.
    pub udp_listen: *const c_char,
    /// The seed that you made the instance with.
    pub seed: u64,
    /// The options that you made it with, each as `key=value`. The game must declare them.
    pub options: *const *const c_char,
    /// How many there are.
    pub option_count: usize,
    /// Optional. Whatever else its starting state depends on. Replays keep it for `create`.
    pub setup_data: *const c_char,
    /// Frames in a second: 60 at first.
    pub tick_rate: u32,
    /// How many frames later a local press applies: 2.
    pub input_delay: u32,
    /// If not 0, the input delay follows the round trip, starting from `input_delay`.
    pub is_input_delay_auto: u32,
    /// The deepest rollback, in frames: 8. 0 is lockstep.
    pub max_prediction: u32,
    /// A `LagstormPredictor`.
    pub predictor: u32,
    /// Frames from one save to the next: 1.
    pub save_interval: u32,
    /// How many frames a spectator stays behind: 6.
    pub spectator_delay: u32,
    /// How long a peer may be silent before it is dropped: 5,000.
    pub disconnect_timeout_ms: u32,
    /// A `LagstormChecksum`.
    pub checksum: u32,
    /// A `LagstormOnDesync`.
    pub on_desync: u32,
    /// If not 0, the match is recorded for `lagstorm_session_poll_replay`.
    pub records_replay: u32,
    /// Leave it 0.
    pub reserved: u32,
    /// Optional. A second secret, which can watch the match and cannot take a seat in it. The members
    /// set both. A spectator sets only this one, and leaves `secret` empty.
    pub spectator_secret: *const u8,
    /// Its length.
    pub spectator_secret_size: usize,
    /// 0 for the first match with these secrets, and one more for each rematch. Sessions with
    /// different numbers never meet.
    pub rematch: u32,
    /// If not 0, the links' keys are kept for `lagstorm_session_poll_key_log`.
    pub logs_keys: u32,
}

prefixed!(LagstormPeer ends with secret_size, LagstormConfig ends with reserved);

/// Gives `config` its size and the defaults. Pass `sizeof(LagstormConfig)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_config_init(
    config: *mut LagstormConfig,
    size: usize,
) -> LagstormStatus {
    guard(|| unsafe {
        Out::new(config.cast(), "config")?.set(LagstormConfig::check_size(size)? as u32);
        LagstormConfig::defaults().write_to(config)?;
        Ok(LagstormStatus::Ok)
    })
}

impl LagstormConfig {
    pub(crate) fn defaults() -> Self {
        Self {
            tick_rate: 60,
            input_delay: 2,
            max_prediction: 8,
            save_interval: 1,
            spectator_delay: 6,
            disconnect_timeout_ms: 5000,
            ..Self::blank()
        }
    }

    /// # Safety
    /// Its pointers are as the header describes them.
    pub(crate) unsafe fn builder(
        &self,
        game: &Facts,
    ) -> Result<SessionBuilder<Input, Place>, String> {
        if self.reserved != 0 {
            return Err("`reserved` must be 0".to_owned());
        }
        // SAFETY: as the caller promises.
        let (key, roster, options, data) = unsafe {
            let key = self.key()?;
            let data = optional_text(self.setup_data, "setup_data")?;
            (key, self.roster(game)?, self.options(game)?, data.filter(|it| !it.is_empty()))
        };
        let checksums = [ChecksumKind::Crc32, ChecksumKind::Sha256];
        let builder = SessionBuilder::new(&game.name, key)
            .peers(roster)
            .build_id(&game.build_id)
            .setup("input_size", &game.input_size)
            .setup("seed", &self.seed)
            .setup("options", &options)
            .rematch(self.rematch)
            .tick_rate(self.tick_rate)
            .input_delay(self.input_delay)
            .max_prediction(self.max_prediction)
            .save_interval(self.save_interval)
            .spectator_delay(self.spectator_delay)
            .disconnect_timeout(Duration::from_millis(self.disconnect_timeout_ms.into()))
            .checksum(choose(self.checksum, &checksums, "checksum")?)
            .on_desync(choose(self.on_desync, &[OnDesync::Report, OnDesync::Resync], "on_desync")?);
        let predictors: [fn(SessionBuilder<Input, Place>) -> _; 3] =
            [|it| it, |it| it.predictor(Neutral::default), |it| it.predictor(Markov::default)];
        let builder = choose(self.predictor, &predictors, "predictor")?(builder);
        let builder = data.into_iter().fold(builder, |it, data| it.setup("data", data));
        let builder =
            if self.is_input_delay_auto != 0 { builder.auto_input_delay() } else { builder };
        let builder = if self.logs_keys != 0 { builder.log_keys() } else { builder };
        Ok(if self.records_replay != 0 { builder.record_replay() } else { builder })
    }

    unsafe fn key(&self) -> Result<Key, String> {
        // SAFETY: as `builder` was promised.
        let (members, spectators) = unsafe {
            let size = self.spectator_secret_size;
            (
                key(self.secret, self.secret_size)?,
                slice(self.spectator_secret, size, "spectator_secret")?,
            )
        };
        match (members, spectators) {
            (None, []) => Err("`secret` is empty".to_owned()),
            (None, _) => Ok(Key::for_spectators(spectators)),
            (Some(key), []) => Ok(key),
            (Some(key), _) if key == Key::from_secret(spectators) => {
                Err("`spectator_secret` is the same as `secret`, so it could take a seat"
                    .to_owned())
            }
            (Some(key), _) => Ok(key.with_spectators(spectators)),
        }
    }

    unsafe fn options(&self, game: &Facts) -> Result<BTreeMap<String, String>, String> {
        let mut options = BTreeMap::new();
        // SAFETY: as `builder` was promised.
        for &option in unsafe { slice(self.options, self.option_count, "options") }? {
            let (key, value) = game.read_option(unsafe { text(option, "options[]") }?)?;
            if options.insert(key.to_owned(), value.to_owned()).is_some() {
                return Err(format!("`options` has {key:?} twice"));
            }
        }
        Ok(options)
    }

    unsafe fn roster(&self, game: &Facts) -> Result<Vec<Peer<Place>>, String> {
        let (count, local, most) =
            (self.peer_count, self.local_peer, MAX_PLAYERS + 1 + MAX_SPECTATORS);
        if !(1..=most).contains(&count) {
            return Err(format!("`peer_count` is {count}, but must be from 1 to {most}"));
        }
        if local as usize >= count {
            return Err(format!("`local_peer` is {local}, but must be from 0 to {}", count - 1));
        }
        // SAFETY: as `builder` was promised. The caller's header decides how far apart they are.
        let stride = unsafe { LagstormPeer::size_at(self.peers) }?;
        let read = |index: usize| unsafe {
            let peer = LagstormPeer::blank().overlaid_with(self.peers.byte_add(index * stride))?;
            peer.entry(index == local as usize, !self.udp_listen.is_null())
        };
        let placed =
            |index| read(index).map_err(|cause: String| format!("in peers[{index}], {cause}"));
        let (roster, players): (_, Vec<usize>) =
            (0..count).map(placed).collect::<Result<_, _>>()?;
        game.check_players(players.into_iter().fold(0, usize::saturating_add)).map(|()| roster)
    }
}

impl LagstormPeer {
    /// Gives how many players it has too.
    unsafe fn entry(&self, is_local: bool, is_udp: bool) -> Result<(Peer<Place>, usize), String> {
        // SAFETY: as `builder` was promised.
        let (udp_address, name, key) = unsafe {
            let udp_address = optional_text(self.udp_address, "udp_address")?;
            (udp_address, optional_text(self.name, "name")?, key(self.secret, self.secret_size)?)
        };
        let peer = match (udp_address, self.address) {
            _ if is_local => Peer::local(),
            (None, 0) => Peer::unknown(),
            (Some(address), 0) if is_udp => Peer::remote(Place::udp(address, "udp_address")?),
            (None, address) if !is_udp => Peer::remote(Place::Own(address)),
            _ if is_udp => return Err("`address` is set, but so is `udp_listen`".to_owned()),
            _ => return Err("`udp_address` is set, but `udp_listen` is not".to_owned()),
        };
        let role = choose(self.role, &[Role::Player, Role::Host, Role::Spectator], "role")?;
        let players = (self.players as usize).max((role == Role::Player).into());
        let peer = peer.role(role).players(players);
        let peer = name.into_iter().fold(key.into_iter().fold(peer, Peer::key), Peer::name);
        Ok((if self.is_open != 0 { peer.open() } else { peer }, players))
    }
}

unsafe fn key(secret: *const u8, size: usize) -> Result<Option<Key>, String> {
    // SAFETY: as `builder` was promised.
    let secret = unsafe { slice(secret, size, "secret") }?;
    Ok((!secret.is_empty()).then(|| Key::from_secret(secret)))
}
