//! The flags of the commands that use real sockets.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, value_parser};
use lagstorm_net::{LAN_PORT, LOBBY_PORT, LobbyLimits};
use lagstorm_rollback::{
    MAX_INPUT_DELAY, MAX_PLAYERS, MAX_PREDICTION, MAX_SAVE_INTERVAL, MAX_SPECTATORS, MAX_TICK_RATE,
};
use lagstorm_scenario::{InputStyle, Named, OnDesync, parse_duration};

use crate::args::game::GameArgs;

#[derive(clap::Args)]
pub(crate) struct LobbyArgs {
    /// Where to listen; 0.0.0.0 is every IPv4 address, and :: every address
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:47470", value_parser = lobby_address)]
    pub(crate) listen: SocketAddr,
    /// The most rooms
    #[arg(long, value_name = "N", default_value_t = LobbyLimits::default().rooms as u32, value_parser = value_parser!(u32).range(1..=100_000))]
    pub(crate) rooms: u32,
    /// The most rooms that one IPv4 address or IPv6 /64 has opened
    #[arg(long, value_name = "N", default_value_t = LobbyLimits::default().rooms_per_source as u32, value_parser = value_parser!(u32).range(1..=100_000))]
    pub(crate) rooms_per_source: u32,
    /// How long a room lasts with no word from any member
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = at_least_a_second)]
    pub(crate) idle: Duration,
    /// The most to relay in all; 0 turns relaying off
    #[arg(long, value_name = "KIB/S", default_value_t = (LobbyLimits::default().relay_bytes >> 10) as u32)]
    pub(crate) relay: u32,
    /// The most to relay for one member
    #[arg(long, value_name = "KIB/S", default_value_t = (LobbyLimits::default().relay_bytes_per_member >> 10) as u32)]
    pub(crate) relay_per_member: u32,
}

#[derive(clap::Args)]
#[command(group = ArgGroup::new("way").required(true))]
pub(crate) struct MatchArgs {
    /// Meet at this lobby
    #[arg(long, group = "way", value_name = "ADDR", value_parser = lobby_address, help_heading = FINDING)]
    pub(crate) lobby: Option<SocketAddr>,
    /// Meet on the local network, by beacons to this address
    #[arg(long, group = "way", value_name = "ADDR", num_args = 0..=1, default_missing_value = "255.255.255.255", value_parser = lan_address, help_heading = FINDING)]
    pub(crate) lan: Option<SocketAddr>,
    /// Every slot's address, in order and with commas; `unknown` for one that will call first
    #[arg(long, group = "way", value_name = "ADDRS", value_delimiter = ',', value_parser = peer_address, help_heading = FINDING)]
    pub(crate) peers: Vec<PeerAddress>,
    /// Print a new room code, and do nothing else
    #[arg(long, group = "way", help_heading = FINDING)]
    pub(crate) new_code: bool,
    /// Print a code for --room's match that can only watch, and do nothing else
    #[arg(long, group = "way", requires = "room", help_heading = FINDING)]
    pub(crate) spectator_code: bool,
    /// The room code, which the match's key comes from, or its spectator's code [default: a new one]
    #[arg(long, value_name = "CODE", env = "LAGSTORM_ROOM", hide_env_values = true, help_heading = FINDING)]
    pub(crate) room: Option<String>,
    /// A role (player, host, spectator) or one slot (p1, p2, s1 and so on) [default: player, if the code can]
    #[arg(long = "as", value_name = "WHO", help_heading = FINDING)]
    pub(crate) who: Option<String>,
    /// Keep the slot for this name, so that a restarted process gets it back
    #[arg(long, conflicts_with = "peers", help_heading = FINDING)]
    pub(crate) name: Option<String>,
    /// Where to listen [default: its own entry in --peers, or any port that reaches the lobby]
    #[arg(long, value_name = "ADDR", conflicts_with = "lan", value_parser = any_port_address, help_heading = FINDING)]
    pub(crate) listen: Option<SocketAddr>,
    /// Give up when the match has not started, or not moved, for this long
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = at_least_a_second, help_heading = FINDING)]
    pub(crate) wait: Duration,

    /// How this process plays: idle, mash, hold or combos
    #[arg(long, value_name = "STYLE", default_value = "combos", value_parser = InputStyle::from_name, help_heading = OWN)]
    pub(crate) inputs: InputStyle,
    /// Frames from a press to its effect, or auto
    #[arg(long, value_name = "N", default_value = "2", value_parser = input_delay, help_heading = OWN)]
    pub(crate) input_delay: InputDelay,
    /// Frames to run ahead of remote inputs; 0 is lockstep
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u32).range(0..=i64::from(MAX_PREDICTION)), help_heading = OWN)]
    pub(crate) max_prediction: u32,
    /// How long a peer may be silent before it is dropped
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = at_least_a_second, help_heading = OWN)]
    pub(crate) disconnect_timeout: Duration,
    /// End at this frame, and print its checksum [default: play until Ctrl-C]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = OWN)]
    pub(crate) frames: Option<u64>,
    /// Append the links' keys to this file, so that `analyze --key-log` can read a capture
    #[arg(long, value_name = "FILE", help_heading = OWN)]
    pub(crate) key_log: Option<PathBuf>,

    #[command(flatten, next_help_heading = SHARED)]
    pub(crate) game: GameArgs,
    /// How many player slots [default: 2, or what --peers leaves]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_PLAYERS as i64))]
    pub(crate) players: Option<u16>,
    /// Start without this many of the last players, who may join later
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) open: u16,
    /// Have a host, which all inputs pass through
    #[arg(long)]
    pub(crate) with_host: bool,
    /// How many may watch
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u16).range(0..=MAX_SPECTATORS as i64))]
    pub(crate) spectators: u16,
    /// The seed of the game and the players
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// 1 for a second match with the same code, and so on, so that nobody lands in the last one
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) rematch: u32,
    /// Frames a second
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(1..=i64::from(MAX_TICK_RATE)))]
    pub(crate) tick_rate: u32,
    /// What follows a desync: report, or resync
    #[arg(long, value_name = "POLICY", default_value = "report", value_parser = OnDesync::from_name)]
    pub(crate) on_desync: OnDesync,
    /// Save and checksum only the frames that are multiples of this
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=i64::from(MAX_SAVE_INTERVAL)))]
    pub(crate) save_interval: u32,
}

