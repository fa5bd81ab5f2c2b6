//! Authority mode, on a tiny game that can make each of the mistakes that such games do.

use lagstorm_authority::*;
use lagstorm_chaos::{Catalog, GameFactory, GameSetup, Outcome, Presses, RunReport};
use lagstorm_scenario::{GameInfo, InputStyle, Scenario};

use crate::game::violations;

const MISTAKES: [&str; 8] =
    ["step", "entity", "globals", "interest", "range", "map", "prediction", "panic"];

/// Validating it gives one less each time.
const SLIPPERY: u8 = 200;

#[derive(Clone, Copy, Default)]
struct Walker([i32; 2]);

impl Replicated for Walker {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        fields.latest("at", &mut self.0, Coding::position(0..=1_000_000, 1));
    }
}

#[derive(Clone)]
struct Walk {
    distances: Vec<i32>,
    mistake: String,
    /// It differs between the server, its reference and the clients.
    machine: i32,
}

impl Walk {
    fn error(&self, mistake: &str) -> i32 {
        if self.mistake == mistake { self.machine } else { 0 }
    }
}

impl Game for Walk {
    type Input = u8;
    type Snapshot = Vec<i32>;

    fn advance(&mut self, step: &Step<'_, u8>) {
        assert!(self.error("panic") == 0 || step.frame().get() < 40, "the boss has no health bar");
        let error = self.error("step");
        for (distance, input) in self.distances.iter_mut().zip(step.inputs()) {
            *distance += i32::from(*input.value()) + error;
        }
    }

    fn save(&mut self) -> Vec<i32> {
        self.distances.clone()
    }

    fn load(&mut self, snapshot: &Vec<i32>) {
        self.distances.clone_from(snapshot);
    }
}

impl Authoritative for Walk {
    type Entity = Walker;
    type Globals = Walker;

    fn entities(&self, entities: &mut Entities<'_, Walker>) {
        for (&distance, id) in self.distances.iter().zip(0..) {
            entities.add(EntityId::new(id), Walker([distance, self.error("entity")]));
        }
        entities.add(EntityId::new(10_000 + self.error("interest") as u32), Walker([0; 2]));
    }

    fn globals(&self) -> Walker {
        Walker([self.error("globals"), 0])
    }

    fn avatar(&self, player: PlayerId) -> Option<EntityId> {
        Some(EntityId::new(player.index() as u32))
    }

    fn predict(&self, avatar: &mut Walker, _: Frame, speed: &u8) {
        let is_off =
            self.mistake == "prediction" || self.mistake == "map" && self.machine == CLIENTS;
        avatar.0[0] += i32::from(*speed) + 5 * i32::from(is_off);
    }

    fn validate(speed: &mut u8) {
        *speed -= u8::from(*speed > SLIPPERY);
    }
}

/// The first instance of a run is the one that clients predict with.
const CLIENTS: i32 = 1;

#[derive(Default)]
struct WalkFactory(std::sync::atomic::AtomicI32);

impl GameFactory for WalkFactory {
    type Game = Walk;

    fn info(&self) -> GameInfo {
        GameInfo::new("walk").choice("mistake", MISTAKES)
    }

    fn create(&self, setup: &GameSetup) -> Walk {
        let mistake = setup.options.get("mistake").unwrap_or_default().to_owned();
        let machine = CLIENTS + self.0.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let start = if mistake == "range" { 999_900 } else { 0 };
        Walk { distances: vec![start; setup.players], mistake, machine }
    }

    fn player(&self, _: InputStyle, seed: u64) -> Presses<u8> {
        Box::new((0..).map(move |n: u64| 1 + ((n / 4).wrapping_mul(seed | 1) >> 60) as u8))
    }
}

fn run(keys: &str) -> RunReport {
    let catalog = Catalog::default().with_authoritative_game(WalkFactory::default());
    let yaml = format!("{{mode: authority, duration: 10s, {keys}}}");
    let scenario = Scenario::parse("a.yaml".as_ref(), yaml.as_bytes(), catalog.games()).unwrap();
    catalog.run(&scenario, 0).report
}

#[track_caller]
fn passing(keys: &str) -> RunReport {
    let report = run(keys);
    assert_eq!(report.violations, []);
    report
}

