//! What is drawn, mostly in authority mode.

use std::collections::{BTreeMap, BTreeSet};

use lagstorm_scenario::{ExpectedDesync, GameInfo, Mode, Scenario};

use crate::hunt::Quarry;
use crate::play::Capabilities;

fn game() -> GameInfo {
    GameInfo::new("served").with_authority()
}

fn drawn(game: &GameInfo, seeds: u64) -> Vec<Scenario> {
    drawn_in(Mode::Authority, game, seeds)
}

fn drawn_in(mode: Mode, game: &GameInfo, seeds: u64) -> Vec<Scenario> {
    let quarry = Quarry {
        mode,
        game: game.name().to_owned(),
        game_options: BTreeMap::new(),
        without: BTreeSet::new(),
    };
    (0..seeds).map(|seed| super::scenario(&quarry, (game, &Capabilities::all()), seed)).collect()
}

#[test]
fn scenarios_read_back_as_themselves_and_expect_no_desync() {
    for drawn in drawn(&game(), 3000) {
        let read = Scenario::parse("hunt".as_ref(), drawn.to_yaml().as_bytes(), &[game()]);
        assert_eq!((drawn.mode, drawn.expect.desync), (Mode::Authority, ExpectedDesync::No));
        assert_eq!(read, Ok(drawn));
    }
}

#[test]
fn there_are_few_clients_as_a_rule_and_never_more_than_the_game_takes() {
    let counts =
        |game| -> Vec<usize> { drawn(&game, 4000).iter().map(Scenario::players).collect() };
    let any = counts(game());
    assert_eq!([any.iter().min(), any.iter().max()], [Some(&1), Some(&200)]);
    assert!(any.iter().filter(|&&clients| clients > 8).count() < 200);
    assert_eq!(BTreeSet::from_iter(counts(game().players(3..=5))), [3, 4, 5].into());
}

#[test]
fn draws_reach_the_ends_of_every_range() {
    let drawn = drawn_in(Mode::Rollback, &game(), 4000);
    assert_eq!(drawn.iter().map(Scenario::players).max(), Some(64));
    let tick_rates = || drawn.iter().map(|it| it.tick_rate);
    assert_eq!([tick_rates().min(), tick_rates().max()], [Some(1), Some(1000)]);
    assert!(drawn.iter().any(|it| it.duration.as_secs() * u64::from(it.tick_rate) > 1 << 16));
    let links: Vec<_> = drawn.iter().map(|it| it.conditions(0, 1)).collect();
    assert!(links.iter().any(|it| it.mtu == Some(68)));
    assert!(links.iter().any(|it| it.queue.as_secs() > 8));
    assert!(links.iter().any(|it| it.bits_per_second.is_some_and(|bits| bits < 5000)));
}

#[test]
fn the_server_has_faults_too_and_only_this_modes_settings_are_drawn() {
    let texts: Vec<String> = drawn(&game(), 1000).iter().map(Scenario::to_yaml).collect();
    let count = |sign: &str| texts.iter().filter(|text| text.contains(sign)).count();
    let faults = ["freeze:", "slow: {peer:", "rebind:", "crash:", "restart:", "corrupt_state:"];
    let of_peers = faults.into_iter().flat_map(|it| [format!("{it} server"), format!("{it} p1")]);
    let others = [
        "{name: server, start: ",
        "{name: server, clock_drift: ",
        "{name: p1, session: {snapshot_rate: ",
        "interpolation_delay: ",
        "bandwidth_budget: ",
        "bandwidth_budget: 8kbit",
        "max_rewind: 0s",
        "from: server, to: p",
        "partition: ",
        "expel: p1",
    ];
    for sign in of_peers.chain(others.map(str::to_owned)) {
        assert!((5..800).contains(&count(&sign)), "{sign} is in {} of 1000", count(&sign));
    }
    for sign in ["input_delay", "max_prediction", "on_desync", "save_interval", "spectator"] {
        assert_eq!(count(sign), 0, "{sign}");
    }
}
