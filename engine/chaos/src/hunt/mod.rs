//! Invents scenarios, runs them, and shrinks those that fail.

mod draw;
mod ledger;
mod report;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use lagstorm_scenario::{GameInfo, GameOptions, Mode, Scenario};
pub use ledger::{Finding, Ledger};
pub use report::{Coverage, Failure, HuntReport};
use serde::{Deserialize, Serialize};

use crate::play::campaign::in_parallel;
use crate::play::{Capability, Catalog, Shard};
pub use crate::report::cause::Symptom;
use crate::shrink::shrink;

/// What is hunted. With a seed, it decides a scenario.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quarry {
    /// The kind of netcode.
    pub mode: Mode,
    /// The game's name.
    pub game: String,
    /// What is passed to it.
    pub game_options: BTreeMap<String, String>,
    /// What no scenario may have.
    pub without: BTreeSet<Capability>,
}

/// Follows a hunt, and says when to end it. Any thread may call it.
pub trait Watcher: Sync {
    /// A run has ended.
    fn hunted(&self, so_far: &Ledger);
    /// Whether to begin no more runs.
    fn has_hunted_enough(&self) -> bool;
    /// So many of the causes have been shrunk.
    fn shrunk(&self, done: usize, causes: usize);
    /// Whether to settle for the smallest scenarios so far.
    fn has_shrunk_enough(&self) -> bool;
}

/// A hunt for one of a catalog's games.
pub struct Hunt<'a> {
    catalog: &'a Catalog,
    game: &'a GameInfo,
    quarry: &'a Quarry,
}

impl<'a> Hunt<'a> {
    /// # Errors
    /// If the catalog has no such game for that mode, or the game no such option.
    pub fn new(catalog: &'a Catalog, quarry: &'a Quarry) -> Result<Self, String> {
        let game = GameInfo::choose(catalog.games(), Some(&quarry.game), quarry.mode)?;
        let mut options = GameOptions::default();
        quarry.game_options.iter().try_for_each(|(key, value)| options.set(game, key, value))?;
        Ok(Self { catalog, game, quarry })
    }

    /// The game.
    pub fn game(&self) -> &GameInfo {
        self.game
    }

    /// What is hunted.
    pub fn quarry(&self) -> &Quarry {
        self.quarry
    }

    /// The scenario of one seed.
    pub fn draw(&self, seed: u64) -> Scenario {
        draw::scenario(self.quarry, (self.game, self.catalog.capabilities(self.game.name())), seed)
    }

    /// Runs one shard of `seeds` seeds, from `first_seed` on, and shrinks a run of each cause.
    ///
    /// # Errors
    /// If the threads cannot be started.
    pub fn run(
        &self,
        (first_seed, seeds): (u64, u64),
        shard: Shard,
        jobs: NonZeroUsize,
        watcher: &dyn Watcher,
    ) -> io::Result<Ledger> {
        const UNPOISONED: &str = "nothing panics while it holds the ledger";
        let ledger = Mutex::new(Ledger::default());
        let hunt = |own: u64| {
            let scenario = self.draw(first_seed.wrapping_add(shard.position(own)));
            let run = Ledger::of_run(&scenario, self.catalog.run(&scenario, scenario.seed).report);
            let mut ledger = ledger.lock().expect(UNPOISONED);
            ledger.add(run);
            watcher.hunted(&ledger);
            Ok(None::<()>)
        };
        in_parallel(jobs, shard.share_of(seeds), || watcher.has_hunted_enough(), hunt)?;

        let mut ledger = ledger.into_inner().expect(UNPOISONED);
        let seeds: Vec<u64> = ledger.causes.values().map(|finding| finding.seed).collect();
        let done = AtomicUsize::new(0);
        watcher.shrunk(0, seeds.len());
        let shrink = |index: u64| {
            let scenario = self.draw(seeds[index as usize]);
            let shrunk = shrink(self.catalog, &scenario, &|_| watcher.has_shrunk_enough());
            watcher.shrunk(done.fetch_add(1, Relaxed) + 1, seeds.len());
            Ok(Some(shrunk))
        };
        let shrunk = in_parallel(jobs, seeds.len() as u64, || false, shrink)?;
        ledger
            .causes
            .values_mut()
            .zip(shrunk)
            .for_each(|(finding, shrunk)| finding.shrunk = shrunk);
        Ok(ledger)
    }
}