#[test]
fn the_report_lists_the_server_and_measures_each_client() {
    let report =
        passing("network: {ping: 200ms}, expect: {repeatable: true, playing: [server, p1, p2]}");
    let [p1, _, server] = &report.peers[..] else { panic!() };
    assert_eq!((&*server.name, server.confirmed_frame, server.client), ("server", 600, None));
    assert!((590..=595).contains(&p1.confirmed_frame), "{}", p1.confirmed_frame);
    assert!(
        report
            .peers
            .iter()
            .all(|it| it.final_frame == 600 && it.final_checksum == server.final_checksum)
    );
    let client = p1.client.unwrap();
    assert_eq!((client.corrected_ticks, client.underrun_ticks, client.late_inputs), (0, 0, 0));
    assert!(
        client.input_latency_ms.min >= Some(100.0) && client.input_latency_ms.max < Some(200.0),
        "{client:?}"
    );
    assert!((50.0..=70.0).contains(&client.max_staleness_ms.unwrap()), "{client:?}");
    assert_eq!(report.links.len(), 4);
}

#[test]
fn each_mistake_of_a_game_is_named() {
    for (mistake, words) in [
        (
            "step",
            "wrong-state: server had frame 1 unlike a plain replay of its inputs: /0 is 2 there and 3",
        ),
        (
            "entity",
            "wrong-snapshot: p1 decoded tick 3 so that in entity 0, at is [0.0, 2.0] there and [0.0, 3.0]",
        ),
        (
            "globals",
            "wrong-snapshot: p1 decoded tick 3 with globals in which at is [2.0, 0.0] there",
        ),
        ("interest", "wrong-snapshot: p1 decoded tick 3 with entity 10002 on one end only"),
        ("interest", "not-converged: p1 drew 2 entities that are not the 2 of its interest"),
        ("range", "out-of-range: server had `at` outside its declared range"),
        ("map", "wrong-correction: p1 was corrected by"),
        ("prediction", "expect.max_corrected: p1 was corrected on 3"),
        ("panic", "panic: server at frame 39 panicked: the boss has no health bar"),
    ] {
        let keys = format!(
            "peers: 1, game_options: {{mistake: {mistake}}}, expect: {{max_corrected: 1%}}"
        );
        let found = violations(&run(&keys));
        assert!(found.iter().any(|it| it.starts_with(words)), "{mistake}: {found:?}");
    }
    let found = violations(&run("inputs: {script: [{press: 255, for: 5s}]}"));
    assert!(found[0].starts_with("wrong-input: server gave p"), "{found:?}");
}

#[test]
fn an_outage_shows_in_the_figures_and_misses_each_limit() {
    let report = run("events: [{at: 3s, for: 2s, cut: {peer: p1}}], \
        expect: {max_corrected: 0, max_underrun: 10%, max_staleness: 1s, max_stall: 5%, disconnected: []}");
    let kinds: Vec<&str> = report.violations.iter().map(|it| &*it.kind).collect();
    assert_eq!(
        kinds,
        ["max_stall", "max_corrected", "max_underrun", "max_staleness"]
            .map(|it| format!("expect.{it}"))
    );
    let [hit, spared] = [0, 1].map(|it| report.peers[it].client.unwrap());
    assert!(
        (2000.0..2100.0).contains(&hit.max_staleness_ms.unwrap()) && hit.late_inputs >= 115,
        "{hit:?}"
    );
    assert_eq!((spared.underrun_ticks, spared.late_inputs), (0, 0));
}

#[test]
fn an_entity_that_is_never_updated_again_is_stale_to_the_end() {
    let report = passing("events: [{at: 7s, cut: {to: p1}}]");
    assert!(report.peers[0].client.unwrap().max_staleness_ms > Some(2900.0));
}

