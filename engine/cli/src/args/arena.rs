//! The flags of the arena's commands.

use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ValueEnum, value_parser};
use lagstorm_games::arena::MAX_PLAYERS;
use lagstorm_scenario::parse_duration;
use lagstorm_serve::{Origin, PORT, Settings};

use crate::args::net::{address, at_least_a_second};

const MAX_CLIENTS: i64 = 100_000;
const MAX_TIME: Duration = Duration::from_secs(3600);
const MAX_PING: Duration = Duration::from_secs(1);
const MAX_ABOUT_BYTES: usize = 1000;

#[derive(clap::Args)]
pub(crate) struct ServeArgs {
    /// Where to listen; 0.0.0.0 is every IPv4 address, and :: every address
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:47480", value_parser = server_address)]
    pub(crate) listen: SocketAddr,
    /// The folder that `just page` built the client into [default: target/page, if it is there]
    #[arg(long, value_name = "DIR")]
    pub(crate) page: Option<PathBuf>,
    /// Seats in each room; the field grows with them
    #[arg(long, value_name = "N", default_value_t = Settings::default().seats as u16, value_parser = value_parser!(u16).range(1..=MAX_PLAYERS as i64))]
    pub(crate) seats: u16,
    /// Ticks in a second; the arena is made for 60, and is slower or faster at any other
    #[arg(long, value_name = "N", default_value_t = Settings::default().tick_rate, value_parser = value_parser!(u32).range(10..=240))]
    pub(crate) tick_rate: u32,
    /// Bots in a room whose code is `practice`, or starts with `practice-`
    #[arg(long, value_name = "N", default_value_t = Settings::default().bots as u8, value_parser = value_parser!(u8).range(..=64))]
    pub(crate) bots: u8,
    /// A model from `train`, for every other one of those bots [default: the shipped one]
    #[arg(long, value_name = "FILE")]
    pub(crate) model: Option<PathBuf>,
    /// Write each room's replay under --out
    #[arg(long)]
    pub(crate) record: bool,
    /// Append the links' keys to this file, so that `analyze --key-log` can read a capture
    #[arg(long, value_name = "FILE")]
    pub(crate) key_log: Option<PathBuf>,
    /// Threads to serve with [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    pub(crate) threads: Option<u16>,

    /// The most rooms
    #[arg(long, value_name = "N", default_value_t = Settings::default().rooms as u32, value_parser = value_parser!(u32).range(1..=MAX_CLIENTS), help_heading = LIMITS)]
    pub(crate) rooms: u32,
    /// The most clients in all
    #[arg(long, value_name = "N", default_value_t = Settings::default().clients as u32, value_parser = value_parser!(u32).range(1..=MAX_CLIENTS), help_heading = LIMITS)]
    pub(crate) clients: u32,
    /// The most from one IPv4 address or IPv6 /64, other than this machine
    #[arg(long, value_name = "N", default_value_t = Settings::default().clients_per_source as u32, value_parser = value_parser!(u32).range(1..=MAX_CLIENTS), help_heading = LIMITS)]
    pub(crate) clients_per_source: u32,
    /// How long a client may be silent, or behind with its reading
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = a_second_to_an_hour, help_heading = LIMITS)]
    pub(crate) timeout: Duration,
    /// Another site whose pages may connect, as in https://example.com; may be repeated
    #[arg(long, value_name = "URL", help_heading = LIMITS)]
    pub(crate) origin: Vec<Origin>,
    /// The ports for rooms with UDP clients, one each, as in 47500-47599 [default: any]
    #[arg(long, value_name = "A-B", value_parser = ports, help_heading = LIMITS)]
    pub(crate) udp_ports: Option<RangeInclusive<u16>>,
}

const LIMITS: &str = "Limits";

// `just load` gives flags, and then the user's.
#[derive(clap::Args)]
#[command(args_override_self = true)]
pub(crate) struct LoadtestArgs {
    /// Where `serve` listens
    #[arg(value_name = "ADDR", default_value = "127.0.0.1:47480", value_parser = server_address)]
    pub(crate) server: SocketAddr,
    /// How many clients the last step has
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=MAX_CLIENTS))]
    pub(crate) clients: u32,
    /// How many each step adds [default: a fifth of them]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_CLIENTS))]
    pub(crate) step: Option<u32>,
    /// How long each step is measured
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = a_second_to_an_hour)]
    pub(crate) hold: Duration,
    /// Clients in each room [default: as many as it seats]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_PLAYERS as i64))]
    pub(crate) per_room: Option<u16>,
    /// How clients reach their room
    #[arg(long, value_enum, default_value = "ws", ignore_case = true)]
    pub(crate) transport: Transport,
    /// How often to ramp up and leave
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1000))]
    pub(crate) rounds: u16,
    /// The round trip that each client adds, so that shots are judged in the past
    #[arg(long, value_name = "TIME", default_value = "80ms", value_parser = ping)]
    pub(crate) ping: Duration,
    /// The seed of the clients' play
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// Threads for the clients [default: one for each core, or half of them if the server is on loopback]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    pub(crate) threads: Option<u16>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Transport {
    /// A WebSocket each
    Ws,
    /// A ticket, and then datagrams
    Udp,
    /// One and the other by turns
    Mixed,
}

#[derive(clap::Args)]
pub(crate) struct TrainArgs {
    /// Replays of the arena, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Learn only from the peer with this name; may be repeated [default: all but practice bots]
    #[arg(long, value_name = "NAME")]
    pub(crate) player: Vec<String>,
    /// The seed of the first weights, the order of learning and the held-out matches
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// A description to keep in the model, such as whose play it is
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true, value_parser = about)]
    pub(crate) about: String,
}

/// People paste the address that `serve` prints.
fn server_address(text: &str) -> Result<SocketAddr, String> {
    let text = text.trim().strip_prefix("http://").unwrap_or(text);
    match text.split_once('/') {
        _ if text.contains("://") => {
            Err("expected a plain address, as in 127.0.0.1:47480".to_owned())
        }
        _ if text.parse::<u16>().is_ok() => address(&format!("127.0.0.1:{text}"), None),
        split => address(split.map_or(text, |(host, _path)| host), Some(PORT)),
    }
}

fn a_second_to_an_hour(text: &str) -> Result<Duration, String> {
    Some(at_least_a_second(text)?)
        .filter(|&it| it <= MAX_TIME)
        .ok_or("expected at most 1h".to_owned())
}

fn ping(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?).filter(|&it| it <= MAX_PING).ok_or("expected at most 1s".to_owned())
}

fn ports(text: &str) -> Result<RangeInclusive<u16>, &'static str> {
    let (first, last) = text.split_once('-').or(text.split_once("..")).unwrap_or((text, text));
    match [first, last].map(|port| port.trim().parse()) {
        [Ok(first @ 1..), Ok(last)] if first <= last => Ok(first..=last),
        _ => Err("expected a port, or the first and the last, as in 47500-47599"),
    }
}

fn about(text: &str) -> Result<String, String> {
    let fits = text.len() <= MAX_ABOUT_BYTES;
    fits.then(|| text.to_owned()).ok_or(format!("expected at most {MAX_ABOUT_BYTES} bytes"))
}
