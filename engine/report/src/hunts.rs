//! What a hunt reached and found.

use std::fmt::Write;
use std::path::Path;

use anstyle::Style;
use lagstorm_chaos::hunt::{Coverage, Failure, HuntReport};

use crate::style::{BAD, CAUTION, FAINT, STRONG};
use crate::{counted, printable, table};

/// Later failures are shown without their scenarios.
const MAX_SHOWN_SCENARIOS: usize = 3;
const MAX_SHOWN_LINES: usize = 30;

/// The coverage table, and then each failure. `scenarios` are their texts, if those are at hand.
/// Files are under `out`, and `command` gives what runs one.
pub fn hunt_results(
    report: &HuntReport,
    scenarios: &[String],
    out: &Path,
    command: fn(&Path) -> String,
) -> String {
    let mut sections = vec![coverage(report)];
    for (index, failure) in report.failures.iter().enumerate() {
        let yaml = scenarios.get(index).filter(|_| index < MAX_SHOWN_SCENARIOS);
        sections.push(shrunk_failure(failure, yaml.map(String::as_str), out, command));
    }
    if report.interrupted {
        let runs = counted(report.runs as usize, "run");
        sections.push(format!("{CAUTION}Interrupted{CAUTION:#} after {runs}.\n"));
    }
    sections.join("\n") + "\n"
}

fn coverage(report: &HuntReport) -> String {
    let row = |Coverage { situation, runs }: &Coverage| {
        let share = *runs as f64 * 100.0 / report.runs.max(1) as f64;
        let share = if share < 0.05 { "<0.1%".to_owned() } else { format!("{share:.1}%") };
        [printable(situation), runs.to_string(), share].map(|text| (Style::new(), text))
    };
    let mut rows = vec![["situation", "runs", "share"].map(|heading| (FAINT, heading.to_owned()))];
    rows.extend(report.coverage.iter().filter(|covered| covered.runs > 0).map(row));
    table::render(&rows, 1..3)
        + &match printable(&report.never_reached.join(", ")) {
            none if none.is_empty() => "Every situation was reached.\n".to_owned(),
            names => format!("{CAUTION}Never reached:{CAUTION:#} {names}\n"),
        }
}

/// One failure, with its shrunk scenario if `yaml` is given.
pub fn shrunk_failure(
    failure: &Failure,
    yaml: Option<&str>,
    out: &Path,
    command: fn(&Path) -> String,
) -> String {
    let Failure { seed, symptom, runs, size, original_size, .. } = failure;
    let [kind, cause, message] =
        [&symptom.kind, &symptom.cause, &symptom.message].map(|it| printable(it));
    // A cause that is the message again, or has blanks for its numbers, tells people nothing more.
    let has_blanks = cause.split([' ', '(']).any(|word| word.starts_with('_'));
    let adds_nothing = has_blanks || cause.is_empty() || cause == message;
    let title = if adds_nothing { kind } else { format!("{kind}: {cause}") };
    let mut text = format!("{BAD}FAIL{BAD:#} {STRONG}{title}{STRONG:#}\n  {message}\n");
    let others = match runs.saturating_sub(1) {
        0 => String::new(),
        others => format!(", and {}", counted(others as usize, "other run")),
    };
    let _ = writeln!(text, "  {FAINT}found with:{FAINT:#} seed {seed} ({original_size}){others}");
    let _ = writeln!(text, "  {FAINT}shrunk to:{FAINT:#} {size}");
    let is_news = |line: &&str| !line.starts_with("format:") && !line.starts_with("description:");
    let lines: Vec<&str> = yaml.unwrap_or_default().lines().filter(is_news).collect();
    for line in lines.iter().take(MAX_SHOWN_LINES).chain(lines.get(MAX_SHOWN_LINES).map(|_| &"..."))
    {
        let _ = writeln!(text, "    {}", printable(line));
    }
    if !failure.repeatable {
        let warning = "this seed gives a different run each time, and may not always fail";
        let _ = writeln!(text, "  {CAUTION}not repeatable:{CAUTION:#} {warning}");
    }
    if let Some(dump) = &failure.dump {
        let _ = writeln!(
            text,
            "  {FAINT}dump:{FAINT:#} {}",
            printable(&out.join(dump).to_string_lossy())
        );
    }
    let command = printable(&command(&out.join(&failure.scenario)));
    let _ = writeln!(text, "  {FAINT}repeat it:{FAINT:#} {command}");
    text
}
