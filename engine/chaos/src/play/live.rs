//! A catalog's game with a synthetic player, as one peer of a match on real sockets.

use std::time::Duration;

use lagstorm_core::{Checksum, Frame, Game, Key, LinkStats, PeerId, Time};
use lagstorm_net::{Address, Netcode, Roster};
use lagstorm_rollback::{Event, Request, Role, Session, SessionBuilder, SessionStats};
use lagstorm_scenario::{self as scenario, GameInfo, GameOptions, InputStyle};

use crate::game::factory::{Maker, Player, game_seed};
use crate::game::{GameFactory, panic};
use crate::play::NodeError;
use crate::play::rollback_node::desync_policy;

/// What [`Catalog::live_peer`](crate::Catalog::live_peer) plays.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LiveSetup {
    /// The game's name.
    pub game: String,
    /// What is passed to the game.
    pub options: GameOptions,
    /// The match's slots.
    pub roster: Roster,
    /// The address of each slot, where it is known. Without these, they are slots in a room.
    pub addresses: Option<Vec<Option<Address>>>,
    /// The match's key.
    pub key: Key,
    /// The seed of the game and the players.
    pub seed: u64,
    /// How this peer's player plays.
    pub inputs: InputStyle,
    /// Frames a second.
    pub tick_rate: u32,
    /// In frames; `None` is automatic.
    pub input_delay: Option<u32>,
    /// In frames.
    pub max_prediction: u32,
    /// How long a peer may be silent.
    pub disconnect_timeout: Duration,
    /// What follows a desync.
    pub on_desync: scenario::OnDesync,
    /// Frames from one save to the next.
    pub save_interval: u32,
    /// The frame whose checksum to keep. Only a multiple of `save_interval` has one.
    pub final_frame: Option<Frame>,
    /// 0 for the first match with this key, and one more for each rematch.
    pub rematch: u32,
    /// Whether the links' keys are kept for [`LivePeer::poll_key_log`].
    pub logs_keys: bool,
}

/// A session that records a replay, and its game, with their types hidden.
///
/// The methods that have no text of their own are those of [`Session`].
#[allow(missing_docs, clippy::missing_errors_doc)]
pub trait LivePeer: Netcode {
    /// Runs the ticks that are due. A panic in the game is an error.
    fn run_ticks(&mut self, now: Time) -> Result<(), String>;
    /// The checksum of the setup's final frame, once this peer has confirmed it.
    fn final_checksum(&self) -> Option<Checksum>;

    fn confirmed_frame(&self) -> Frame;
    fn members(&self) -> Vec<PeerId>;
    fn stats(&self) -> SessionStats;
    fn link_stats(&self, peer: PeerId) -> Option<LinkStats>;
    fn broadcast_message(&mut self, bytes: &[u8]) -> Result<(), lagstorm_rollback::Error>;
    fn poll_event(&mut self) -> Option<Event>;
    fn poll_replay(&mut self) -> Option<&[u8]>;
    fn poll_key_log(&mut self) -> Option<String> {
        None
    }
    fn leave(&mut self);
    fn close(self: Box<Self>) -> Vec<Event>;
}

impl LiveSetup {
    /// A match in a room, with no game options and a session's default settings.
    pub fn new(game: &GameInfo, roster: Roster, key: Key) -> Self {
        Self {
            game: game.name().to_owned(),
            options: GameOptions::default(),
            roster,
            addresses: None,
            key,
            seed: 0,
            inputs: InputStyle::Combos,
            tick_rate: 60,
            input_delay: Some(2),
            max_prediction: 8,
            disconnect_timeout: Duration::from_secs(5),
            on_desync: scenario::OnDesync::Report,
            save_interval: 1,
            final_frame: None,
            rematch: 0,
            logs_keys: false,
        }
    }

