//! `lagstorm inspect`.

use std::io;
use std::path::Path;

use lagstorm_chaos::playback::{DumpSummary, ReplaySummary, ReportSummary};
use lagstorm_report::{
    Counts, analysis_summary, dump_summary, hunt_results, printable, regions_summary,
    replay_summary, report_summary, summary, sweep_results,
};
use serde::Serialize;
use serde_json::json;

use super::{Kinded, Labelled, Refusal, Verdict, warn_of_flaw};
use crate::saved::{Saved, refusal};
use crate::shell::command_to_run;
use crate::terminal::Terminal;

/// What the file records is not judged, so only an edited replay fails.
pub(crate) fn inspect(path: &Path, terminal: Terminal) -> Result<Verdict, Refusal> {
    match Saved::open(path)? {
        Saved::Replay(replay) => {
            let summary = ReplaySummary::of(&replay).map_err(|error| refusal(path, error))?;
            show("replay_summary", &replay_summary(&summary), &summary, terminal)?;
            return Ok(Verdict::of(warn_of_flaw(&replay, path, terminal)));
        }
        Saved::Dump(dump) => {
            show("dump_summary", &dump_summary(&dump), DumpSummary::of(&dump), terminal)?
        }
        Saved::Report(report) => {
            let summary = ReportSummary::of(report);
            show("report_summary", &report_summary(&summary), &summary, terminal)?;
        }
        Saved::Hunt(report) => {
            let out = path.parent().unwrap_or(path);
            let text = hunt_results(&report, &[], out, command_to_run)
                + &summary("Hunted.", Some(path), Counts::of_hunt(&report));
            if terminal.is_json { terminal.document(&report)? } else { terminal.say(&text)? }
        }
        Saved::Sweep(report) if terminal.is_json => terminal.document(&report)?,
        Saved::Sweep(report) => terminal.say(&sweep_results(&report))?,
        Saved::Analysis(content) if terminal.is_json => {
            terminal.document(&Kinded { kind: "analysis", content })?
        }
        Saved::Analysis(report) => terminal.say(&analysis_summary(&report))?,
        Saved::Regions(content) if terminal.is_json => {
            terminal.document(&Kinded { kind: "regions", content })?
        }
        Saved::Regions(comparison) => terminal.say(&regions_summary(&comparison))?,
        Saved::Model(model) => {
            let (about, parameters) = (model.about(), model.parameters());
            let text = format!("A model of {parameters} parameters.\n{}\n", printable(about));
            show(
                "model_summary",
                &text,
                json!({"about": about, "parameters": parameters}),
                terminal,
            )?;
        }
        Saved::State(_) => {
            return Err(refusal(path, "it is a printed state, which only `diff` takes"));
        }
    }
    Ok(Verdict::Passed)
}

fn show(
    kind: &'static str,
    text: &str,
    summary: impl Serialize,
    terminal: Terminal,
) -> io::Result<()> {
    if terminal.is_json {
        terminal.document(&Labelled::new(kind, summary))
    } else {
        terminal.say(text)
    }
}
