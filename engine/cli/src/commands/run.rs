//! `lagstorm run`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lagstorm_chaos::{Catalog, Report, RunReport, Shard, run_campaign};
use lagstorm_report::{counted, failures, results_table, speed, summary};
use lagstorm_scenario::Scenario;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Refusal, Verdict, command_to_run};
use crate::args::{Keep, RunArgs};
use crate::kept;
use crate::out_dir::{OutDir, REPORT, Slugs, kept_folder, run_folder};
use crate::shards::{Stamp, Stamped, Terms};
use crate::sources::{self, Source};
use crate::terminal::Terminal;

/// One scenario of a campaign.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Listed {
    file: String,
    /// In all shards together.
    pub(super) runs: u64,
}

/// What `merge` needs of a shard besides its report.
#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    pub(super) scenarios: Vec<Listed>,
    /// Of the files of its kept runs.
    pub(super) file_sizes: BTreeMap<String, u64>,
}

pub(crate) fn run(
    catalog: &Catalog,
    args: &RunArgs,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (sources, mut scenarios) = sources::load(&args.paths, catalog.games())?;
    for scenario in &mut scenarios {
        scenario.seed = args.seed.unwrap_or(scenario.seed);
        scenario.seeds = args.seeds.unwrap_or(scenario.seeds);
    }
    let out_dir = OutDir::open(out)?;
    let mut slugs = Slugs::default();
    let slugs: Vec<String> = scenarios.iter().map(|scenario| slugs.claim(&scenario.name)).collect();
    let list = |(source, scenario): (&Source, &Scenario)| Listed {
        file: source.path.to_string_lossy().into_owned(),
        runs: scenario.seeds,
    };
    let listed: Vec<Listed> = sources.iter().zip(&scenarios).map(list).collect();
    let (shard, jobs) = (args.campaign.shard.unwrap_or(Shard::WHOLE), args.campaign.jobs());

    #[expect(clippy::disallowed_methods, reason = "shown to people, and never in a report")]
    let started = Instant::now();
    let own_runs = || shares(&listed, shard);
    let simulated =
        scenarios.iter().zip(own_runs()).map(|(it, runs)| it.duration * runs as u32).sum();
    let progress = progress_bar(simulated, own_runs().sum());
    let advance = |time: Duration| progress.inc(time.as_millis() as u64);
    let report = run_campaign(catalog, &scenarios, shard, jobs, advance, |index, run| {
        if args.keep == Keep::Failures && run.report.passed && run.report.desyncs.is_empty() {
            return Ok(run.report);
        }
        let folder = run_folder(&slugs[index], run.report.seed);
        kept::write(&out_dir, &folder, catalog, (&scenarios[index], &sources[index].bytes), run)
    })?;
    drop(progress);

    let stamp = |part| {
        let kept = report.runs.iter().filter_map(|run| kept_folder(run.files.get("scenario")?));
        let file_sizes = kept.flat_map(|folder| out_dir.file_sizes(folder)).collect();
        let content = Contents { scenarios: listed.clone(), file_sizes };
        Stamp { part, terms: terms(catalog, &scenarios, args), content }
    };
    let effort = speed(simulated, started.elapsed());
    publish(&report, &listed, args.campaign.shard.map(stamp), &effort, &out_dir, terminal)
}

fn terms(catalog: &Catalog, scenarios: &[Scenario], args: &RunArgs) -> Terms {
    let yaml: String = scenarios.iter().map(Scenario::to_yaml).collect();
    let hash = xxh3_64(yaml.as_bytes());
    Terms::new("run", catalog, scenarios.iter().map(|scenario| &*scenario.game))
        .with("--keep", if args.keep == Keep::All { "all" } else { "failures" })
        .with("--seed", args.seed.map_or("not given".to_owned(), |seed| seed.to_string()))
        .with("--seeds", args.seeds.map_or("not given".to_owned(), |seeds| seeds.to_string()))
        .with("the hash of the scenarios", format!("{hash:016x}"))
}

/// How many runs of each scenario `shard` has.
fn shares(listed: &[Listed], shard: Shard) -> impl Iterator<Item = u64> {
    listed.iter().scan(0, move |before, scenario| {
        let earlier = shard.share_of(*before);
        *before += scenario.runs;
        Some(shard.share_of(*before) - earlier)
    })
}

/// It follows simulated time, so it moves within one long run too. It draws only on a terminal.
fn progress_bar(simulated: Duration, runs: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% of {msg}, {eta} left")
        .expect("the template is valid");
    (ProgressBar::new(simulated.as_millis() as u64).with_style(style))
        .with_message(counted(runs as usize, "run"))
        .with_finish(ProgressFinish::AndClear)
}

/// Writes the report, and shows the table and then each failure.
pub(super) fn publish(
    report: &Report,
    listed: &[Listed],
    shard: Option<Stamp<Contents>>,
    effort: &str,
    out_dir: &OutDir,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let own_runs = shares(listed, shard.as_ref().map_or(Shard::WHOLE, |stamp| stamp.part));
    let document = Stamped { report, shard };
    let report_path = out_dir.write_json(REPORT, &document)?;
    terminal.document(&document)?;

    let mut rest = &report.runs[..];
    let groups: Vec<&[RunReport]> =
        own_runs.filter_map(|runs| rest.split_off(..runs as usize)).collect();
    let mut sections = vec![results_table(groups.iter().copied().filter(|runs| !runs.is_empty()))];
    for (runs, scenario) in groups.iter().zip(listed) {
        let command = command_to_run(&PathBuf::from(&scenario.file));
        sections.extend(failures(runs, out_dir.root(), |seed| {
            format!("{command} --seed {seed} --seeds 1")
        }));
    }
    terminal.say(&(sections.join("\n") + "\n"))?;
    let failed = report.runs.iter().filter(|run| !run.passed).count();
    terminal.say(&summary(effort, &report_path, report.runs.len() as u64, failed as u64))?;
    Ok(Verdict::of(report.passed))
}
