//! The flags of `lagstorm proxy`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use lagstorm_net::proxy::{Limits, Route};

use crate::args::net::{address, at_least_a_second};

const EXAMPLES: &str = "Examples:
  A server on port 7777, whose clients are told to connect to 7778:
    lagstorm proxy wifi.yaml --listen 7778 --to 7777
  A peer-to-peer game on ports 7001 and 7002, whose peers are told that the other is at 8002 or 8001:
    lagstorm proxy wifi.yaml --peer 8001=7001 --peer 8002=7002";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ProxyArgs {
    /// A scenario. The server is its peer named `server`, or its host, or its last player
    pub(crate) file: PathBuf,
    #[command(flatten)]
    pub(crate) reading: super::authoring::ReadingArgs,
    /// Where clients connect; a port alone is on loopback, 0 is any port, and [::] every address
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = listen_address)]
    pub(crate) listen: SocketAddr,
    /// The server; a port alone is on loopback
    #[arg(long, value_name = "ADDR", value_parser = server_address, required_unless_present = "peer")]
    pub(crate) to: Option<SocketAddr>,
    /// For a game with no server, once for each peer in the scenario's order: the fixed port at which the others are to find it, and its own
    #[arg(long, value_name = "LISTEN=ADDR", value_parser = route, conflicts_with_all = ["listen", "to", "clients", "idle"])]
    pub(crate) peer: Vec<Route>,
    /// The seed, in place of the scenario's own
    #[arg(long, value_name = "N")]
    pub(crate) seed: Option<u64>,
    /// Stop after listening for this long [default: at Ctrl-C]
    #[arg(long = "for", value_name = "TIME", value_parser = at_least_a_second)]
    pub(crate) time: Option<Duration>,
    /// Save what is delivered as a pcapng file, under --out
    #[arg(long)]
    pub(crate) pcap: bool,
    /// The most clients at once
    #[arg(long, value_name = "N", default_value_t = Limits::default().clients as u32, value_parser = value_parser!(u32).range(1..=10_000))]
    pub(crate) clients: u32,
    /// How long a client is remembered with no packet either way
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = at_least_a_second)]
    pub(crate) idle: Duration,
}

impl ProxyArgs {
    /// One to a server, or several to peers.
    pub(crate) fn routes(&self) -> Result<Vec<Route>, &'static str> {
        match self.to {
            Some(target) => Ok(vec![Route { listen: self.listen, target }]),
            None if self.peer.len() > 1 => Ok(self.peer.clone()),
            None => {
                Err("give --peer once for each peer, as in `--peer 8001=7001 --peer 8002=7002`")
            }
        }
    }
}

fn route(text: &str) -> Result<Route, String> {
    let (listen, target) = text
        .split_once('=')
        .ok_or("expected the proxy's port and then the peer's own, as in `8001=7001`")?;
    Ok(Route { listen: listen_address(listen)?, target: server_address(target)? })
}

fn listen_address(text: &str) -> Result<SocketAddr, String> {
    port_or_address(text, Some(0))
}

fn server_address(text: &str) -> Result<SocketAddr, String> {
    port_or_address(text, None)
}

fn port_or_address(text: &str, default_port: Option<u16>) -> Result<SocketAddr, String> {
    let digits = text.trim().strip_prefix(':').unwrap_or(text.trim());
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return address(text, default_port);
    }
    let port: u16 = digits.parse().map_err(|_| "expected a port up to 65535, or an address")?;
    Ok((Ipv4Addr::LOCALHOST, port).into())
}
