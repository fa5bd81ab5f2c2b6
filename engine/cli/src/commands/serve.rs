//! `lagstorm serve`.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use lagstorm_bots::Model;
use lagstorm_net::serving::reachable;
use lagstorm_report::{counted, warning};
use lagstorm_serve::{Host, Module, ReplayPart, Settings, Totals};
use serde::Serialize;
use tokio::sync::{mpsc, oneshot};

use super::{Labelled, Refusal, Verdict};
use crate::args::arena::ServeArgs;
use crate::key_log_file::KeyLogFile;
use crate::match_files::MatchFiles;
use crate::out_dir::OutDir;
use crate::runtime::{StopSignal, busy_runtime};
use crate::saved::{read_json, refusal};
use crate::terminal::Terminal;

const REPORT_INTERVAL: Duration = Duration::from_secs(10);
const PAGE_FOLDER: &str = "target/page";
const WAITING_REPLAY_PARTS: usize = 1024;

#[derive(Serialize)]
struct Document {
    passed: bool,
    address: SocketAddr,
    #[serde(flatten)]
    totals: Totals,
    /// Relative to `--out`.
    replays: Vec<String>,
}

pub(crate) fn serve(args: ServeArgs, out: &Path, terminal: Terminal) -> Result<Verdict, Refusal> {
    let (mut settings, (replays, parts)) = (settings(&args)?, mpsc::channel(WAITING_REPLAY_PARTS));
    if args.record {
        OutDir::open(out)?;
    }
    settings.replays = Some(replays).filter(|_| args.record);
    let key_log = args.key_log.as_deref().map(KeyLogFile::open).transpose()?;
    let (keys, lines) = mpsc::unbounded_channel();
    settings.key_log = Some(keys).filter(|_| key_log.is_some());
    let runtime = busy_runtime(args.threads)?;
    let (served, (replays, is_all_written), has_all_keys) = std::thread::scope(|scope| {
        let writer = scope.spawn(|| write_replays(parts, out, terminal));
        let keys = scope.spawn(|| key_log.is_none_or(|file| write_keys(file, lines, terminal)));
        let served = runtime.block_on(host(args.listen, settings, terminal));
        // The writers end when no room is left to send to them.
        drop(runtime);
        (served, writer.join().unwrap_or_default(), keys.join().unwrap_or_default())
    });
    let (address, totals) = served?;
    if totals.cut_replays > 0 {
        let cut = counted(totals.cut_replays, "replay");
        terminal.warn(&warning(&format!("{cut} ended early: at 1 GB, or as the disk fell behind")));
    }
    let passed = is_all_written && has_all_keys && totals.cut_replays == 0;
    terminal.document(&Labelled::new("serve", Document { passed, address, totals, replays }))?;
    Ok(Verdict::of(passed))
}

/// Says whether every line was written. The matches go on if not.
fn write_keys(
    mut file: KeyLogFile,
    mut lines: mpsc::UnboundedReceiver<String>,
    terminal: Terminal,
) -> bool {
    let written = std::iter::from_fn(|| lines.blocking_recv()).try_for_each(|it| file.append(&it));
    written.inspect_err(|error| terminal.warn(&warning(&error.to_string()))).is_ok()
}

fn settings(args: &ServeArgs) -> Result<Settings, Refusal> {
    let mut settings = Settings::default();
    (settings.seats, settings.tick_rate) = (args.seats.into(), args.tick_rate);
    (settings.rooms, settings.clients) = (args.rooms as usize, args.clients as usize);
    settings.clients_per_source = args.clients_per_source as usize;
    (settings.timeout, settings.bots) = (args.timeout, args.bots.into());
    settings.origins.clone_from(&args.origin);
    settings.udp_ports = args.udp_ports.clone().unwrap_or(settings.udp_ports);
    settings.model = args.model.as_deref().map(read_model).transpose()?.map(Into::into);
    settings.module = match &args.page {
        Some(folder) => Some(Module::read(folder).map_err(|error| {
            Refusal::Other(format!("{error}; `just page` builds the page into {PAGE_FOLDER}"))
        })?),
        None => Module::read(Path::new(PAGE_FOLDER)).ok(),
    };
    Ok(settings)
}

fn read_model(path: &Path) -> Result<Model, Refusal> {
    let file = read_json(path)?;
    Model::read(&file).map_err(|cause| refusal(path, cause))
}

async fn host(
    listen: SocketAddr,
    settings: Settings,
    terminal: Terminal,
) -> io::Result<(SocketAddr, Totals)> {
    let (mut signal, has_page) = (StopSignal::catch()?, settings.module.is_some());
    let host = Host::bind(listen, settings)?;
    let (address, monitor, (stop, stopped)) =
        (host.local_addr(), host.monitor(), oneshot::channel::<()>());
    terminal.say(&format!("Listening on {address}\n"))?;
    if address.ip().is_loopback() {
        terminal.say("Only this machine can reach it; `--listen ::` opens it to others.\n")?;
    }
    if has_page {
        let page = format!("http://{}/", reachable(address));
        terminal.say(&format!("\n  Two tabs play each other:  {page}\n"))?;
        terminal.say(&format!("  One tab plays bots:        {page}?room=practice\n\n"))?;
    } else {
        terminal.warn(&warning(Module::HOW_TO_BUILD));
    }
    // On a thread of the runtime's own, so that a terminal that blocks holds up nobody.
    let running = tokio::spawn(host.run(async { _ = stopped.await }));
    let mut reported = monitor.totals();
    while tokio::time::timeout(REPORT_INTERVAL, signal.arrives()).await.is_err() {
        if std::mem::replace(&mut reported, monitor.totals()) != reported {
            terminal.say(&describe(&reported))?;
        }
    }
    drop(stop);
    let totals = running.await?;
    terminal.say(&describe(&totals))?;
    Ok((address, totals))
}

fn describe(totals: &Totals) -> String {
    format!(
        "{}, {}; so far {}, {} refused, {} dropped, {}\n",
        counted(totals.rooms, "room"),
        counted(totals.clients, "client"),
        counted(totals.joins, "join"),
        totals.refused,
        totals.dropped,
        counted(totals.late_ticks, "late tick"),
    )
}

/// Gives their names, and whether all were written. A full disk stops a replay, and not its match.
fn write_replays(
    mut parts: mpsc::Receiver<ReplayPart>,
    out: &Path,
    terminal: Terminal,
) -> (Vec<String>, bool) {
    let (mut open, mut names, mut is_all_written) = (BTreeMap::new(), Vec::new(), true);
    let mut complain = |error: io::Error| {
        is_all_written = false;
        terminal.warn(&warning(&error.to_string()));
    };
    while let Some(part) = parts.blocking_recv() {
        let create = || MatchFiles::create(out, &part.room).map_err(&mut complain).ok();
        let files = open.entry(part.replay).or_insert_with(create);
        files.take_if(|files| files.append_replay(&part.bytes).map_err(&mut complain).is_err());
        if part.is_last
            && let Some(Some(files)) = open.remove(&part.replay)
        {
            let name = files.replay_name();
            _ = terminal.say(&format!("Recorded {}\n", files.path(&name).display()));
            names.push(name);
        }
    }
    (names, is_all_written)
}
