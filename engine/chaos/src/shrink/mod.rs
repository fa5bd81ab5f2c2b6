//! Makes a failing scenario smaller, for as long as it fails in the same way.

mod edits;
mod fairness;
mod numbers;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use edits::{Edit, Pass};
use fairness::{expectations_behind, is_fair, missed_key, signs_of, was_played};
use lagstorm_scenario::draft::Draft;
use lagstorm_scenario::{ExpectedDesync, Named, Scenario, Situation};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::play::Catalog;
use crate::report::cause::Symptom;

/// A limit in attempts, not in time, so that the result is the same on every machine.
const MAX_ATTEMPTS: u32 = 10_000;

/// If a run differs each time, a smaller one must fail this many times in a row.
const REPEATS_IF_FLAKY: u32 = 8;

/// Without a peer or an event the game goes differently, and may miss the bug only by chance.
const OTHER_SEEDS: u64 = 12;
/// A run as short as this is not worth a new seed.
const SHORT_ENOUGH: Duration = Duration::from_secs(5);

const SEEDS_THAT_CONFIRM: u64 = 4;

/// How large a scenario is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Size {
    /// Its peers.
    pub peers: usize,
    /// Its events.
    pub events: usize,
    /// Its duration.
    pub seconds: f64,
}

impl Size {
    /// The size of `scenario`.
    pub fn of(scenario: &Scenario) -> Self {
        let (peers, events) = (scenario.peers.len(), scenario.events.len());
        Self { peers, events, seconds: scenario.duration.as_secs_f64() }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { peers, events, seconds } = self;
        write!(
            out,
            "{peers} peers, {events} event{}, {seconds} s",
            if *events == 1 { "" } else { "s" }
        )
    }
}

/// The smallest scenario that was found, and how it fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shrunk {
    /// The scenario. It has no `name`, so it takes its file's.
    pub yaml: String,
    /// How it fails.
    pub symptom: Symptom,
    /// Whether the run was the same each time that it was played.
    pub repeatable: bool,
}

struct Shrinker<'a> {
    catalog: &'a Catalog,
    should_stop: &'a dyn Fn(&Scenario) -> bool,
    best: Scenario,
    draft: Draft,
    symptom: Symptom,
    /// What the best run had reached by the time that it failed, and what every failing run had.
    reached: Vec<String>,
    always_reached: Vec<String>,
    repeats: u32,
    /// A match that is never played misses most expectations, whatever was wrong with this one.
    must_play: bool,
    /// Hashes of the scenarios that did not fail.
    harmless: BTreeSet<u128>,
    attempts: u32,
}

/// Shrinks the run of `scenario`'s own seed; `None` if that does not fail. `should_stop` is shown the
/// smallest scenario so far before each attempt.
pub fn shrink(
    catalog: &Catalog,
    scenario: &Scenario,
    should_stop: &dyn Fn(&Scenario) -> bool,
) -> Option<Shrunk> {
    let play = || catalog.run(scenario, scenario.seed);
    let runs: Vec<_> = std::iter::repeat_with(play).take(2).collect();
    let is_flaky = runs[0].report.fingerprint != runs[1].report.fingerprint;
    let more =
        std::iter::repeat_with(play).take(if is_flaky { REPEATS_IF_FLAKY as usize } else { 0 });
    let (symptom, run) =
        runs.into_iter().chain(more).find_map(|run| Some((Symptom::of(&run.report)?, run)))?;
    let mut best = scenario.clone();
    (best.seeds, best.expect) = (1, expectations_behind(missed_key(&symptom), &scenario.expect));
    let mut shrinker = Shrinker {
        catalog,
        should_stop,
        draft: Draft::of(&best),
        best,
        must_play: missed_key(&symptom).is_some() && was_played(&run.report),
        symptom,
        reached: run.reached_before_failure.clone(),
        always_reached: run.reached_before_failure,
        repeats: if is_flaky { REPEATS_IF_FLAKY } else { 1 },
        harmless: BTreeSet::new(),
        attempts: 0,
    };
    shrinker.run();
    Some(shrinker.finish())
}

