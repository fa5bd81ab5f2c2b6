//! `lagstorm proxy`.

mod cast;
mod live;
mod network;
mod recording;
mod tally;
#[cfg(test)]
mod tests;
mod unapplied;

use std::path::Path;

use cast::Cast;
use lagstorm_chaos::Catalog;
use lagstorm_net::proxy::{Limits, Proxy};
use lagstorm_report::{printable, warning};
use lagstorm_scenario::Template;
use network::ScenarioNetwork;
use recording::Recording;
use tally::Tally;

use super::{Labelled, Refusal, Verdict};
use crate::args::proxy::ProxyArgs;
use crate::runtime::{StopSignal, runtime};
use crate::terminal::Terminal;

pub(crate) fn proxy(
    catalog: &Catalog,
    args: &ProxyArgs,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let games = catalog.games();
    let scenario = Template::open(&args.file)?.scenario(games)?;
    let (cast, seed) = (Cast::of(&scenario), args.seed.unwrap_or(scenario.seed));
    let mut limits = Limits::default();
    (limits.clients, limits.idle) = (args.clients as usize, args.idle);
    let proxy = Proxy::bind(args.listen, args.to, ScenarioNetwork::new(&cast, seed), limits)?;
    let (address, server) = (proxy.local_addr(), proxy.server_addr());

    // Caught first, or an early Ctrl-C would leave the capture's draft behind.
    let runtime = runtime()?;
    let mut stop = runtime.block_on(async { StopSignal::catch() })?;
    let started = args.pcap.then(|| Recording::start(out, &scenario.name, address, server));
    let (recording, tap) = started.transpose()?.unzip();

    for message in unapplied::warnings(&cast, games) {
        terminal.warn(&warning(&message));
    }
    terminal.say(&format!("Listening on {address} for {server}\n"))?;
    if address.ip().is_loopback() {
        let every = if address.is_ipv4() { "0.0.0.0" } else { "[::]" };
        let hint = format!("`--listen {every}:{}` opens it to others", address.port());
        terminal.say(&format!("Only this machine can reach it; {hint}.\n"))?;
    }
    terminal.say(&format!("{}, seed {seed}: {}\n", printable(&scenario.name), cast.describe()))?;

    let has_failed = || proxy.is_stopped() || recording.as_ref().is_some_and(Recording::has_ended);
    let served = proxy.serve_during(
        move |delivery| {
            if let Some(tap) = &tap {
                tap.record(delivery)
            }
        },
        || runtime.block_on(live::watch(&proxy, &cast, args, &mut stop, has_failed, terminal)),
    );

    // The capture is saved even if nothing can be printed, and the totals shown even if it is lost.
    let tally = Tally::of(&proxy, &cast);
    let pcap = recording.map(Recording::finish).transpose();
    served??;
    terminal.say(&tally.totals())?;
    let pcap = pcap?;
    if let Some(name) = &pcap {
        terminal.say(&format!("Capture: {}\n", printable(&out.join(name).to_string_lossy())))?;
    }
    terminal.document(&Labelled::new("proxy", tally.document(seed, pcap)))?;
    Ok(Verdict::Passed)
}
