//! `lagstorm run`.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lagstorm_chaos::{Catalog, Report, RunReport, run_campaign};
use lagstorm_report::{counted, failures, results_table, summary};
use lagstorm_scenario::Scenario;

use super::{Refusal, Verdict};
use crate::args::{Keep, RunArgs};
use crate::kept;
use crate::out_dir::{OutDir, Slugs, run_folder};
use crate::sources::{self, Source};
use crate::terminal::Terminal;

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
    let jobs = args.jobs.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);

    #[expect(clippy::disallowed_methods, reason = "shown to people, and never in a report")]
    let started = Instant::now();
    let simulated: Duration = scenarios.iter().map(|s| s.duration * s.seeds as u32).sum();
    let progress = progress_bar(simulated, scenarios.iter().map(|scenario| scenario.seeds).sum());
    let advance = |time: Duration| progress.inc(time.as_millis() as u64);
    let report = run_campaign(catalog, &scenarios, jobs, advance, |index, run| {
        if args.keep == Keep::Failures && run.report.passed && run.report.desyncs.is_empty() {
            return Ok(run.report);
        }
        let folder = run_folder(&slugs[index], run.report.seed);
        let mut report = kept::write_evidence(&out_dir, &folder, &sources[index], run)?;
        kept::write_replays(&out_dir, &folder, catalog, &scenarios[index], &mut report)?;
        Ok(report)
    })?;
    drop(progress);
    let elapsed = started.elapsed();

    let report_path = out_dir.write_json("report.json", &report)?;
    terminal.document(&report)?;
    terminal.say(&results(&report, &scenarios, &sources, out))?;
    terminal.say(&summary(&report.runs, simulated, elapsed, &report_path))?;
    Ok(Verdict::of(report.passed))
}

/// It follows simulated time, so it moves within one long run too. It draws only on a terminal.
fn progress_bar(simulated: Duration, runs: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}% of {msg}, {eta} left")
        .expect("the template is valid");
    (ProgressBar::new(simulated.as_millis() as u64).with_style(style))
        .with_message(counted(runs as usize, "run"))
        .with_finish(ProgressFinish::AndClear)
}

/// The table, and then each failure.
fn results(report: &Report, scenarios: &[Scenario], sources: &[Source], out: &Path) -> String {
    let mut rest = &report.runs[..];
    let groups: Vec<&[RunReport]> =
        scenarios.iter().filter_map(|scenario| rest.split_off(..scenario.seeds as usize)).collect();
    let mut sections = vec![results_table(groups.iter().copied())];
    for (runs, source) in groups.iter().zip(sources) {
        sections.extend(failures(runs, out, |seed| command_for(&source.path, seed)));
    }
    sections.join("\n") + "\n"
}

/// Names the program as it was started, so that the line works where it is not on the `PATH`.
fn command_for(scenario: &Path, seed: u64) -> String {
    let program = std::env::args_os().next().unwrap_or("lagstorm".into());
    let looks_like_flag = scenario.as_os_str().as_encoded_bytes().starts_with(b"-");
    let scenario = Path::new(if looks_like_flag { "." } else { "" }).join(scenario);
    let [program, scenario] = [program.to_string_lossy(), scenario.to_string_lossy()]
        .map(|word| shlex::try_quote(&word).map_or(word.to_string(), String::from));
    format!("{program} run {scenario} --seed {seed} --seeds 1")
}