const FINDING: &str = "Finding the others";
const OWN: &str = "This process's own";
const SHARED: &str = "The same for every process";

#[derive(Clone, Copy)]
pub(crate) struct PeerAddress(pub(crate) Option<SocketAddr>);

/// `None` is automatic.
#[derive(Clone, Copy)]
pub(crate) struct InputDelay(pub(crate) Option<u32>);

fn input_delay(text: &str) -> Result<InputDelay, String> {
    match text.parse() {
        Ok(frames @ 0..=MAX_INPUT_DELAY) => Ok(InputDelay(Some(frames))),
        _ if text.eq_ignore_ascii_case("auto") => Ok(InputDelay(None)),
        _ => Err(format!("expected `auto`, or from 0 to {MAX_INPUT_DELAY} frames")),
    }
}

pub(crate) fn at_least_a_second(text: &str) -> Result<Duration, String> {
    let time = parse_duration(text)?;
    if time < Duration::from_secs(1) { Err("expected at least 1s".to_owned()) } else { Ok(time) }
}

fn lobby_address(text: &str) -> Result<SocketAddr, String> {
    address(text, Some(LOBBY_PORT))
}

fn lan_address(text: &str) -> Result<SocketAddr, String> {
    address(text, Some(LAN_PORT))
}

fn any_port_address(text: &str) -> Result<SocketAddr, String> {
    address(text, Some(0))
}

fn peer_address(text: &str) -> Result<PeerAddress, String> {
    let is_unknown = text.trim().eq_ignore_ascii_case("unknown");
    (!is_unknown).then(|| address(text, None)).transpose().map(PeerAddress)
}

pub(crate) fn address(text: &str, default_port: Option<u16>) -> Result<SocketAddr, String> {
    let text = text.trim();
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let found = if bare.parse::<IpAddr>().is_ok() || !text.contains(':') {
        (bare, default_port.ok_or("expected a port too, as in 192.0.2.1:7000")?).to_socket_addrs()
    } else {
        text.to_socket_addrs()
    };
    // IPv4 first, as `localhost` must find a lobby on its default address.
    let best = found.map_err(|error| error.to_string())?.min_by_key(SocketAddr::is_ipv6);
    best.ok_or_else(|| "that name has no address".to_owned())
}
