//! `lagstorm analyze`.

use std::path::Path;

use lagstorm_analyzer::Progress;
use lagstorm_report::{ANALYSIS_SHEETS, analysis_summary, printable, progress_lines};

use super::{Kinded, Refusal, Verdict};
use crate::args::analyzer::AnalyzeArgs;
use crate::captures;
use crate::out_dir::{OutDir, Slugs};
use crate::terminal::Terminal;

pub(crate) fn analyze(
    args: &AnalyzeArgs,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (analyzer, out_dir) = (args.reading.analyzer()?, OutDir::open(out)?);
    let watch = |progress: &Progress| match terminal.is_json {
        true => terminal.say(&(serde_json::to_string(progress)? + "\n")),
        false => terminal.say(&progress_lines(progress)),
    };
    let report = captures::read(&args.file, analyzer, terminal, &watch)?;
    let document = Kinded { kind: "analysis", content: &report };
    let folder = format!("analysis/{}", Slugs::default().claim(&captures::stem(&args.file)));
    let folder =
        captures::save(&out_dir, &folder, ("analysis.json", &document), &report, &ANALYSIS_SHEETS)?;
    if !terminal.is_json {
        let folder = printable(&folder.to_string_lossy());
        terminal.say(&format!(
            "{}\nAll of it, as JSON, CSV and time series: {folder}\n",
            analysis_summary(&report)
        ))?;
    }
    terminal.document(&document)?;
    Ok(Verdict::Passed)
}
