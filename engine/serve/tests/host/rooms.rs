//! Seats, rooms and their ends.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use lagstorm_core::Value;
use lagstorm_games::arena::Arena;
use lagstorm_replay::{Ending, Replay};
use lagstorm_serve::{Host, Settings};

use crate::rig::*;

#[test]
fn a_websocket_and_a_udp_client_play_in_one_room_and_another_room_is_apart() {
    let (door, running) = serve(|settings| settings.seats = 2);
    let players = [
        Client::over_websocket(door.seat("Ours")).play_on(),
        Client::over_udp(door.ticket("ours")).play_on(),
    ];
    let apart = Client::over_websocket(door.seat("theirs")).play_on();
    for (walker, stick) in players.iter().zip([[-127; 2], [127; 2]]) {
        walker.with(|it| it.controls.stick = stick);
    }
    for (watcher, corner) in players.iter().zip([3500..3841, 0..340]) {
        watcher.until(|client, now| {
            let is_cornered = |place: [i32; 2]| place.iter().all(|it| corner.contains(it));
            client.scene(now).entities().any(|(_, other)| is_cornered(other.position))
        });
    }
    apart.with(|it| assert_eq!(it.session.client().scene(it.now).entities().count(), 0));
    assert_eq!(
        door.ask("GET /health", ""),
        r#"200 {"status":"ok","rooms":2,"clients":3,"seats":2,"tick_rate":60}"#
    );

    let totals = running.stop();
    assert_eq!([totals.rooms, totals.clients, totals.joins, totals.dropped], [0, 0, 3, 0]);
    for player in &players {
        until(|| player.with(|it| it.session.ending() == Some("the server has stopped")));
    }
}

#[test]
fn each_limit_turns_a_client_away_with_its_reason_until_a_place_is_free() {
    let (door, running) = serve(|it| (it.seats, it.rooms, it.clients) = (2, 2, 4));
    let refusal = |room| farewell(&mut door.socket(room));
    let mut seated = vec![door.seat("a"), door.seat("a"), door.seat("b")];
    assert_eq!(refusal("a"), "1013 the room is full");
    assert_eq!(door.ask("POST /rooms/a/tickets", ""), "503 the room is full");
    assert_eq!(refusal("c"), "1013 the server has as many rooms as it allows");
    seated.push(door.seat("b"));
    assert_eq!(refusal("c"), "1013 the server has as many clients as it allows");
    for code in ["a.b", "%2e%2e", "", &"x".repeat(33)] {
        assert_eq!(refusal(code), "1008 a room's code is 1 to 32 letters, digits or hyphens");
    }
    let (first, _) = seated.remove(0);
    until(|| door.metric("clients") == 3);
    let (next, mut socket) = door.seat("a");
    assert!(next.player == first.player && next.secret != first.secret);
    assert_eq!(running.stop().refused, 8);
    assert_eq!(farewell(&mut socket), "1001 the server has stopped");
}

#[test]
fn a_ticket_is_refused_when_no_udp_port_is_free() {
    let taken = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let (door, _running) = serve(|settings| settings.udp_ports = port..=port);
    for room in ["a", "practice"] {
        let answer = door.ask(&format!("POST /rooms/{room}/tickets"), "");
        assert_eq!(answer, "503 the server has no UDP port or file to spare");
    }
}

#[test]
fn bots_join_a_practice_room_and_fight_and_go_with_its_last_visitor() {
    let (door, _running) = serve(|settings| settings.seats = 3);
    let (welcome, socket) = door.seat("practice-7");
    assert_eq!(welcome.bots, ["heuristic", "cloned"]);
    let (player, mut armed) =
        (Client::over_websocket((welcome, socket)).play_on(), BTreeSet::new());
    until(|| {
        player.with(|it| {
            let scene = it.session.client().scene(it.now);
            let attacking = scene.entities().filter(|(_, it)| it.reloading > 0 || it.is_charging);
            armed.extend(attacking.map(|(_, it)| it.player));
        });
        armed.len() == 2
    });
    until(|| door.metric("rewinds_total") > 0);
    assert_eq!([door.metric("clients"), door.metric("joins_total")], [1, 1]);
    drop(player);
    until(|| [door.metric("rooms"), door.metric("tasks")] == [0, 2]);
}

#[test]
fn a_room_in_which_someone_played_leaves_a_replay_that_verifies() {
    let (replays, mut parts) = tokio::sync::mpsc::channel(1024);
    let (door, running) = serve(|settings| settings.replays = Some(replays));
    let _idle = door.seat("idle");
    let player = Client::over_udp(door.ticket("played")).play_on();
    player.with(|it| it.controls.stick = [90, -40]);
    player.until(|client, _| client.confirmed_frame().get() > 130);
    running.stop();

    let parts: Vec<_> = std::iter::from_fn(|| parts.blocking_recv()).collect();
    assert!(parts.len() > 1 && parts.iter().all(|part| part.room == "played"));
    assert_eq!(parts.iter().position(|part| part.is_last), Some(parts.len() - 1));
    let replay =
        Replay::read(&parts.into_iter().flat_map(|it| it.bytes).collect::<Vec<_>>()).unwrap();
    let Value::Integer(seed) = replay.header().setup["seed"] else { panic!("it has no seed") };
    let verified = replay.verify(&mut Arena::new(4, seed as u64)).unwrap();
    assert!(verified.passed && verified.matched_frames > 130, "{verified:?}");
    assert_eq!(*replay.ending(), Ending::Finished);
}

/// The server runs on this thread alone, whose allocations are counted.
#[test]
fn a_second_round_of_clients_leaves_no_task_and_no_memory_behind() {
    let runtime = runtime();
    let host = bind(&runtime, |settings| settings.seats = 2);
    let door = Door(host.local_addr());
    runtime.spawn(host.run(std::future::pending()));
    let round = || {
        let clients = std::thread::spawn(move || {
            let rooms = ["a", "a", "b", "practice"];
            let players = rooms.map(|room| Client::over_websocket(door.seat(room)).play_on());
            Client::over_udp(door.ticket("c")).joined().leave();
            players.iter().for_each(Player::goes_on);
            drop(players);
            until(|| [door.metric("rooms"), door.metric("clients")] == [0, 0]);
        });
        let deadline = Instant::now() + PATIENCE;
        runtime.block_on(async {
            // The listener and the directory stay.
            while !clients.is_finished() || runtime.metrics().num_alive_tasks() > 2 {
                assert!(Instant::now() < deadline, "a task is left");
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        });
        clients.join().unwrap();
    };
    round();
    let second = allocation_counter::measure(round);
    assert!(second.bytes_max > 100_000 && second.bytes_current < 4000, "{second:?}");
}

#[test]
fn settings_beyond_the_engine_and_a_taken_port_are_refused() {
    let ((door, _running), runtime) = (serve(|_| {}), runtime());
    let (_within, mut settings) = (runtime.enter(), Settings::default());
    let taken = Host::bind(door.0, settings.clone()).err().unwrap().to_string();
    assert!(taken.starts_with(&format!("cannot listen on {}: ", door.0)), "{taken}");
    settings.tick_rate = 0;
    assert!(Host::bind(door.0, settings).err().unwrap().to_string().contains("tick"));
}
