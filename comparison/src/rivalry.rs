//! The same scenarios, game, presses and seeds over Lagstorm and over fortress-rollback.

use lagstorm_chaos::{Capabilities, Capability, Catalog, RunReport, SimpleGame};
use lagstorm_games::brawler::{Brawler, Buttons, players};
use lagstorm_scenario::{Expectations, InputStyle, Scenario};

use crate::fortress_node::FortressNode;

fn brawler() -> SimpleGame<Brawler> {
    let make_bot = |style, seed| {
        let mut presses: Box<dyn Iterator<Item = Buttons>> = match style {
            InputStyle::Mash => Box::new(players::mash(seed)),
            InputStyle::Hold => Box::new(players::hold(seed)),
            _ => Box::new(players::combos(seed)),
        };
        move |_: &Brawler, _| presses.next().unwrap_or_default()
    };
    SimpleGame::played_by("brawler", |setup| Brawler::new(setup.players, setup.seed), make_bot)
}

/// The brawler over Lagstorm.
pub fn lagstorm() -> Catalog {
    Catalog::default().with_game(brawler())
}

/// The brawler over fortress-rollback.
pub fn fortress() -> Catalog {
    // It does not authenticate its packets, so it takes damaged ones and a stranger's.
    let capabilities = Capabilities::peer_to_peer()
        .with([Capability::Crash, Capability::LocalPlayers])
        .without([Capability::Corrupt, Capability::Junk]);
    Catalog::default().with_netcode(brawler(), FortressNode::start).capable_of(capabilities)
}

/// One netcode's means over the seeds of one scenario.
#[derive(Debug)]
pub struct Figures {
    /// The share of all peers' ticks that were spent waiting for remote input, in percent.
    pub stalled_percent: f64,
    /// A peer's confirmed frames at the scenario's `duration`.
    pub frames: f64,
    /// What one direction of a link carried, IP and UDP headers included.
    pub kilobits_per_second: f64,
    /// The runs.
    pub runs: Vec<RunReport>,
}

fn mean(values: impl Iterator<Item = u64> + Clone) -> f64 {
    values.clone().sum::<u64>() as f64 / values.count() as f64
}

impl Figures {
    /// Plays the seeds from 0 with every check on. The scenario's own expectations are left out,
    /// since they were written for Lagstorm.
    pub fn of(catalog: &Catalog, scenario: &Scenario, seeds: u64) -> Self {
        let mut scenario = scenario.clone();
        scenario.expect = Expectations::default();
        let runs: Vec<_> = (0..seeds).map(|seed| catalog.run(&scenario, seed).report).collect();
        let peers = runs.iter().flat_map(|run| &run.peers);
        let links = runs.iter().flat_map(|run| &run.links);
        let ticks = mean(peers.clone().map(|peer| peer.ticks)).max(1.0);
        Self {
            stalled_percent: 100.0 * mean(peers.clone().map(|peer| peer.stalled_ticks)) / ticks,
            frames: mean(peers.map(|peer| peer.confirmed_frame)),
            kilobits_per_second: mean(links.map(|link| link.bits_per_second)) / 1000.0,
            runs,
        }
    }
}
