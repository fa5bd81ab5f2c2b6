//! The tokio driver, discovery and the lobby, unchanged, under crashes, bounces and partitions.

#![allow(clippy::unwrap_used, unreachable_pub)]

#[path = "../net/game.rs"]
mod game;
mod served;
mod world;

use lagstorm_net::Path;
use world::{Way, World};

const ALL: &[&str] = &["ann", "bob", "cy"];
const PAIR: &[&str] = &["ann", "bob"];

/// `LAGSTORM_SIM_SEEDS` sets how many there are.
fn worlds(way: Way, players: &'static [&str]) -> impl Iterator<Item = World> {
    let seeds = std::env::var("LAGSTORM_SIM_SEEDS").map_or(2, |text| text.parse().unwrap());
    (0..seeds).map(move |seed| {
        println!("seed {seed}");
        World::new(way, seed, players)
    })
}

fn playing(way: Way, players: &'static [&str]) -> impl Iterator<Item = World> {
    worlds(way, players).map(|mut world| {
        world.run(5);
        world.assert_playing(players);
        world
    })
}

fn relayed_pairs() -> impl Iterator<Item = World> {
    worlds(Way::Lobby, PAIR).map(|mut world| {
        world.sim.partition("ann", "bob");
        world.run(5);
        world.assert_playing(PAIR);
        assert_eq!(world.path("ann", "bob"), Path::Relayed);
        world
    })
}

fn assert_no_drops(world: &World, players: &[&str]) {
    assert!(players.iter().all(|name| world.view(name).drops == 0));
}

#[test]
fn a_crashed_player_gets_its_slot_back_and_plays_on() {
    for way in [Way::Lobby, Way::LobbyOverIpv6, Way::Lan] {
        for mut world in playing(way, ALL) {
            let slot = world.view("bob").slot;
            world.sim.crash("bob");
            world.run(7);
            world.assert_playing(&["ann", "cy"]);
            world.sim.bounce("bob");
            world.run(5);
            world.assert_playing(ALL);
            assert_eq!(world.view("bob").slot, slot);
        }
    }
}

#[test]
fn two_players_that_bounce_before_they_are_missed_keep_their_slots() {
    for way in [Way::Lobby, Way::Lan] {
        for mut world in playing(way, ALL) {
            let slots = |world: &World| ["bob", "cy"].map(|name| world.view(name).slot);
            let before = slots(&world);
            world.sim.bounce("bob");
            world.sim.bounce("cy");
            world.run(12);
            world.assert_playing(ALL);
            assert_eq!(slots(&world), before);
        }
    }
}

#[test]
fn a_match_outlives_its_lobby_and_a_new_lobby_lets_a_player_back() {
    for mut world in playing(Way::Lobby, ALL) {
        world.sim.crash("lobby");
        world.run(15);
        world.assert_playing(ALL);
        assert_no_drops(&world, ALL);
        world.sim.bounce("bob");
        world.run(3);
        world.sim.bounce("lobby");
        world.run(7);
        world.assert_playing(ALL);
    }
}

#[test]
fn players_wait_for_a_lobby_that_they_cannot_reach_yet() {
    for mut world in worlds(Way::Lobby, PAIR) {
        world.sim.partition("bob", "lobby");
        world.run(12);
        assert_eq!(world.view("bob").slot, None);
        world.sim.repair("bob", "lobby");
        world.run(3);
        world.assert_playing(PAIR);
    }
}

#[test]
fn a_partition_moves_a_pair_to_the_relay_and_back_with_no_drop() {
    for mut world in playing(Way::Lobby, PAIR) {
        world.sim.partition_oneway("ann", "bob");
        world.run(8);
        world.assert_playing(PAIR);
        assert_eq!([world.path("ann", "bob"), world.path("bob", "ann")], [Path::Relayed; 2]);
        world.sim.repair_oneway("ann", "bob");
        world.run(3);
        world.sim.crash("lobby");
        world.assert_playing(PAIR);
        assert_no_drops(&world, PAIR);
    }
}

#[test]
fn a_relayed_match_survives_a_bounce_of_the_lobby_and_of_a_player() {
    for mut world in relayed_pairs() {
        world.sim.bounce("lobby");
        world.run(3);
        world.assert_playing(PAIR);
        assert_no_drops(&world, PAIR);
        world.sim.bounce("bob");
        world.run(6);
        world.assert_playing(PAIR);
    }
}

#[test]
fn a_player_cut_off_from_everyone_plays_on_alone_until_it_restarts() {
    for mut world in playing(Way::Lobby, ALL) {
        let others = ["ann", "cy", "lobby"];
        others.iter().for_each(|&other| world.sim.partition("bob", other));
        world.run(8);
        others.iter().for_each(|&other| world.sim.repair("bob", other));
        world.run(3);
        world.assert_playing(&["ann", "cy"]);
        world.assert_playing(&["bob"]);
        world.sim.bounce("bob");
        world.run(7);
        world.assert_playing(ALL);
    }
}

#[test]
fn peers_that_ask_for_a_rematch_one_by_one_all_start_a_new_match() {
    const WATCHED: &[&str] = &["ann", "bob", "cy", "watcher"];
    for way in [Way::Lobby, Way::Lan] {
        for mut world in playing(way, WATCHED) {
            for _ in 0..2 {
                let mut longest = 0;
                for name in WATCHED {
                    longest = longest.max(world.view(name).game.confirmed.len());
                    world.rematch(name);
                    world.run_millis(1500);
                }
                for view in ALL.iter().map(|name| world.view(name)) {
                    let frames = &view.game.confirmed;
                    assert!(frames.contains_key(&1) && frames.len() < 200 && longest > 300);
                    assert!(!view.has_joined_late && view.drops == 0);
                }
                world.assert_playing(WATCHED);
            }
        }
    }
}

#[test]
fn the_players_of_a_hosted_room_play_on_together_when_the_host_dies() {
    const HOSTED: &[&str] = &["ann", "bob", "cy", "host"];
    for way in [Way::Lobby, Way::Lan] {
        for mut world in playing(way, HOSTED) {
            // Long enough for paths that were never used to be forgotten, if they could be.
            world.run(12);
            if way == Way::Lobby {
                world.sim.partition("ann", "bob");
            }
            world.sim.crash("host");
            world.run(9);
            world.assert_playing(ALL);
            assert!(matches!(world.path("ann", "cy"), Path::Direct(_)));
            assert_eq!(world.path("ann", "bob") == Path::Relayed, way == Way::Lobby);
        }
    }
}