    fn start<F: GameFactory>(&self, factory: &F, slot: PeerId, entropy: u128) -> Started {
        let address = |slot: PeerId| match &self.addresses {
            Some(addresses) => *addresses.get(slot.index())?,
            None => Some(Address::slot(slot)),
        };
        let builder = SessionBuilder::new(&self.game, self.key.clone())
            .peers(self.roster.peers_at(slot, address))
            .build_id(factory.build_id())
            .setup("seed", &game_seed(self.seed))
            // So that a mismatch can show the seeds as they were typed.
            .setup("run_seed", &self.seed)
            .setup("options", &self.options)
            .tick_rate(self.tick_rate)
            .max_prediction(self.max_prediction)
            .disconnect_timeout(self.disconnect_timeout)
            .save_interval(self.save_interval)
            .on_desync(desync_policy(self.on_desync))
            .rematch(self.rematch)
            .validate_input(F::Game::validate_input)
            .record_replay();
        let builder = if self.logs_keys { builder.log_keys() } else { builder };
        let builder = match self.input_delay {
            Some(frames) => builder.input_delay(frames),
            None => builder.auto_input_delay(),
        };
        let session = builder.build(entropy)?;

        let players = self.roster.slots().filter(|&s| self.roster.role(s) == Role::Player).count();
        let maker = Maker::new(factory, players, &self.options, self.seed);
        let name = self.roster.name(slot);
        let make = || (maker.game(&name), maker.player_or_bot(self.inputs, &name, 0));
        let (game, presses) = panic::catch(make).map_err(panic::Breakdown::of_the_game)?;
        let final_frame = self.final_frame;
        Ok(Box::new(Live { session, game, presses, final_frame, final_checksum: None }))
    }
}

type Started = Result<Box<dyn LivePeer>, NodeError>;

pub(crate) trait StartLive {
    fn start_live(&self, setup: &LiveSetup, slot: PeerId, entropy: u128) -> Started;
}

impl<F: GameFactory, N, S> StartLive for (F, N, S) {
    fn start_live(&self, setup: &LiveSetup, slot: PeerId, entropy: u128) -> Started {
        setup.start(&self.0, slot, entropy)
    }
}

struct Live<G: Game> {
    session: Session<G::Input, G::Snapshot, Address>,
    game: G,
    presses: Player<G>,
    final_frame: Option<Frame>,
    final_checksum: Option<Checksum>,
}

impl<G: Game> Live<G> {
    fn tick(&mut self, now: Time) -> Result<(), lagstorm_rollback::Error> {
        self.session.tick(now, |player| self.presses.press(&self.game, player))?;
        while let Some(request) = self.session.poll_request()? {
            if let Request::Confirm(confirmed) = &request
                && Some(confirmed.frame()) == self.final_frame
            {
                self.final_checksum = confirmed.checksum();
            }
            request.apply(&mut self.game);
        }
        Ok(())
    }
}

impl<G: Game> Netcode for Live<G> {
    fn handle_datagram(&mut self, now: Time, from: &Address, datagram: &[u8]) {
        self.session.handle_datagram(now, from, datagram);
    }

    fn poll_transmit(&mut self, now: Time) -> Option<(&Address, &[u8])> {
        self.session.poll_transmit(now)
    }

    fn next_tick(&self) -> Time {
        self.session.next_tick()
    }
}

impl<G: Game> LivePeer for Live<G> {
    fn run_ticks(&mut self, now: Time) -> Result<(), String> {
        while self.session.next_tick() <= now {
            panic::catch(|| self.tick(now))
                .map_err(panic::Breakdown::of_the_game)?
                .map_err(|e| e.to_string())?;
        }
        Ok(())
    }

    fn final_checksum(&self) -> Option<Checksum> {
        self.final_checksum
    }

    fn confirmed_frame(&self) -> Frame {
        self.session.confirmed_frame()
    }

    fn members(&self) -> Vec<PeerId> {
        self.session.members().collect()
    }

    fn stats(&self) -> SessionStats {
        self.session.stats()
    }

    fn link_stats(&self, peer: PeerId) -> Option<LinkStats> {
        self.session.link_stats(peer)
    }

    fn broadcast_message(&mut self, bytes: &[u8]) -> Result<(), lagstorm_rollback::Error> {
        self.session.broadcast_message(bytes)
    }

    fn poll_event(&mut self) -> Option<Event> {
        self.session.poll_event()
    }

    fn poll_replay(&mut self) -> Option<&[u8]> {
        self.session.poll_replay()
    }

    fn poll_key_log(&mut self) -> Option<String> {
        self.session.poll_key_log()
    }

    fn leave(&mut self) {
        self.session.leave();
    }

    fn close(self: Box<Self>) -> Vec<Event> {
        self.session.close()
    }
}