impl Shrinker<'_> {
    /// Cutting out time makes numbers less round, so the two never take turns.
    fn run(&mut self) {
        use edits::{earlier_ends, fewer_events, fewer_keys, fewer_peers};
        loop {
            self.exhaust(&[
                earlier_ends,
                fewer_events,
                edits::fewer_repeats,
                fewer_peers,
                fewer_keys,
                edits::plainer_network,
                edits::less_waiting,
            ]);
            self.exhaust(&[
                edits::simpler_numbers,
                fewer_keys,
                fewer_events,
                fewer_peers,
                earlier_ends,
            ]);
            if !self.try_other_seeds() {
                break;
            }
        }
        self.exhaust(&[edits::tidier_names]);
    }

    fn is_spent(&self) -> bool {
        self.attempts >= MAX_ATTEMPTS || (self.should_stop)(&self.best)
    }

    fn exhaust(&mut self, passes: &[Pass]) {
        while passes.iter().filter(|&&pass| self.make_pass(pass)).count() > 0 {}
    }

    /// Gives whether it took any edit.
    fn make_pass(&mut self, pass: Pass) -> bool {
        let (mut edits, mut next, mut has_taken) = (pass(&self.best, &self.draft), 0, false);
        while next < edits.len() && !self.is_spent() {
            if self.attempt(&edits[next], self.best.seed) {
                (edits, has_taken) = (pass(&self.best, &self.draft), true);
            } else {
                next += 1;
            }
        }
        has_taken
    }

    fn try_other_seeds(&mut self) -> bool {
        let mut edits = edits::fewer_peers(&self.best, &self.draft);
        edits.extend(edits::fewer_events(&self.best, &self.draft));
        if self.best.duration > SHORT_ENOUGH {
            let half = Duration::from_secs(self.best.duration.as_secs() / 2);
            edits.push(Edit::EndAt(half.max(SHORT_ENOUGH)));
        }
        let mut attempts =
            edits.iter().flat_map(|edit| (1..=OTHER_SEEDS).map(move |seed| (edit, seed)));
        attempts.any(|(edit, seed)| !self.is_spent() && self.attempt(edit, seed))
    }

    /// Gives whether the edited scenario still fails, and so is the best.
    fn attempt(&mut self, edit: &Edit, seed: u64) -> bool {
        self.attempts += 1;
        let edited = edit.apply(&self.draft).read(&self.best.name, self.catalog.games());
        let fair = edited.ok().filter(|it| is_fair(&self.best, it, missed_key(&self.symptom)));
        let Some(mut scenario) = fair else { return false };
        scenario.seed = seed;
        let draft = Draft::of(&scenario);
        let hash = xxh3_128(draft.to_yaml().as_bytes());
        if self.harmless.contains(&hash) {
            return false;
        }
        let fail = |_| {
            let run = self.catalog.run(&scenario, seed);
            let like = Symptom::of(&run.report).filter(|it| it.is_like(&self.symptom));
            let like = like.filter(|_| !self.must_play || was_played(&run.report));
            like.map(|symptom| (symptom, run.reached_before_failure))
        };
        let Some(failures) = (0..self.repeats).map(fail).collect::<Option<Vec<_>>>() else {
            self.harmless.insert(hash);
            return false;
        };
        for (symptom, reached) in failures {
            self.always_reached.retain(|situation| reached.contains(situation));
            (self.symptom, self.reached) = (symptom, reached);
        }
        (self.best, self.draft) = (scenario, draft);
        true
    }

    /// Those that the failure seems to need, and those that the scenario meets with other seeds too.
    /// The rest were met by chance, and any change of timing could lose them.
    fn situations_kept_for(&self) -> Vec<String> {
        let reach = |offset| self.catalog.run(&self.best, self.best.seed.wrapping_add(offset));
        let others: Vec<_> = (1..=SEEDS_THAT_CONFIRM).map(|it| reach(it).report.reached).collect();
        let is_sure = |name: &String| others.iter().all(|reached| reached.contains(name));
        let signs = signs_of(missed_key(&self.symptom), &self.best);
        let mut kept = self.reached.clone();
        kept.retain(|name| self.always_reached.contains(name) || is_sure(name));
        kept.retain(|name| signs.iter().all(|sign| sign.name() != name));
        // The least that can be asked, even where the failure was that the match did not start.
        let started = Situation::Started.name().to_owned();
        let can_start = others.iter().chain([&kept]).any(|reached| reached.contains(&started));
        kept.retain(|name| *name != started);
        kept.extend((kept.is_empty() && can_start).then_some(started));
        kept
    }

    fn finish(mut self) -> Shrunk {
        if self.best.expect.reached.is_empty() {
            self.best.expect.reached = self.situations_kept_for();
        }
        if self.best.expect.desync == ExpectedDesync::Allowed && !self.best.corrupts_a_state() {
            self.best.expect.desync = ExpectedDesync::No;
        }
        let Symptom { kind, message, .. } = &self.symptom;
        self.best.description = format!("Kept for a failure ({kind}): {message}");
        let mut draft = Draft::of(&self.best);
        draft.retain(|key, _| key != Some("name"));
        Shrunk { yaml: draft.to_yaml(), symptom: self.symptom, repeatable: self.repeats == 1 }
    }
}
