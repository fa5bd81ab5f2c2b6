//! What a server offers, and its limits.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use lagstorm_bots::Model;
use tokio::sync::mpsc;

use crate::{Module, Origin, ReplayPart};

/// The TCP port that `lagstorm serve` listens on by default.
pub const PORT: u16 = 47480;

/// How a [`Host`](crate::Host) serves. A *source* is an IPv4 address or an IPv6 /64.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// Seats in each room. The default is 8.
    pub seats: usize,
    /// Ticks in a second. The default is 60.
    pub tick_rate: u32,
    /// The most rooms. The default is 1,024.
    pub rooms: usize,
    /// The most clients in all, apart from practice bots. The default is 4,096.
    pub clients: usize,
    /// The most from one source, unless that is this machine. The default is 64.
    pub clients_per_source: usize,
    /// How long a client may be silent, or behind with its reading. The default is 5 s.
    pub timeout: Duration,
    /// Bots in a practice room, where one seat is always left for a person. The default is 4.
    pub bots: usize,
    /// What every other practice bot plays by. The default is the shipped model.
    pub model: Option<Arc<Model>>,
    /// Sites whose pages may connect, besides the server's own at an IP address or `localhost`.
    pub origins: Vec<Origin>,
    /// Each room with UDP clients takes one of these. The default is any free port.
    pub udp_ports: RangeInclusive<u16>,
    /// The client in WebAssembly. Without it, the page says how to build it.
    pub module: Option<Module>,
    /// Where the rooms' replays go, if they are to be recorded.
    pub replays: Option<mpsc::Sender<ReplayPart>>,
    /// Where the lines of the rooms' key logs go, if a capture of their traffic is to be read.
    pub key_log: Option<mpsc::UnboundedSender<String>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seats: 8,
            tick_rate: 60,
            rooms: 1024,
            clients: 4096,
            clients_per_source: 64,
            timeout: Duration::from_secs(5),
            bots: 4,
            model: None,
            origins: Vec::new(),
            udp_ports: 0..=0,
            module: None,
            replays: None,
            key_log: None,
        }
    }
}

impl Settings {
    pub(crate) fn tick_budget(&self) -> Duration {
        Duration::from_secs(1) / self.tick_rate
    }
}
