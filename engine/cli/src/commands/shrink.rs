//! `lagstorm shrink`.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};
use lagstorm_chaos::Catalog;
use lagstorm_chaos::hunt::{Failure, Finding};
use lagstorm_chaos::shrink::{self, Size};
use lagstorm_report::{counted, printable, report_line, shrunk_failure, warning};
use lagstorm_scenario::Scenario;
use serde::Serialize;

use super::{Labelled, Refusal, Verdict};
use crate::args::hunt::ShrinkArgs;
use crate::findings;
use crate::out_dir::OutDir;
use crate::runtime::Interrupts;
use crate::shell::command_to_run;
use crate::terminal::Terminal;
use crate::views::Views;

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
    out_dir: &OutDir,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (_, mut scenarios) =
        args.selection.load(std::slice::from_ref(&args.file), catalog.games())?;
    for scenario in &mut scenarios {
        // What is shrunk is the failure itself, whether or not it is known.
        (scenario.known_failure, scenario.snapshot) = (None, false);
        (scenario.seed, scenario.seeds) =
            args.seed.map_or((scenario.seed, scenario.seeds), |seed| (seed, 1));
    }
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let shown = spinner.downgrade();
    let interrupts = Interrupts::catch(move || {
        shown.upgrade().inspect(|spinner| spinner.println("Finishing the run in hand."));
    })?;
    spinner.enable_steady_tick(Duration::from_millis(100));
    let mut runs = 0;
    let seeds = scenarios
        .iter()
        .flat_map(|it| (0..it.seeds).map(move |offset| (it, it.seed.wrapping_add(offset))));
    let failed = seeds.take_while(|_| interrupts.count() == 0).find_map(|(scenario, seed)| {
        spinner.set_message(format!("running seed {seed}"));
        runs += 1;
        Some((scenario.clone(), Finding::of_run(&catalog.run(scenario, seed).report)?))
    });
    let mut failures = Vec::new();
    let text = match failed {
        None if interrupts.count() > 0 => {
            format!("No failure in {} so far.\n", counted(runs as usize, "run"))
        }
        None => {
            // With nothing to show, it leaves no view.
            Views::write(out_dir, Ok);
            let [Scenario { name, seed: first, .. }, others @ ..] = &scenarios[..] else {
                unreachable!("a selection is never empty");
            };
            let name = printable(&if others.is_empty() {
                name.into()
            } else {
                args.file.to_string_lossy()
            });
            let seeds = counted(runs as usize / scenarios.len(), "seed");
            format!("{name} passes with {seeds} from {first}, so there is nothing to shrink.\n")
        }
        Some((mut scenario, mut finding)) => {
            (scenario.seed, scenario.seeds) = (finding.seed, 1);
            finding.shrunk = shrink::shrink(catalog, &scenario, &|best: &Scenario| {
                spinner.set_message(format!("down to {}; Ctrl-C settles for that", Size::of(best)));
                interrupts.count() > 0
            });
            let stem = args.file.file_stem().unwrap_or_default().to_string_lossy();
            let (failure, exhibit) = findings::write(out_dir, catalog, &stem, &scenario, finding)?;
            let text =
                shrunk_failure(&failure, Some(&exhibit.yaml()), out_dir.root(), command_to_run);
            failures.push(failure);
            let digest = findings::digest("shrink", std::slice::from_ref(&exhibit), None)?;
            let page = Views::write(out_dir, |views| views.with_digest(&digest));
            format!("{text}\n{}", report_line(page.as_deref()))
        }
    };
    drop(spinner);
    terminal.say(&text)?;
    let interrupted = interrupts.count() > 0;
    if interrupted {
        terminal.warn(&warning("it was interrupted, and could have gone further"));
    }
    let document = Document { passed: failures.is_empty(), interrupted, runs, failures };
    let verdict = Verdict::of(document.passed).unless_cut_short(interrupted);
    verdict.conclude(&Labelled::new("shrink", document), out_dir, terminal)
}
