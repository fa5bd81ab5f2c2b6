//! `lagstorm regions`.

use std::path::Path;

use lagstorm_analyzer::Regions;
use lagstorm_report::{REGION_SHEETS, counted, printable, regions_summary, warning};

use super::{Kinded, Refusal, Verdict};
use crate::args::analyzer::RegionsArgs;
use crate::captures;
use crate::out_dir::OutDir;
use crate::terminal::Terminal;

pub(crate) fn regions(
    args: &RegionsArgs,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let out_dir = OutDir::open(out)?;
    let mut regions = args
        .range
        .iter()
        .fold(Regions::default(), |regions, (name, range)| regions.with_range(name, *range));
    for (name, range) in &args.reading.server {
        regions = name.iter().fold(regions, |regions, name| regions.with_server(name, *range));
    }
    for (label, file) in &args.files {
        let report = captures::read(file, args.reading.analyzer()?, terminal, &|_| Ok(()))?;
        let label = label.clone().or_else(|| args.range.is_empty().then(|| captures::stem(file)));
        if regions.add(label.as_deref(), &report) == 0 {
            terminal.warn(&warning(&format!(
                "{}: it has no decoded flow of 10 packets in any region",
                file.display()
            )));
        }
    }
    let comparison = regions.compare(args.place as usize);
    if comparison.regions.is_empty() {
        return Err(Refusal::Other(
            "there are no players to compare; check --protocol and --range".to_owned(),
        ));
    } else if comparison.unlabelled_flows > 0 {
        terminal.warn(&warning(&format!(
            "left out, for being in no region: {}",
            counted(comparison.unlabelled_flows as usize, "flow")
        )));
    }
    let document = Kinded { kind: "regions", content: &comparison };
    let folder = captures::save(
        &out_dir,
        "regions",
        ("regions.json", &document),
        &comparison,
        &REGION_SHEETS,
    )?;
    if !terminal.is_json {
        let folder = printable(&folder.to_string_lossy());
        terminal.say(&format!(
            "{}\nAll of it, as JSON and CSV: {folder}\n",
            regions_summary(&comparison)
        ))?;
    }
    terminal.document(&document)?;
    Ok(Verdict::Passed)
}
