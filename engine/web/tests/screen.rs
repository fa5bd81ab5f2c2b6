//! What the page is given to draw, against a real server in simulated time.

#![allow(clippy::unwrap_used)]

use std::time::Duration;

use lagstorm_authority::{Key, PlayerId, Server, Ticket, Time};
use lagstorm_games::arena::{Arena, Verdict};
use lagstorm_web::{Hit, Screen, presets, rules};
use serde_json::{Value, json};

const FRAME_MS: u64 = 16;

/// Two players, each at 300 ms ping, who have come to rest.
struct Room {
    millis: u64,
    server: Server<Arena, usize>,
    arena: Arena,
    screens: [Screen; 2],
}

fn welcome(player: u16, tick_rate: u32) -> String {
    let secret = format!("secret {player}");
    json!({"room": "a", "player": player, "secret": secret, "seats": 2, "tick_rate": tick_rate, "bots": []})
        .to_string()
}

fn place(disc: &Value) -> [f64; 2] {
    serde_json::from_value(disc["at"].clone()).unwrap()
}

impl Room {
    fn new() -> Self {
        let mut server = Server::new(rules(2, 60), 2, 1).unwrap();
        let screens = [0, 1].map(|player| {
            let key = Key::from_secret(format!("secret {player}"));
            server.admit(PlayerId::new(player), Ticket::new(key)).unwrap();
            let mut screen = Screen::new(&welcome(player, 60), &[player as u8; 16]).unwrap();
            screen.set_network("", 300.0, 0.0, 0.0);
            screen
        });
        let mut room = Self { millis: 0, server, arena: Arena::new(2, 0), screens };
        room.frames(200);
        room
    }

    fn pass_a_millisecond(&mut self) {
        self.millis += 1;
        let now = Time::ZERO + Duration::from_millis(self.millis);
        for (seat, screen) in self.screens.iter_mut().enumerate() {
            screen.update(self.millis as f64);
            while let Some(datagram) = screen.poll_transmit(self.millis as f64) {
                self.server.handle_datagram(now, &seat, &datagram);
            }
        }
        if self.server.next_tick() <= now {
            self.server.tick(now, &mut self.arena);
            if let Verdict::Hit(victim) = self.server.inputs()[0].value().verdict {
                let hit = Hit { shooter: 0, victim }.to_bytes();
                self.server.send_message(PlayerId::new(0), &hit).unwrap();
            }
        }
        while let Some((&seat, datagram)) = self.server.poll_transmit(now) {
            self.screens[seat].receive(self.millis as f64, datagram);
        }
    }

    /// Each frame's picture on both screens.
    fn frames(&mut self, count: usize) -> Vec<[Value; 2]> {
        let frame = |_| {
            (0..FRAME_MS).for_each(|_| self.pass_a_millisecond());
            let now = self.millis as f64;
            self.screens.each_mut().map(|it| serde_json::from_str(&it.picture(now)).unwrap())
        };
        (0..count).map(frame).collect()
    }

    /// The first player walks towards the middle. Gives each frame's step on their screen, and the other's.
    fn walk(&mut self) -> [Vec<f64>; 2] {
        let mut frames = self.frames(1);
        let way = if place(&frames[0][0]["own"])[0] < 240.0 { 1 } else { -1 };
        self.screens[0].hold(way, 0, false, &[]);
        frames.extend(self.frames(60));
        [(0, "/own"), (1, "/others/0")].map(|(screen, disc)| {
            let across = |frame: &[Value; 2]| place(frame[screen].pointer(disc).unwrap())[0];
            frames.windows(2).map(|it| (across(&it[1]) - across(&it[0])) * f64::from(way)).collect()
        })
    }
}

fn first_moving(steps: &[f64]) -> usize {
    steps.iter().position(|&step| step != 0.0).unwrap()
}

#[test]
fn ones_own_circle_moves_at_once_and_the_other_screen_sees_it_glide() {
    let mut room = Room::new();
    let [own, seen] = room.walk();
    assert!(own.iter().all(|&step| step > 0.0 && step < 3.5), "{own:?}");
    let gliding = &seen[first_moving(&seen) + 8..];
    assert!(gliding.len() > 15 && gliding.iter().all(|step| (2.0..4.0).contains(step)), "{seen:?}");

    let [picture, _] = &room.frames(1)[0];
    let ghost = picture["ghosts"].as_array().unwrap().iter().find(|it| it["player"] == 0).unwrap();
    assert!((50.0..80.0).contains(&(place(&picture["own"])[0] - place(ghost)[0]).abs()));
    let gauge = |name: &str| picture["gauges"][name].as_f64().unwrap();
    assert!((295.0..320.0).contains(&gauge("pingMs")), "{picture}");
    assert!((18.0..28.0).contains(&gauge("pendingInputs")), "{picture}");
    assert!(gauge("bufferedSnapshots") > 0.0 && gauge("bytesUp").min(gauge("bytesDown")) > 1000.0);
}

