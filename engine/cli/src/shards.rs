//! What a shard adds to its report, and the checks that a set of shards makes one whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lagstorm_chaos::playback::{SavedReport, for_each_run};
use lagstorm_chaos::{Catalog, RunReport, Shard};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::commands::Refusal;
use crate::out_dir::REPORT;
use crate::saved::{self, refusal};

const MAX_LISTED: usize = 10;

/// What all shards of one campaign have in common, by the names that a refusal uses.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Terms(BTreeMap<String, String>);

impl Terms {
    pub(crate) fn new<'a>(
        command: &str,
        catalog: &Catalog,
        games: impl Iterator<Item = &'a str>,
    ) -> Self {
        let build = |game| (format!("the build id of {game}"), catalog.build_id(game).to_owned());
        Self(games.map(build).collect())
            .with("the command", command)
            .with("the version of Lagstorm", env!("CARGO_PKG_VERSION"))
    }

    pub(crate) fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.0.insert(name.to_owned(), value.to_string());
        self
    }

    pub(crate) fn command(&self) -> &str {
        self.get("the command")
    }

    /// The `--seeds` of a hunt, unless it had `--for`.
    pub(crate) fn seeds(&self) -> Option<u64> {
        self.get("--seeds").parse().ok()
    }

    /// Refuses them unless this build would have written each of `ours` the same.
    pub(crate) fn check_against(&self, ours: &Self) -> Result<(), String> {
        match ours.0.iter().find(|(name, value)| self.get(name) != *value) {
            Some((name, value)) => Err(format!(
                "{name} is {}, but {value} here; merge with the build that made the shards",
                self.get(name)
            )),
            None => Ok(()),
        }
    }

    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("not given", String::as_str)
    }

    /// The first thing on which they differ, and its two values.
    fn difference<'a>(&'a self, other: &'a Self) -> Option<[&'a str; 3]> {
        let names = self.0.keys().chain(other.0.keys()).map(String::as_str);
        let mut both =
            ["the command"].into_iter().chain(names).map(|it| [it, self.get(it), other.get(it)]);
        both.find(|[_, ours, theirs]| ours != theirs)
    }
}

/// A shard's `shard` key. `T` is what else its command needs to merge it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stamp<T> {
    pub(crate) part: Shard,
    pub(crate) terms: Terms,
    pub(crate) content: T,
}

/// A report, and its stamp if it is a shard's.
#[derive(Serialize)]
pub(crate) struct Stamped<'a, R, T> {
    #[serde(flatten)]
    pub(crate) report: &'a R,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Stamp<T>>,
}

#[derive(Deserialize)]
struct Head {
    format: u64,
    shard: Option<Stamp<serde_json::Value>>,
}

/// One shard's `--out` folder.
pub(crate) struct SavedShard {
    pub(crate) folder: PathBuf,
    pub(crate) stamp: Stamp<serde_json::Value>,
    format: u64,
}

/// A shard is given as its folder, or as the report in it.
pub(crate) fn folder_of(shard: &Path) -> &Path {
    let is_report = shard.is_file() && shard.ends_with(REPORT);
    shard.parent().filter(|_| is_report).unwrap_or(shard)
}

impl SavedShard {
    fn open(path: &Path) -> Result<Self, Refusal> {
        let folder = folder_of(path).to_owned();
        let path = folder.join(REPORT);
        let Head { format, shard } = saved::stream(&path, |json| Head::deserialize(json))?;
        let stamp = shard.ok_or_else(|| refusal(&path, "it was not made with --shard"))?;
        Ok(Self { folder, stamp, format })
    }

    pub(crate) fn refusal(&self, cause: impl ToString) -> Refusal {
        refusal(&self.folder.join(REPORT), cause)
    }

    /// Its report, whose `newest` format is given, and what its stamp holds.
    pub(crate) fn read<R: DeserializeOwned, T: DeserializeOwned>(
        &self,
        newest: u32,
    ) -> Result<(R, T), Refusal> {
        self.check_format(newest)?;
        let report = saved::stream(&self.folder.join(REPORT), |json| R::deserialize(json))?;
        Ok((report, self.content()?))
    }

    /// Hands over each of its runs, and gives what its stamp holds.
    pub(crate) fn read_runs<T: DeserializeOwned>(
        &self,
        mut take: impl FnMut(RunReport) -> Result<(), Refusal>,
    ) -> Result<T, Refusal> {
        self.check_format(SavedReport::FORMAT)?;
        let mut taken = Ok(());
        let take = |run| {
            if taken.is_ok() {
                taken = take(run);
            }
        };
        saved::stream(&self.folder.join(REPORT), |json| for_each_run(json, take))?;
        taken.and_then(|()| self.content())
    }

    fn check_format(&self, newest: u32) -> Result<(), Refusal> {
        if self.format < newest.into() {
            return Err(self.refusal("it has an earlier format; merge with the build that made it"));
        }
        saved::check_format("report", self.format, newest).map_err(|cause| self.refusal(cause))
    }

    fn content<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        T::deserialize(&self.stamp.content)
            .map_err(|error| self.refusal(format!("its `shard` is not valid: {error}")))
    }
}

/// Opens all the shards of one campaign, in order.
pub(crate) fn open_all(paths: &[PathBuf]) -> Result<Vec<SavedShard>, Refusal> {
    let mut shards: Vec<SavedShard> =
        paths.iter().map(|path| SavedShard::open(path)).collect::<Result<_, _>>()?;
    let (first, count) = (&shards[0], shards[0].stamp.part.count());
    for shard in &shards {
        let (Stamp { part, terms, .. }, there) = (&shard.stamp, first.folder.display());
        if let Some([name, ours, theirs]) = terms.difference(&first.stamp.terms) {
            let cause =
                format!("it is from another campaign: {name} is {ours}, but {theirs} in {there}");
            return Err(shard.refusal(cause));
        } else if part.count() != count {
            let theirs = first.stamp.part;
            return Err(shard.refusal(format!("it is shard {part}, but {there} is shard {theirs}")));
        }
    }
    shards.sort_by_key(|shard| shard.stamp.part.number());
    if let Some([a, b]) = shards.array_windows().find(|[a, b]| a.stamp.part == b.stamp.part) {
        let (part, there) = (b.stamp.part, a.folder.display());
        return Err(b.refusal(format!("shard {part} is given twice: here, and in {there}")));
    }
    let is_missing =
        |number: &u64| shards.binary_search_by_key(number, |it| it.stamp.part.number()).is_err();
    let missing: Vec<String> =
        (1..=count).filter(is_missing).map(|it| format!("{it}/{count}")).collect();
    match &missing[..] {
        [] => Ok(shards),
        [one] => Err(Refusal::Other(format!("shard {one} is missing"))),
        many => {
            let more = if many.len() > MAX_LISTED { ", ..." } else { "" };
            let listed = many[..many.len().min(MAX_LISTED)].join(", ");
            Err(Refusal::Other(format!("{} shards are missing: {listed}{more}", many.len())))
        }
    }
}
