//! `lagstorm lobby`.

use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_net::{LobbyLimits, LobbyServer, LobbyStats, SocketStats};
use lagstorm_report::counted;
use serde::Serialize;

use super::{Labelled, Refusal, Verdict};
use crate::args::net::LobbyArgs;
use crate::runtime::{StopSignal, block_on};
use crate::terminal::Terminal;

const REPORT_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Serialize)]
struct Document {
    passed: bool,
    address: SocketAddr,
    lobby: LobbyStats,
    socket: SocketStats,
}

pub(crate) fn lobby(args: &LobbyArgs, terminal: Terminal) -> Result<Verdict, Refusal> {
    let mut limits = LobbyLimits::default();
    (limits.rooms, limits.rooms_per_source) = (args.rooms as usize, args.rooms_per_source as usize);
    limits.relay_bytes = u64::from(args.relay) << 10;
    limits.relay_bytes_per_member = u64::from(args.relay_per_member) << 10;
    limits.idle = args.idle;
    block_on(async {
        let mut stop = StopSignal::catch()?;
        let mut server = LobbyServer::bind(args.listen, limits).await?;
        let address = server.local_addr();
        terminal.say(&format!("Listening on {address}\n"))?;
        if address.ip().is_loopback() {
            terminal.say("Only this machine can reach it; `--listen ::` opens it to others.\n")?;
        }
        let mut reported = server.stats();
        loop {
            let is_stopping = tokio::select! {
                () = stop.arrives() => true,
                _ = tokio::time::timeout(REPORT_INTERVAL, server.run()) => false,
            };
            if is_stopping || server.stats() != reported {
                reported = server.stats();
                terminal.say(&describe(&reported))?;
            }
            if is_stopping {
                let (lobby, socket) = (reported, server.socket_stats());
                let document = Document { passed: true, address, lobby, socket };
                terminal.document(&Labelled::new("lobby", document))?;
                return Ok(Verdict::Passed);
            }
        }
    })
}

fn describe(stats: &LobbyStats) -> String {
    format!(
        "{}, {}; so far {}, {} KiB relayed, {} over a limit, {} rejected\n",
        counted(stats.rooms, "room"),
        counted(stats.members, "member"),
        counted(stats.joins as usize, "join"),
        stats.relayed_bytes >> 10,
        counted(stats.limited_packets as usize, "packet"),
        stats.rejected_packets,
    )
}