#[test]
fn each_switch_takes_its_technique_away() {
    let without = |technique| {
        let (mut room, [a, b, c]) = (Room::new(), [0, 1, 2].map(|it| it != technique));
        room.screens.iter_mut().for_each(|screen| screen.set_techniques(a, b, c, true));
        room.walk()
    };
    let ([late, _], [pulled, _], [_, jumping]) = (without(0), without(1), without(2));
    assert!(first_moving(&late) as u64 * FRAME_MS >= 300, "{late:?}");
    assert!(pulled[0] > 0.0 && pulled.iter().any(|&step| step < 0.0), "{pulled:?}");
    assert!(jumping[45..].contains(&0.0) && jumping[45..].contains(&9.0), "{jumping:?}");
}

#[test]
fn a_hit_on_a_moving_player_counts_only_with_lag_compensation() {
    for is_compensated in [true, false] {
        let mut room = Room::new();
        room.screens[0].set_techniques(true, true, true, is_compensated);
        // Both go into a corner, and the target walks out along one wall and then away from it.
        for (stick, frames) in [([-1, -1], 250), ([1, 0], 70), ([0, 1], 45)] {
            room.screens[0].hold(-1, -1, false, &[]);
            room.screens[1].hold(stick[0], stick[1], false, &[]);
            room.frames(frames);
        }
        let target = place(&room.frames(1)[0][0]["others"][0]);
        // A click that is over before the next tick still counts.
        room.screens[0].hold(0, 0, false, &target);
        room.screens[0].hold(0, 0, false, &[]);
        let frames = room.frames(40);
        let all = |key: &str| -> Vec<&Value> {
            frames.iter().flat_map(|frame| frame[0][key].as_array().unwrap()).collect()
        };
        assert!(all("shots").len() == 1 && all("shots")[0]["victim"] == 1, "{:?}", all("shots"));
        let counted = is_compensated.then(|| json!({"shooter": 0, "victim": 1}));
        assert_eq!(all("hits"), Vec::from_iter(&counted));
    }
}

#[test]
fn a_preset_sets_the_network_and_nonsense_from_a_slider_is_harmless() {
    let presets: Vec<Value> = serde_json::from_str(&presets()).unwrap();
    let ping =
        presets.iter().find(|it| it["name"] == "satellite").unwrap()["ping"].as_f64().unwrap();
    let mut room = Room::new();
    room.screens[0].set_network("satellite", ping, 0.0, 0.0);
    room.screens[1].set_network("?", f64::NAN, -1.0, f64::NAN);
    let last = room.frames(400).pop().unwrap();
    let [far, near] = last.map(|picture| picture["gauges"]["pingMs"].as_f64().unwrap());
    assert!(ping > 500.0 && (far - ping).abs() < 30.0 && near < 20.0, "{far}, {near}");
}

#[test]
fn the_picture_says_why_a_match_is_over() {
    let ending = |cause: fn(&mut Room)| {
        let mut room = Room::new();
        cause(&mut room);
        room.frames(700).pop().unwrap()[0]["ending"].as_str().unwrap().to_owned()
    };
    assert_eq!(ending(|room| room.server.shut_down()), "the server has stopped");
    assert_eq!(ending(|it| it.server.expel(PlayerId::new(0))), "the server dropped this client");
    assert_eq!(
        ending(|it| it.screens[0].set_network("", 0.0, 0.0, 100.0)),
        "the connection timed out"
    );
    let other = ending(|room| room.screens[0] = Screen::new(&welcome(0, 30), &[9; 16]).unwrap());
    assert!(other.starts_with("the server is of another build: "), "{other}");
}

#[test]
fn a_bad_welcome_is_refused() {
    let refusal = |welcome: &str, entropy: &[u8]| Screen::new(welcome, entropy).err().unwrap();
    assert!(refusal("{}", &[0; 16]).starts_with("the server's welcome is not valid"));
    assert_eq!(refusal(&welcome(2, 60), &[0; 16]), "a room cannot have seat 2 of 2");
    assert!(refusal(&welcome(0, 0), &[0; 16]).contains("tick"));
    assert_eq!(refusal(&welcome(0, 60), &[]), "it takes 16 random bytes");
}