#[test]
fn clients_and_the_server_come_and_go() {
    let report = passing(
        "peers: [p1, p2, p3, {name: p4, start: 4s}], session: {disconnect_timeout: 1s}, \
         events: [{at: 1s, leave: p1}, {at: 1s, crash: p2}, {at: 5s, restart: p2}, {at: 2s, rebind: p3}, \
                  {at: 6s, rebind: server}], \
         expect: {disconnected: [p1, p2], playing: [server, p2, p3, p4], min_frames: 590, \
                  reached: [rejoined, address-followed]}",
    );
    let server = &report.peers[4];
    assert!(matches!(
        server.drops.iter().map(|it| it.last_frame).collect::<Vec<_>>()[..],
        [59..=61, 119..=122]
    ));
    assert_eq!((server.joins.len(), report.peers[1].restarts), (2, 1));

    let report = passing(
        "events: [{at: 1s, leave: server}], expect: {disconnected: [server], reached: [host-lost]}",
    );
    assert_eq!((report.peers[0].outcome, report.peers[0].final_frame), (Outcome::Disconnected, 0));
}

#[test]
fn an_expelled_client_is_kept_out_until_its_seat_is_reopened() {
    let report = passing("events: [{at: 2s, expel: p1}], expect: {disconnected: [p1]}");
    assert_eq!(report.peers[0].outcome, Outcome::Expelled);
    assert!(matches!(report.peers[2].drops[0].last_frame, 119..=121));

    let report = passing(
        "events: [{at: 2s, for: 4s, expel: p1}, {at: 3s, restart: p1}], expect: {playing: [server, p1, p2]}",
    );
    assert!(matches!(report.peers[2].joins[0].first_frame, 360..=400));

    // A server that starts meanwhile gives it no ticket.
    let report = passing(
        "events: [{at: 1s, crash: server}, {at: 2s, expel: p1}, {at: 3s, restart: server}], \
         expect: {playing: [server, p2]}",
    );
    assert_eq!(report.peers[0].outcome, Outcome::Waiting);
}

#[test]
fn a_corrupted_client_is_corrected_and_a_corrupted_server_is_followed() {
    for peer in ["p1", "server"] {
        let report = passing(&format!(
            "peers: 1, network: {{ping: 100ms}}, events: [{{at: 5s, corrupt_state: {peer}}}]"
        ));
        let corrected = report.peers[0].client.unwrap().corrected_ticks;
        let untouched = passing("peers: 1, network: {ping: 100ms}");
        assert_eq!(
            report.peers[1].final_checksum == untouched.peers[1].final_checksum,
            peer == "p1"
        );
        assert!(peer == "server" || corrected == 1, "{corrected}");
    }
}

#[test]
fn assertions_on_the_state_are_judged_on_the_server() {
    passing("expect: {state: [{path: /0, when: end, at_least: 500}]}");
    let found = violations(&run("expect: {state: [{path: /0, at_most: 500}]}"));
    assert!(found[0].contains("in server's frame"), "{found:?}");
}

#[test]
fn clients_call_a_restarted_server_again() {
    let report = passing(
        "session: {disconnect_timeout: 1s}, events: [{at: 2s, crash: server}, {at: 5s, restart: server}], \
         expect: {disconnected: [server], playing: [server, p1, p2], min_frames: 290}",
    );
    assert_eq!((report.peers[0].restarts, report.peers[0].joins.len()), (0, 1));
}

#[test]
fn a_server_that_a_client_only_lost_touch_with_may_be_listed_as_disconnected_or_not() {
    for listed in ["[p1]", "[p1, server]"] {
        passing(&format!(
            "events: [{{at: 1s, cut: {{peer: p1}}}}], expect: {{disconnected: {listed}, playing: [server, p2]}}"
        ));
    }
    assert_eq!(
        run("events: [{at: 1s, crash: server}], expect: {disconnected: []}").violations.len(),
        1
    );
    assert_eq!(run("expect: {disconnected: [server]}").violations.len(), 1);
}

#[test]
fn no_limit_is_met_by_having_no_client_in_play() {
    let found = violations(&run(
        "network: {loss: 100%}, expect: {max_corrected: 0, max_underrun: 0, max_staleness: 1s}",
    ));
    assert!(
        found.len() == 4 && found[1].ends_with("no client had a tick in a match to be judged by")
    );
    let found =
        violations(&run("events: [{at: 1s, cut: {peer: server}}], expect: {min_frames: 500}"));
    assert!(found[0].starts_with("expect.min_frames: p"), "{found:?}");
}
