//! What a page shows of a run beyond its report, and which runs there is room to show so.

use std::collections::BTreeMap;

use lagstorm_chaos::{Run, Timeline};
use lagstorm_rollback::{Dump, Value};
use serde::{Deserialize, Serialize};

use crate::style::shortened;

/// Roughly the bytes of page that all stories together may take.
const BUDGET_BYTES: usize = 12 << 20;

const MAX_DIFFERING_FIELDS: usize = 200;
/// A state with more fields than this is left to its dump.
const MAX_STATE_FIELDS: usize = 300;
const MAX_VALUE_WIDTH: usize = 200;

/// A run's figures over time, and its first desync.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Story {
    pub(crate) timeline: Timeline,
    pub(crate) desync: Option<SideBySide>,
}

/// Two peers' states at the frame where they first differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SideBySide {
    pub(crate) frame: u64,
    pub(crate) is_exact: bool,
    pub(crate) peers: [String; 2],
    pub(crate) differing: Vec<FieldRow>,
    pub(crate) more_differing: usize,
    /// The fields on which they agree, with their values.
    pub(crate) agreeing: Vec<[String; 2]>,
    pub(crate) notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FieldRow {
    pub(crate) path: String,
    pub(crate) values: [String; 2],
    pub(crate) ulps: Option<u64>,
}

impl Story {
    /// The story of a run.
    pub fn of(run: &Run) -> Self {
        let examined = run.examination.as_ref().filter(|dump| !dump.diff.is_empty());
        let desync = run.dumps.iter().flatten().next().or(examined).map(SideBySide::of);
        Self { timeline: run.timeline.clone(), desync }
    }

    /// It depends on the scenario alone, so that which stories are kept does not depend on the order
    /// in which runs end.
    fn weight(&self) -> usize {
        let Timeline { tracks, marks, .. } = &self.timeline;
        // Thousands of clients take little of the page, but their timelines are held and stored.
        let has_clients = tracks.iter().any(|track| !track.client_samples.is_empty());
        let each_peer = if has_clients { 6000 } else { 2000 + tracks.len() * 50 };
        30_000 + tracks.len() * each_peer + marks.len() * 400
    }
}

impl SideBySide {
    pub(crate) fn of(dump: &Dump) -> Self {
        let shown = |value: &Option<Value>| {
            value
                .as_ref()
                .map_or("missing".to_owned(), |it| shortened(&it.to_string(), MAX_VALUE_WIDTH))
        };
        let differing = dump.diff.iter().take(MAX_DIFFERING_FIELDS).map(|it| FieldRow {
            path: it.path.clone(),
            values: [shown(&it.local), shown(&it.remote)],
            ulps: it.ulps,
        });
        let mut agreeing = Vec::new();
        if let [Some(ours), Some(theirs)] = dump.peers.each_ref().map(|peer| &peer.state) {
            find_agreeing(String::new(), [ours, theirs], &mut agreeing);
        }
        Self {
            frame: dump.frame.get(),
            is_exact: dump.frame_is_exact,
            peers: dump.peers.each_ref().map(|peer| peer.name.clone()),
            differing: differing.collect(),
            more_differing: dump.diff.len().saturating_sub(MAX_DIFFERING_FIELDS),
            agreeing: if agreeing.len() > MAX_STATE_FIELDS { Vec::new() } else { agreeing },
            notes: dump.notes.clone(),
        }
    }
}

fn find_agreeing(path: String, states: [&Value; 2], found: &mut Vec<[String; 2]>) {
    let is_nested = |it: &Value| matches!(it, Value::List(_) | Value::Object(_));
    match states {
        _ if found.len() > MAX_STATE_FIELDS => {}
        [Value::List(ours), Value::List(theirs)]
            if ours != theirs || ours.iter().any(is_nested) =>
        {
            for (index, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
                find_agreeing(format!("{path}/{index}"), [ours, theirs], found);
            }
        }
        [Value::Object(ours), Value::Object(theirs)] => {
            let theirs: BTreeMap<_, _> = theirs.iter().map(|(key, value)| (key, value)).collect();
            for (key, ours, theirs) in
                ours.iter().filter_map(|(key, it)| Some((key, it, *theirs.get(key)?)))
            {
                find_agreeing(format!("{path}/{key}"), [ours, theirs], found);
            }
        }
        [ours, theirs] => {
            let [ours, theirs] = [ours, theirs].map(Value::to_string);
            found.extend((ours == theirs).then(|| [path, shortened(&ours, MAX_VALUE_WIDTH)]));
        }
    }
}

/// One run's story, and its place in its campaign.
#[derive(Clone, Serialize, Deserialize)]
pub struct PlacedStory {
    /// Whether the run passed, or failed only as it is known to.
    pub passed: bool,
    /// Its scenario's position.
    pub scenario: usize,
    /// Its seed.
    pub seed: u64,
    /// The story.
    pub story: Story,
}

/// The stories that there is room for: failures first, and of each scenario in turn. Any order of
/// adding them, and any split into shards, keeps the same ones.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Stories {
    kept: Vec<PlacedStory>,
    #[serde(skip)]
    weight: usize,
}

impl Stories {
    /// Offers one more.
    pub fn add(&mut self, story: PlacedStory) {
        self.weight += story.story.weight();
        self.kept.push(story);
        if self.weight > 2 * BUDGET_BYTES {
            self.settle();
        }
    }

    /// Lets go of those that there is no room for, and puts the rest in order.
    pub fn settle(&mut self) {
        self.kept.sort_by_key(|it| (it.passed, it.scenario, it.seed));
        let mut counts = BTreeMap::new();
        let mut ranked: Vec<(usize, PlacedStory)> = (self.kept.drain(..))
            .map(|it| {
                (*counts.entry((it.passed, it.scenario)).and_modify(|n| *n += 1).or_default(), it)
            })
            .collect();
        ranked.sort_by_key(|(rank, it)| (it.passed, *rank, it.scenario));
        self.weight = 0;
        for (_, story) in ranked {
            if self.weight >= BUDGET_BYTES {
                break;
            }
            self.weight += story.story.weight();
            self.kept.push(story);
        }
    }

    /// One scenario's, by seed.
    pub fn of_scenario(&self, position: usize) -> Vec<(u64, &Story)> {
        let own = self.kept.iter().filter(|it| it.scenario == position);
        own.map(|it| (it.seed, &it.story)).collect()
    }

    /// Offers all of another's.
    pub fn merge(&mut self, other: Self) {
        other.kept.into_iter().for_each(|story| self.add(story));
    }
}
