//! The reference games, made ready for the harness.

use lagstorm_bots::{Model, Sight};
use lagstorm_chaos::{Bot, Catalog, GameFactory, GameSetup, Presses, Probe};
use lagstorm_games::arena::{self, Arena, Bout, Controls};
use lagstorm_games::brawler::{Brawler, Bug, BuggyBrawler, Buttons, players};
use lagstorm_games::crowd::{self, Battle, Crowd, Orders};
use lagstorm_scenario::{GameInfo, InputStyle};

/// The games that the `lagstorm` binary has.
pub fn reference_games() -> Catalog {
    Catalog::default()
        .with_game(BrawlerFactory)
        .with_authoritative_game(ArenaFactory)
        .with_authoritative_game(CrowdFactory)
}

struct BrawlerFactory;

impl GameFactory for BrawlerFactory {
    type Game = BuggyBrawler;

    fn info(&self) -> GameInfo {
        GameInfo::new("brawler")
            .choice("bug", Bug::NAMED.iter().map(|(name, _)| *name).chain(["none"]))
            .mark("fireball")
            .mark("knockout")
    }

    fn build_id(&self) -> &str {
        env!("CARGO_PKG_VERSION")
    }

    fn create(&self, setup: &GameSetup) -> BuggyBrawler {
        let named = Bug::NAMED.iter().find(|(name, _)| Some(*name) == setup.options.get("bug"));
        let game = Brawler::new(setup.players, setup.seed);
        BuggyBrawler::new(game, named.map(|(_, bug)| *bug), setup.machine_seed)
    }

    fn player(&self, style: InputStyle, seed: u64) -> Presses<Buttons> {
        match style {
            InputStyle::Mash => Box::new(players::mash(seed)),
            InputStyle::Hold => Box::new(players::hold(seed)),
            _ => Box::new(players::combos(seed)),
        }
    }

    fn probe(&self, state: &Brawler, probe: &mut Probe) {
        probe.always("no fighter is below the ground", !state.has_sunken_fighter());
        probe.sometimes("fireball", state.has_fireball());
        probe.sometimes("knockout", state.has_knockout());
    }
}

struct ArenaFactory;

impl GameFactory for ArenaFactory {
    type Game = Arena;

    fn info(&self) -> GameInfo {
        GameInfo::new("arena")
            .bot("heuristic")
            .bot_with_model("cloned", |file| Model::read(file).map(drop))
            .mark("hit")
            .mark("ram")
            .mark("knockout")
    }

    fn build_id(&self) -> &str {
        env!("CARGO_PKG_VERSION")
    }

    fn create(&self, setup: &GameSetup) -> Arena {
        Arena::new(setup.players, setup.seed)
    }

    fn player(&self, style: InputStyle, seed: u64) -> Presses<Controls> {
        match style {
            InputStyle::Mash => Box::new(arena::players::mash(seed)),
            InputStyle::Hold => Box::new(arena::players::hold(seed)),
            _ => Box::new(arena::players::combos(seed)),
        }
    }

    fn named_bot(&self, name: &str, model: Option<&[u8]>, seed: u64) -> Option<Bot<Arena>> {
        let mut bot = match (name, model) {
            ("heuristic", _) => lagstorm_bots::Bot::heuristic(seed),
            (_, None) => lagstorm_bots::Bot::cloned(Model::shipped(), seed),
            (_, Some(file)) => lagstorm_bots::Bot::cloned(Model::read(file).ok()?.into(), seed),
        };
        Some(Box::new(move |arena, player| {
            Sight::in_arena(arena, player.index()).map(|it| bot.press(&it)).unwrap_or_default()
        }))
    }

    fn probe(&self, state: &Bout, probe: &mut Probe) {
        probe.always(
            "every circle that is too small is knocked out",
            state.has_no_survivor_too_small(),
        );
        probe.sometimes("hit", state.has_had_a_hit());
        probe.sometimes("ram", state.has_had_a_ram());
        probe.sometimes("knockout", state.has_knockout());
    }
}

struct CrowdFactory;

impl GameFactory for CrowdFactory {
    type Game = Crowd;

    fn info(&self) -> GameInfo {
        GameInfo::new("crowd")
            .players(1..=crowd::MAX_PLAYERS)
            .integer("units", 1..=crowd::MAX_UNITS.into())
            .mark("casualty")
    }

    fn build_id(&self) -> &str {
        env!("CARGO_PKG_VERSION")
    }

    fn create(&self, setup: &GameSetup) -> Crowd {
        let units = setup.options.integer("units").map_or(crowd::DEFAULT_UNITS, |n| n as u32);
        Crowd::new(setup.players, units, setup.seed)
    }

    fn player(&self, style: InputStyle, seed: u64) -> Presses<Orders> {
        match style {
            InputStyle::Mash => Box::new(crowd::players::mash(seed)),
            InputStyle::Hold => Box::new(crowd::players::hold(seed)),
            _ => Box::new(crowd::players::combos(seed)),
        }
    }

    fn probe(&self, state: &Battle, probe: &mut Probe) {
        probe.always("the armies' strengths add up to the units", state.is_counted_rightly());
        probe.sometimes("casualty", state.has_had_a_casualty());
    }
}
