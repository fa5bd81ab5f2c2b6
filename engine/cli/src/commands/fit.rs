//! `lagstorm fit`.

use std::path::Path;

use lagstorm_analyzer::{Fit, Fitted};
use lagstorm_chaos::Catalog;
use lagstorm_report::{counted, printable, warning};
use lagstorm_scenario::Scenario;
use serde::Serialize;

use super::{Refusal, Verdict};
use crate::args::analyzer::FitArgs;
use crate::captures;
use crate::out_dir::{OutDir, Slugs};
use crate::saved::refusal;
use crate::shell::command_to_run;
use crate::terminal::Terminal;

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    scenario: &'a Scenario,
    /// Under `--out`.
    file: &'a str,
    notes: &'a [String],
    differences: &'a [String],
}

pub(crate) fn fit(
    catalog: &Catalog,
    args: &FitArgs,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (analyzer, out_dir) = (args.reading.analyzer()?, OutDir::open(out)?);
    let report = captures::read(&args.file, analyzer, terminal, &|_| Ok(()))?;
    let fit = Fit::new(&args.name.clone().unwrap_or_else(|| captures::stem(&args.file)));
    let fit = args.ping.into_iter().fold(fit, Fit::with_ping);
    let Fitted { scenario, notes, differences, .. } =
        fit.to(&report, catalog.games()).map_err(|cause| refusal(&args.file, &cause))?;
    let remarks = notes.iter().map(|it| ("Note", it));
    let remarks = remarks.chain(differences.iter().map(|it| ("Unlike the capture", it)));
    let comments: String =
        remarks.clone().map(|(kind, text)| format!("# {kind}: {}.\n", printable(text))).collect();
    let yaml = comments + &scenario.to_yaml();

    // A scenario of that name may be one that someone has worked on.
    let slug = Slugs::default().claim(&scenario.name);
    let mut names = std::iter::once(format!("{slug}.yaml"))
        .chain((2..).map(|count| format!("{slug}-{count}.yaml")));
    let is_free = |name: &String| {
        out.join(name).symlink_metadata().is_err()
            || std::fs::read(out.join(name)).is_ok_and(|old| old == yaml.as_bytes())
    };
    let file = names.find(is_free).expect("the names never end");
    let path = out_dir.write_bytes(&file, yaml.as_bytes())?;

    if terminal.is_json {
        remarks.for_each(|(_, text)| terminal.warn(&warning(text)));
    } else {
        let [name, command] = [path.to_string_lossy().into_owned(), command_to_run(&path)]
            .map(|text| printable(&text));
        let verdict = match differences.len() {
            0 => "Its links were tried, and behave as the captured ones did".to_owned(),
            count => format!("Its links were tried, and differ in {}", counted(count, "way")),
        };
        let yaml = first_lines(&yaml);
        terminal.say(&format!("{yaml}\n{verdict}.\nWrote {name}. Run it with:\n  {command}\n"))?;
    }
    let (notes, differences) = (&notes, &differences);
    terminal.document(&Document { scenario: &scenario, file: &file, notes, differences })?;
    Ok(Verdict::Passed)
}

fn first_lines(yaml: &str) -> String {
    const SHOWN: usize = 40;
    let rest = yaml
        .lines()
        .count()
        .checked_sub(SHOWN + 1)
        .map(|more| format!("# and {} more lines\n", more + 1));
    yaml.split_inclusive('\n').take(SHOWN).chain(rest.as_deref()).collect()
}
