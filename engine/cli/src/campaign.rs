//! Plays a list of scenarios, keeps what is to be kept, and publishes the results.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::time::Duration;

use lagstorm_chaos::{Catalog, Run, Shard, run_campaign};
use lagstorm_report::{About, Digest, Group, PlacedStory, Runs, Spool, Stories, Story};
use lagstorm_scenario::Scenario;
use serde::{Deserialize, Serialize};

use crate::args::Keep;
use crate::kept::{self, Keeper};
use crate::out_dir::{OutDir, Slugs, run_folder};
use crate::pinned::Pins;
use crate::shell;
use crate::sources::Source;

/// What to play, and how.
pub(crate) struct Campaign<'a> {
    pub(crate) catalog: &'a Catalog,
    pub(crate) sources: &'a [Source],
    pub(crate) scenarios: &'a [Scenario],
    pub(crate) pins: &'a Pins,
    pub(crate) keep: Keep,
    pub(crate) captures: bool,
    pub(crate) shard: Shard,
    pub(crate) jobs: NonZeroUsize,
}

/// One scenario of a campaign.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Listed {
    file: String,
    /// Its name, if the file has others too.
    #[serde(default)]
    variation: Option<String>,
    /// The `--snapshots` that it was compared with, if that was given.
    #[serde(default)]
    snapshots: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    allow_read: Vec<String>,
    /// In all shards together.
    pub(crate) runs: u64,
    #[serde(default)]
    about: About,
}

/// What the views need of a campaign besides its report. A shard hands it on to `merge`.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    pub(crate) scenarios: Vec<Listed>,
    /// Of the files of a shard's kept runs.
    pub(crate) file_sizes: BTreeMap<String, u64>,
    #[serde(default)]
    pub(crate) stories: Stories,
}

impl Campaign<'_> {
    /// `progress` is told of each stretch of time that a run simulates.
    pub(crate) fn play(
        &self,
        out_dir: &OutDir,
        progress: impl Fn(Duration) + Sync,
    ) -> io::Result<(Runs, Contents)> {
        const UNPOISONED: &str = "nothing panics while it holds the stories";
        let Self { catalog, sources, scenarios, shard, jobs, .. } = *self;
        let mut slugs = Slugs::default();
        let slugs: Vec<String> = scenarios.iter().map(|it| slugs.claim(&it.name)).collect();
        let (stories, spool) = (Mutex::new(Stories::default()), Spool::default());
        let keeper = Keeper { out_dir, catalog, captures: self.captures };
        let finish = |index: usize, mut run: Run| {
            out_dir.defer(self.pins.compare(index, &mut run));
            let (passed, seed) = (!run.report.has_failed(), run.report.seed);
            let story = PlacedStory { passed, scenario: index, seed, story: Story::of(&run) };
            stories.lock().expect(UNPOISONED).add(story);
            if self.keep == Keep::Failures && !kept::is_of_interest(&run.report) {
                return Ok(spool.add(&run.report));
            }
            let folder = run_folder(&slugs[index], seed);
            Ok(spool.add(&keeper.write(&folder, &scenarios[index], &sources[index].bytes, run)))
        };
        let stubs = run_campaign(catalog, scenarios, shard, jobs, progress, finish)?;
        let mut stories = stories.into_inner().expect(UNPOISONED);
        stories.settle();
        let contents = Contents { scenarios: self.listed(), stories, file_sizes: BTreeMap::new() };
        Ok((Runs { spool, stubs }, contents))
    }

    fn listed(&self) -> Vec<Listed> {
        let mut namesakes = BTreeMap::<&str, usize>::new();
        self.scenarios.iter().for_each(|it| *namesakes.entry(&it.name).or_default() += 1);
        let listed = |(source, scenario): (&Source, &Scenario)| {
            let Scenario { name, description, tags, .. } = scenario;
            let file = source.path.to_string_lossy().into_owned();
            let label = (namesakes[&**name] > 1).then(|| format!("{name} ({file})"));
            let snapshots = self.pins.given_folder().filter(|_| scenario.snapshot);
            Listed {
                file,
                variation: source.has_others.then(|| name.clone()),
                snapshots: snapshots.map(|folder| folder.to_string_lossy().into_owned()),
                allow_read: source.allow_read.clone(),
                runs: scenario.seeds,
                about: About {
                    label,
                    description: description.clone(),
                    tags: tags.clone(),
                    yaml: None,
                },
            }
        };
        self.sources.iter().zip(self.scenarios).map(listed).collect()
    }
}

impl Listed {
    /// The command line that runs it, without a seed.
    fn command(&self, program: &str) -> String {
        let flags = [("name", &self.variation), ("snapshots", &self.snapshots)];
        let given = flags
            .map(|(flag, value)| Some(format!(" --{flag}={}", shell::quoted(value.as_ref()?))));
        let allowed =
            self.allow_read.iter().map(|it| format!(" --allow-read={}", shell::quoted(it)));
        shell::run_with(program, self.file.as_ref())
            + &String::from_iter(given.into_iter().flatten().chain(allowed))
    }
}

/// How many of each scenario's `runs` a shard has.
pub(crate) fn shares(runs: impl Iterator<Item = u64>, shard: Shard) -> impl Iterator<Item = u64> {
    runs.scan(0, move |before, runs| {
        let earlier = shard.share_of(*before);
        *before += runs;
        Some(shard.share_of(*before) - earlier)
    })
}

impl Contents {
    /// `report` has the runs of `shard`. `program` is how Lagstorm is started.
    pub(crate) fn digest<'a>(
        &'a self,
        report: &'a Runs,
        shard: Shard,
        program: &str,
    ) -> io::Result<Digest<'a>> {
        let mut rest = &report.stubs[..];
        let counts = shares(self.scenarios.iter().map(|it| it.runs), shard);
        let groups =
            self.scenarios.iter().zip(counts).enumerate().filter_map(|(index, (listed, count))| {
                let runs = rest.split_off(..count as usize).filter(|runs| !runs.is_empty())?;
                let scenario = (&listed.about, listed.command(program));
                Some(Group::new(scenario, (&report.spool, runs), &self.stories.of_scenario(index)))
            });
        Ok(Digest { command: "run", groups: groups.collect::<Result<_, _>>()?, hunt: None })
    }
}
