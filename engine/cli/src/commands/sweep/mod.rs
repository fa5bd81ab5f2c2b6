//! `lagstorm sweep`.

mod axis;
mod limits;

use indicatif::{ProgressBar, ProgressFinish};
use lagstorm_chaos::Catalog;
use lagstorm_chaos::sweep::{Axis, Held, Limits, Sweep, SweepReport};
use lagstorm_report::{
    printable, report_line, sweep_csv, sweep_markdown, sweep_page, sweep_results,
};
use lagstorm_scenario::{GameInfo, Scenario, Template, find_name};

use super::{Refusal, Verdict};
use crate::args::authoring::SweepArgs;
use crate::drafts::abandon_on_interrupt;
use crate::out_dir::{OutDir, PAGE, SUMMARY, SWEEP_SHEET, Slugs};
use crate::shell::command_to_run;
use crate::terminal::Terminal;
use crate::views::Views;

const MAX_CELLS: usize = 2500;

/// Each combination of values, with its scenario.
type Cells = Vec<(Vec<String>, Scenario)>;

pub(crate) fn sweep(
    catalog: &Catalog,
    args: &SweepArgs,
    out_dir: &OutDir,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let axes = axes(&args.vary).map_err(Refusal::Other)?;
    let mut cells = cells(args, &axes, catalog.games())?;
    let limits = limits::of(args, &cells).map_err(Refusal::Other)?;
    let name = cells[0].1.name.clone();
    for (_, scenario) in &mut cells {
        // These were written for one network, and say nothing of whether another is playable.
        (scenario.known_failure, scenario.snapshot) = (None, false);
        let expect = &mut scenario.expect;
        expect.reached.clear();
        match limits {
            Limits::Rollback(_) => expect.max_stall = None,
            Limits::Authority(_) => (expect.max_corrected, expect.max_underrun) = (None, None),
        }
        args.seeds.apply_to(scenario);
    }
    abandon_on_interrupt(terminal)?;
    let delay = match limits {
        Limits::Rollback(_) => "input_delay",
        Limits::Authority(_) => "interpolation_delay",
    };
    let held = Held { delay: varies(&axes, delay), window: varies(&axes, "max_prediction") };
    let play = &|scenario: &Scenario, seed| catalog.run(scenario, seed).report;
    let progress = ProgressBar::new(cells.len() as u64).with_finish(ProgressFinish::AndClear);
    let judged = Sweep { play, limits, held }.run(&cells, args.jobs.get(), || progress.inc(1))?;
    drop(progress);

    let report = SweepReport::new(&name, limits, axes, judged);
    let commands = write_failures(&report, &cells, out_dir);
    let page = Views::write(out_dir, |views| {
        (views.with_report(&report)?)
            .with_text(PAGE, &sweep_page(&report, &commands))?
            .with_text(SUMMARY, &sweep_markdown(&report))?
            .with(SWEEP_SHEET, |out| sweep_csv(&report, out))
    });
    let repeat = commands.first().map(|line| format!("Repeat the first: {}\n", printable(line)));
    let closing = repeat.unwrap_or_default() + &report_line(page.as_deref());
    terminal.say(&(sweep_results(&report) + &closing))?;
    Verdict::of(report.passed).conclude(&report, out_dir, terminal)
}

fn varies(axes: &[Axis], setting: &str) -> bool {
    let is_it = |step: &str| find_name("key", step, [setting].into_iter()).is_ok();
    axes.iter().any(|axis| axis.key.split('.').any(is_it))
}

fn axes(flags: &[String]) -> Result<Vec<Axis>, String> {
    let axis = |flag: &String| axis::parse(flag).map_err(|cause| format!("--vary {flag}: {cause}"));
    let axes: Vec<Axis> = flags.iter().map(axis).collect::<Result<_, _>>()?;
    match &axes[..] {
        [_, _, _, ..] => {
            Err("a sweep varies one or two settings; a `matrix` takes more".to_owned())
        }
        [a, b] if a.key.eq_ignore_ascii_case(&b.key) => Err(format!("`{}` is varied twice", a.key)),
        [a, b] if a.values.len() * b.values.len() > MAX_CELLS => {
            Err("this is over the limit of 2,500 combinations".to_owned())
        }
        _ => Ok(axes),
    }
}

fn cells(args: &SweepArgs, axes: &[Axis], games: &[GameInfo]) -> Result<Cells, Refusal> {
    let lists: Vec<(&str, &[String])> = axes.iter().map(|it| (&*it.key, &*it.values)).collect();
    let scenarios = Template::open_allowing(&args.file, &args.reading.allow_read)?
        .varied("--vary", &lists, games)?;
    let across = axes.get(1).map_or(vec![None], |axis| axis.values.iter().map(Some).collect());
    let values = axes[0].values.iter().flat_map(|down| {
        across.iter().map(move |&other| [down].into_iter().chain(other).cloned().collect())
    });
    Ok(values.zip(scenarios).collect())
}

/// Writes the scenario of each cell in which a check failed, and gives the commands that run them.
fn write_failures(report: &SweepReport, cells: &Cells, out_dir: &OutDir) -> Vec<String> {
    let (mut slugs, mut commands) = (Slugs::default(), Vec::new());
    for (cell, (values, scenario)) in report.cells.iter().zip(cells) {
        let Some(failure) = &cell.failure else { continue };
        let name = slugs.claim(&format!("{}-{}", report.scenario, values.join("-")));
        let path = format!("sweep/{name}.yaml");
        out_dir.defer(out_dir.write_scenario(&path, failure.yaml.as_bytes(), scenario));
        commands.push(command_to_run(&out_dir.root().join(path)));
    }
    commands
}
