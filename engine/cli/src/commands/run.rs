//! `lagstorm run`.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lagstorm_chaos::{Catalog, Shard};
use lagstorm_report::{Runs, counted, results, speed, summary};
use lagstorm_scenario::Scenario;
use xxhash_rust::xxh3::xxh3_64;

use super::{Refusal, Verdict};
use crate::args::{Keep, RunArgs};
use crate::campaign::{Campaign, Contents, shares};
use crate::drafts::abandon_on_interrupt;
use crate::out_dir::{OutDir, kept_folder};
use crate::pinned::Pins;
use crate::shards::{Stamp, Stamped, Terms};
use crate::shell;
use crate::terminal::Terminal;
use crate::views::Views;

pub(crate) fn run(
    catalog: &Catalog,
    args: &RunArgs,
    out_dir: &OutDir,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (sources, mut scenarios) = args.selection.load(&args.paths, catalog.games())?;
    let pins = Pins::new(args.snapshots.as_deref(), &sources, &scenarios)?;
    scenarios.iter_mut().for_each(|scenario| args.seeds.apply_to(scenario));
    abandon_on_interrupt(terminal)?;
    let campaign = Campaign {
        catalog,
        sources: &sources,
        scenarios: &scenarios,
        pins: &pins,
        keep: args.keep.unwrap_or(if args.pcap { Keep::All } else { Keep::Failures }),
        captures: args.pcap,
        shard: args.campaign.shard.unwrap_or(Shard::WHOLE),
        jobs: args.campaign.jobs.get(),
    };

    #[expect(clippy::disallowed_methods, reason = "shown to people, and never in a report")]
    let started = Instant::now();
    let own_runs = || shares(scenarios.iter().map(|it| it.seeds), campaign.shard);
    let simulated =
        scenarios.iter().zip(own_runs()).map(|(it, runs)| it.duration * runs as u32).sum();
    let progress = progress_bar(simulated, own_runs().sum());
    let (report, mut contents) =
        campaign.play(out_dir, |time: Duration| progress.inc(time.as_millis() as u64))?;
    drop(progress);
    let effort = speed(simulated, started.elapsed());

    let shard = args.campaign.shard.map(|part| (part, terms(&campaign, args)));
    for run in shard.iter().flat_map(|_| report.read()) {
        let run = run?;
        let kept = run.files.get("scenario").and_then(|it| kept_folder(it));
        contents.file_sizes.extend(kept.into_iter().flat_map(|folder| out_dir.file_sizes(folder)));
    }
    publish(&report, &contents, shard, &effort, out_dir, terminal)
}

fn terms(campaign: &Campaign, args: &RunArgs) -> Terms {
    let yaml: String = campaign.scenarios.iter().map(Scenario::to_yaml).collect();
    let hash = xxh3_64(yaml.as_bytes());
    let given = |flag: Option<u64>| flag.map_or("not given".to_owned(), |it| it.to_string());
    Terms::new("run", campaign.catalog, campaign.scenarios.iter().map(|scenario| &*scenario.game))
        .with("--keep", if campaign.keep == Keep::All { "all" } else { "failures" })
        .with("--pcap", if args.pcap { "given" } else { "not given" })
        .with("--seed", given(args.seeds.seed))
        .with("--seeds", given(args.seeds.seeds))
        .with("the hash of the scenarios", format!("{hash:016x}"))
}

/// It follows simulated time, so it moves within one long run too. It draws only on a terminal.
fn progress_bar(simulated: Duration, runs: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% of {msg}, {eta} left")
        .expect("the template is valid");
    (ProgressBar::new(simulated.as_millis() as u64).with_style(style))
        .with_message(counted(runs as usize, "run"))
        .with_finish(ProgressFinish::AndClear)
}

/// Writes the report and its views, and shows the table and then each failure.
pub(super) fn publish(
    report: &Runs,
    contents: &Contents,
    shard: Option<(Shard, Terms)>,
    effort: &str,
    out_dir: &OutDir,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let part = shard.as_ref().map_or(Shard::WHOLE, |(part, _)| *part);
    let digest = contents.digest(report, part, &shell::program())?;
    let shard = shard.map(|(part, terms)| Stamp { part, terms, content: contents });
    let document = Stamped { report, shard };
    let page = Views::write(out_dir, |views| views.with_report(&document)?.with_digest(&digest));
    terminal.say(&results(&digest, out_dir.root()))?;
    terminal.say(&summary(effort, page.as_deref(), digest.counts()))?;
    Verdict::of(report.passed()).conclude(&document, out_dir, terminal)
}
