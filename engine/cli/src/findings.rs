//! The files of a failure that has been shrunk.

use std::io;
use std::path::Path;

use lagstorm_chaos::hunt::{Failure, Finding, HuntReport};
use lagstorm_chaos::shrink::Size;
use lagstorm_chaos::{Catalog, Violation};
use lagstorm_report::{About, Digest, Group, Runs, Story, counted};
use lagstorm_scenario::{Scenario, Template};

use crate::commands::Refusal;
use crate::kept::Keeper;
use crate::out_dir::{OutDir, Slugs, run_folder};
use crate::shell::command_to_run;

/// The run of a shrunk scenario, for the views.
pub(crate) struct Exhibit {
    about: About,
    command: String,
    seed: u64,
    runs: Runs,
    story: Story,
}

impl Exhibit {
    pub(crate) fn yaml(&self) -> String {
        self.about.yaml.clone().unwrap_or_default()
    }
}

pub(crate) fn digest<'a>(
    command: &'a str,
    exhibits: &'a [Exhibit],
    hunt: Option<&'a HuntReport>,
) -> io::Result<Digest<'a>> {
    let group = |it: &'a Exhibit| {
        let runs = (&it.runs.spool, &it.runs.stubs[..]);
        Group::new((&it.about, it.command.clone()), runs, &[(it.seed, &it.story)])
    };
    Ok(Digest { command, groups: exhibits.iter().map(group).collect::<Result<_, _>>()?, hunt })
}

/// Writes the original and the shrunk scenario, and the evidence of the shrunk one's run.
pub(crate) fn write(
    out_dir: &OutDir,
    catalog: &Catalog,
    stem: &str,
    original: &Scenario,
    Finding { runs, seed, seeds, symptom, shrunk }: Finding,
) -> Result<(Failure, Exhibit), Refusal> {
    let name = format!("{}-{seed}", Slugs::default().claim(stem));
    let [path, original_path] =
        ["shrunk", "originals"].map(|folder| format!("{folder}/{name}.yaml"));
    // A run that would not fail again is handed over as it was.
    let (yaml, symptom, repeatable) = match shrunk {
        Some(shrunk) => (shrunk.yaml, shrunk.symptom, shrunk.repeatable),
        None => (original.to_yaml(), symptom, false),
    };
    let scenario = Template::parse(Path::new(&path), yaml.as_bytes(), &original.attachments())?
        .scenario(catalog.games())?;
    out_dir.defer(out_dir.write_scenario(&original_path, original.to_yaml().as_bytes(), original));
    out_dir.defer(out_dir.write_scenario(&path, yaml.as_bytes(), &scenario));
    let command = command_to_run(&out_dir.root().join(&path));
    let (folder, run) = (run_folder(&name, scenario.seed), catalog.run(&scenario, scenario.seed));
    let (story, keeper) = (Story::of(&run), Keeper { out_dir, catalog, captures: false });
    let mut report = keeper.write(&folder, &scenario, yaml.as_bytes(), run);
    let dump = report.first_dump().cloned();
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
    if report.passed {
        report.fail(Violation::new(&failure.symptom.kind, failure.symptom.message.clone()));
    }
    let about = About { description: history(&failure), yaml: Some(yaml), ..About::default() };
    Ok((failure, Exhibit { about, command, seed: report.seed, runs: Runs::of(&[report]), story }))
}

fn history(Failure { seed, runs, size, original_size, repeatable, .. }: &Failure) -> String {
    let runs = counted(*runs as usize, "run");
    let doubt = if *repeatable {
        ""
    } else {
        " It gives a different run each time, and may not always fail."
    };
    format!("It failed {runs}. Seed {seed} ({original_size}) was shrunk to {size}.{doubt}")
}
