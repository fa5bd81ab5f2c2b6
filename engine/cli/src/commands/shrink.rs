//! `lagstorm shrink`.

use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};
use lagstorm_chaos::Catalog;
use lagstorm_chaos::hunt::{Failure, Finding};
use lagstorm_chaos::shrink::{self, Size};
use lagstorm_report::{counted, printable, shrunk_failure};
use lagstorm_scenario::Scenario;
use serde::Serialize;

use super::{Labelled, Refusal, Verdict, command_to_run};
use crate::hunt_args::ShrinkArgs;
use crate::out_dir::OutDir;
use crate::runtime::Interrupts;
use crate::terminal::Terminal;
use crate::{findings, sources};

#[derive(Serialize)]
struct Document {
    passed: bool,
    interrupted: bool,
    runs: u64,
    failures: Vec<Failure>,
}

pub(crate) fn shrink(
    catalog: &Catalog,
    args: &ShrinkArgs,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (_, mut scenario) =
        sources::read(args.file.clone(), catalog.games()).map_err(|it| vec![it])?;
    let out_dir = OutDir::open(out)?;
    let (first, seeds) = args.seed.map_or((scenario.seed, scenario.seeds), |seed| (seed, 1));
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    let failed = (0..seeds).find_map(|offset| {
        let seed = first.wrapping_add(offset);
        spinner.set_message(format!("running seed {seed}"));
        Some((offset + 1, Finding::of_run(&catalog.run(&scenario, seed).report)?))
    });
    let mut document =
        Document { passed: failed.is_none(), interrupted: false, runs: seeds, failures: vec![] };
    let text = match failed {
        None => {
            let (name, seeds) = (printable(&scenario.name), counted(seeds as usize, "seed"));
            format!("{name} passes with {seeds} from {first}, so there is nothing to shrink.\n")
        }
        Some((runs, mut finding)) => {
            (scenario.seed, scenario.seeds) = (finding.seed, 1);
            let interrupts = Interrupts::catch()?;
            finding.shrunk = shrink::shrink(catalog, &scenario, &|best: &Scenario| {
                spinner.set_message(format!("down to {}; Ctrl-C settles for that", Size::of(best)));
                interrupts.count() > 0
            });
            let stem = args.file.file_stem().unwrap_or_default().to_string_lossy();
            let (failure, yaml) = findings::write(&out_dir, catalog, &stem, &scenario, finding)?;
            let text = shrunk_failure(&failure, Some(&yaml), out, command_to_run);
            (document.runs, document.interrupted) = (runs, interrupts.count() > 0);
            document.failures.push(failure);
            text
        }
    };
    drop(spinner);
    terminal.say(&text)?;
    let verdict = Verdict::of(document.passed);
    terminal.document(&Labelled::new("shrink", document))?;
    Ok(verdict)
}
