//! A summary in Markdown, short enough for a CI page.

use std::fmt::Write;
use std::ops::Range;

use lagstorm_chaos::sweep::SweepReport;
use maud::html;

use crate::digest::Standing;
use crate::figures::{by_mode, headings};
use crate::style::shortened;
use crate::{Digest, Group, counted, printable, sweeps, warnings};

const MAX_FAILURES: usize = 20;
const MAX_VIOLATIONS: usize = 5;
const MAX_FIELDS: usize = 8;
const MAX_BLOCK_LINES: usize = 40;
const MAX_ROWS: usize = 300;
const MAX_TEXT_WIDTH: usize = 400;

/// `text`, with nothing in it that Markdown or HTML would act on.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in shortened(text, MAX_TEXT_WIDTH).chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '!' | '@' => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    // A bare address would become a link.
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}

/// Its fence is longer than any in `text`.
fn block(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let mut lines: Vec<String> = text.lines().take(MAX_BLOCK_LINES).map(printable).collect();
    lines.extend(text.lines().nth(MAX_BLOCK_LINES).map(|_| "...".to_owned()));
    let text = lines.join("\n");
    // Not every CI page's renderer keeps a tag as text between fences.
    match text.contains('<') {
        true => format!("<pre>{}</pre>\n\n", html! { (text) }.into_string()),
        false => format!("{fence}{language}\n{text}\n{fence}\n\n"),
    }
}

/// The first row is the headings. The columns in `numbers` are set to the right.
fn table(rows: &[Vec<String>], numbers: Range<usize>) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut lines: Vec<String> =
        rows.iter().map(|row| line(row.iter().map(|cell| escaped(cell)).collect())).collect();
    let rule =
        (0..rows[0].len()).map(|column| if numbers.contains(&column) { "--:" } else { "---" });
    lines.insert(1, line(rule.map(str::to_owned).collect()));
    lines.concat() + "\n"
}

/// `summary.md`: the counts, each failure, and a row for each scenario.
pub fn markdown(digest: &Digest) -> String {
    let mut text = format!("## {}: {}\n\n", escaped(&digest.title()), digest.counts());
    if let Some(hunt) = digest.hunt {
        text += if hunt.interrupted { "The hunt was interrupted.\n\n" } else { "" };
        if !hunt.never_reached.is_empty() {
            let _ = write!(text, "Never reached: {}.\n\n", escaped(&hunt.never_reached.join(", ")));
        }
    }
    let failures = digest.groups_that(Standing::Failed);
    text.extend(failures.iter().take(MAX_FAILURES).map(|group| failure(group)));
    if let Some(more @ 1..) = failures.len().checked_sub(MAX_FAILURES) {
        let _ = write!(text, "And {} in `index.html`.\n\n", counted(more, "more failed scenario"));
    }
    text += &warning_list(&warnings::of_runs(digest));
    if digest.hunt.is_none() && !digest.groups.is_empty() {
        text += &scenarios(digest);
    }
    text.trim_end().to_owned() + "\n"
}

fn warning_list(warnings: &[String]) -> String {
    let items = String::from_iter(warnings.iter().map(|it| format!("- {}\n", escaped(it))));
    if items.is_empty() { items } else { format!("### Warnings\n\n{items}\n") }
}

fn failure(group: &Group) -> String {
    let others = match group.overview.counts.failed as usize - 1 {
        0 => String::new(),
        others => format!(" and {}", counted(others, "other")),
    };
    let (run, name) = (&group.first_failures[0], escaped(group.name()));
    let mut text = format!("### FAIL {name}, seed {}{others}\n\n", run.seed);
    for violation in run.violations.iter().take(MAX_VIOLATIONS) {
        let _ =
            writeln!(text, "- **{}**: {}", escaped(&violation.kind), escaped(&violation.message));
    }
    text += "\n";
    let desync = group.story_of(run.seed).and_then(|story| story.desync.as_ref());
    if let Some(desync) = desync.filter(|it| !it.differing.is_empty()) {
        let mut rows = vec![[&[format!("frame {}", desync.frame)], &desync.peers[..]].concat()];
        let fields = desync.differing.iter().take(MAX_FIELDS);
        rows.extend(fields.map(|it| [std::slice::from_ref(&it.path), &it.values].concat()));
        text += &table(&rows, 1..3);
    }
    text.extend(run.snapshot_diff.iter().map(|diff| block("diff", diff)));
    text.extend(group.about.yaml.iter().map(|yaml| block("yaml", yaml)));
    text + &block("sh", &printable(&group.command_for(run.seed)))
}

fn scenarios(digest: &Digest) -> String {
    let mut groups: Vec<&Group> = digest.groups.iter().collect();
    groups.sort_by_key(|group| group.overview.standing());
    let row = |group: &Group| {
        let runs = &group.overview;
        let first = [runs.standing().word().into(), group.name().into(), runs.passed_of_all()];
        first.into_iter().chain(runs.figures()).chain([runs.notes()]).collect()
    };
    let mut tables = String::new();
    for (mode, groups) in by_mode(&groups[..groups.len().min(MAX_ROWS)]) {
        let figures = headings(mode);
        let headings = ["", "scenario", "passed"].iter().chain(figures).chain(&["notes"]);
        let mut rows = vec![headings.map(|&heading| heading.to_owned()).collect()];
        rows.extend(groups.into_iter().map(row));
        tables += &table(&rows, 2..3 + figures.len());
    }
    let more = groups.len().checked_sub(MAX_ROWS).filter(|&more| more > 0);
    let more =
        more.map(|more| format!("And {} in `index.html`.\n\n", counted(more, "more scenario")));
    format!(
        "<details><summary>{}</summary>\n\n{tables}{}</details>\n",
        counted(groups.len(), "scenario"),
        more.unwrap_or_default()
    )
}

/// A sweep's `summary.md`.
pub fn sweep_markdown(report: &SweepReport) -> String {
    let mut text = format!("## lagstorm sweep: {}\n\n", escaped(&report.scenario));
    for grid in sweeps::grids(report) {
        let cell = |it: &sweeps::Spot| {
            format!("{}{}", it.text, if it.is_good { "" } else { grid.bad_mark })
        };
        let rows = grid.rows.iter().map(|(value, spots)| {
            [value.clone()].into_iter().chain(spots.iter().map(cell)).collect()
        });
        let rows: Vec<Vec<String>> = [grid.headings.clone()].into_iter().chain(rows).collect();
        let _ = write!(
            text,
            "### {}\n\n{}\n\n{}",
            grid.title,
            escaped(&grid.legend),
            table(&rows, 1..usize::MAX)
        );
    }
    text += &warning_list(&warnings::of_sweep(report));
    for (place, violation) in sweeps::failures(report).take(MAX_FAILURES) {
        let _ = writeln!(text, "- **FAIL** {}", escaped(&format!("{place}: {violation}")));
    }
    text.trim_end().to_owned() + "\n"
}
