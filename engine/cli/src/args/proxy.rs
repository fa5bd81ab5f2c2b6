//! The flags of `lagstorm proxy`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use lagstorm_net::proxy::Limits;

use crate::args::net::{address, at_least_a_second};

#[derive(clap::Args)]
pub(crate) struct ProxyArgs {
    /// A scenario. The server is its peer named `server`, or its host, or its last player
    pub(crate) file: PathBuf,
    /// Where clients connect; a port alone is on loopback, 0 is any port, and [::] every address
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = listen_address)]
    pub(crate) listen: SocketAddr,
    /// The server; a port alone is on loopback
    #[arg(long, value_name = "ADDR", value_parser = server_address)]
    pub(crate) to: SocketAddr,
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
