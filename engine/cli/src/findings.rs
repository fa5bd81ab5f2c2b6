//! The files of a failure that has been shrunk.

use std::path::Path;

use lagstorm_chaos::Catalog;
use lagstorm_chaos::hunt::{Failure, Finding};
use lagstorm_chaos::shrink::Size;
use lagstorm_scenario::Scenario;

use crate::commands::Refusal;
use crate::kept;
use crate::out_dir::{OutDir, Slugs, run_folder};

/// Writes the original and the shrunk scenario, and the evidence of the shrunk one's run. Gives the
/// shrunk one's text too.
pub(crate) fn write(
    out_dir: &OutDir,
    catalog: &Catalog,
    stem: &str,
    original: &Scenario,
    Finding { runs, seed, seeds, symptom, shrunk }: Finding,
) -> Result<(Failure, String), Refusal> {
    let name = format!("{}-{seed}", Slugs::default().claim(stem));
    let [path, original_path] =
        ["shrunk", "originals"].map(|folder| format!("{folder}/{name}.yaml"));
    // A run that would not fail again is handed over as it was.
    let (yaml, symptom, repeatable) = match shrunk {
        Some(shrunk) => (shrunk.yaml, shrunk.symptom, shrunk.repeatable),
        None => (original.to_yaml(), symptom, false),
    };
    let scenario = Scenario::parse(Path::new(&path), yaml.as_bytes(), catalog.games())
        .map_err(|error| vec![error])?;
    out_dir.write_bytes(&original_path, original.to_yaml().as_bytes())?;
    out_dir.write_bytes(&path, yaml.as_bytes())?;
    let (folder, run) = (run_folder(&name, scenario.seed), catalog.run(&scenario, scenario.seed));
    let report = kept::write(out_dir, &folder, catalog, (&scenario, yaml.as_bytes()), run)?;
    let dump = report.desyncs.into_iter().find_map(|desync| desync.dump);
    let failure = Failure {
        dump: dump.filter(|_| symptom.is_shown_by_a_dump()),
        seed,
        symptom,
        runs,
        seeds: seeds.into_iter().collect(),
        repeatable: repeatable && !report.passed,
        scenario: path,
        size: Size::of(&scenario),
        original: original_path,
        original_size: Size::of(original),
    };
    Ok((failure, yaml))
}
