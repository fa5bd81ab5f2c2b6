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
use lagstorm_net::proxy::{Limits, Proxy, Route};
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
    let scenario =
        Template::open_allowing(&args.file, &args.reading.allow_read)?.scenario(games)?;
    let (routes, seed) =
        (args.routes().map_err(std::io::Error::other)?, args.seed.unwrap_or(scenario.seed));
    let scenario = scenario.for_seed(seed);
    let cast = match routes.len() {
        1 => Cast::of(&scenario),
        peers => Cast::of_peers(&scenario, peers),
    };
    let mut limits = Limits::default();
    (limits.clients, limits.idle) = (args.clients as usize, args.idle);
    let proxy = Proxy::bind(&routes, ScenarioNetwork::new(&cast, seed), limits)?;
    let routes = Vec::from_iter(proxy.routes());

    // Caught first, or an early Ctrl-C would leave the capture's draft behind.
    let runtime = runtime()?;
    let mut stop = runtime.block_on(async { StopSignal::catch() })?;
    let started = args.pcap.then(|| Recording::start(out, &scenario.name, routes[0].listen));
    let (recording, tap) = started.transpose()?.unzip();

    for message in unapplied::warnings(&cast, games) {
        terminal.warn(&warning(&message));
    }
    terminal.say(&listening(&routes, &cast))?;
    terminal.say(&format!("{}, seed {seed}: {}\n", printable(&scenario.name), cast.describe()))?;

    let has_failed = || proxy.is_stopped() || recording.as_ref().is_some_and(Recording::has_ended);
    let served = proxy.serve_during(
        move |ends, payload| {
            if let Some(tap) = &tap {
                tap.record(ends, payload)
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

fn listening(routes: &[Route], cast: &Cast) -> String {
    let &[Route { listen, target }] = routes else {
        let line = |(seat, Route { listen, target }): (usize, &Route)| {
            format!(
                "Listening on {listen} for {} at {target}\n",
                printable(&cast.client_name(seat))
            )
        };
        return routes.iter().enumerate().map(line).collect();
    };
    let mut text = format!("Listening on {listen} for {target}\n");
    if listen.ip().is_loopback() {
        let every = if listen.is_ipv4() { "0.0.0.0" } else { "[::]" };
        let hint = format!("`--listen {every}:{}` opens it to others", listen.port());
        text += &format!("Only this machine can reach it; {hint}.\n");
    }
    text
}
