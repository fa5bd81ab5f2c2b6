//! The arena's page, played in Chromium. `just web` builds it and runs these.

use lagstorm_games::arena::Controls;
use lagstorm_rollback::replay::Replay;
use serde_json::{Value, json};

use super::chromium::{Chromium, Tab};
use crate::processes::Process;
use crate::sandbox::*;

/// A circle walks 3 pixels in each of 60 ticks a second, and 20 snapshots tell of them.
const PIXELS_PER_SNAPSHOT: f64 = 9.0;

fn serve<'a>(sandbox: &'a Sandbox, flags: &str) -> (Process<'a>, String) {
    let page = repository().join("target/page");
    let args = format!("serve --listen 0 --timeout 60s --page {page:?} {flags}");
    let mut server = Process::start(sandbox, &args);
    let address = server.word_after("Two tabs play each other:  ");
    (server, address)
}

impl Chromium {
    fn until(&mut self, condition: &str) {
        self.evaluate(&format!("until(() => {condition})"));
    }

    fn probe(&mut self, address: &str) -> Tab {
        let tab = self.add_tab();
        let probe = json!({"source": include_str!("../../../../web/tests/probe.js")});
        self.call("Page.addScriptToEvaluateOnNewDocument", probe);
        self.visit(address);
        tab
    }

    fn join(&mut self, address: &str) -> Tab {
        let tab = self.probe(address);
        self.until("drawn.at(-1)?.own");
        tab
    }

    fn key(&mut self, event: &str, code: &str) {
        self.call("Input.dispatchKeyEvent", json!({"type": event, "code": code}));
    }

    /// From rest, the first walks 150 pixels towards the middle, with the first key if that is to the
    /// right. Gives the steps in each frame from the press, and those that the second saw.
    fn walk(&mut self, [walker, watcher]: &[Tab; 2], keys: [&str; 2]) -> [Vec<f64>; 2] {
        let start = self.on(walker).evaluate("drawn.at(-1).own[0]").as_f64().unwrap();
        self.until("drawn.length > 60");
        let (key, way) = if start < 240.0 { (keys[0], 1.0) } else { (keys[1], -1.0) };
        let watched_from = self.on(watcher).evaluate("drawn.length - 1");
        self.on(walker).key("keyDown", key);
        self.on(watcher).until(&format!("Math.abs(drawn.at(-1).others[0][0] - {start}) > 150"));
        let seen =
            self.evaluate(&format!("drawn.slice({watched_from}).map(it => it.others[0][0])"));
        let own = self.on(walker).evaluate("drawn.slice(pressedAfter).map(it => it.own[0])");
        self.key("keyUp", key);
        let rest = "drawn.at(-1).at - drawn.findLast(it => it.own[0] != drawn.at(-1).own[0]).at";
        self.until(&format!("{rest} > 1000"));
        [own, seen].map(|places| {
            let places: Vec<f64> = serde_json::from_value(places).unwrap();
            places.windows(2).map(|pair| (pair[1] - pair[0]) * way).collect()
        })
    }
}

/// Of the steps between the first move and the last, the share that end between two snapshots.
fn share_between_snapshots(steps: &[f64]) -> f64 {
    let moving: Vec<f64> = steps.iter().copied().skip_while(|&step| step == 0.0).collect();
    let is_whole = |step: &&f64| **step % (PIXELS_PER_SNAPSHOT / 3.0) == 0.0;
    1.0 - moving.iter().filter(is_whole).count() as f64 / moving.len() as f64
}

#[test]
#[ignore = "it needs Chromium and the page; `just web` runs it"]
fn page_at_300_ms_ones_own_circle_moves_on_the_next_frame_and_glides_in_the_other_tab() {
    let (sandbox, mut browser) = (Sandbox::with(&[]), Chromium::start());
    let (mut server, address) = serve(&sandbox, "--seats 2");
    let tabs = [(); 2].map(|()| browser.join(&format!("{address}?room=two&ping=300")));
    for tab in &tabs {
        browser.on(tab).until("drawn.at(-1).others.length == 1");
        browser.until("parseInt(text('ping-gauge')) >= 300 && text('pending-gauge') >= 18");
        browser.until("parseInt(text('buffer-gauge')) > 0 && parseFloat(text('bytes-gauge')) > 0");
    }

    let [own, seen] = browser.walk(&tabs, ["ArrowRight", "ArrowLeft"]);
    assert!(own[0] > 0.0, "{own:?}");
    assert!(share_between_snapshots(&seen) > 0.6, "{seen:?}");

    // The same measures must show the techniques' absence.
    browser.on(&tabs[0]).evaluate("document.getElementById('prediction').click()");
    browser.on(&tabs[1]).evaluate("document.getElementById('interpolation').click()");
    browser.on(&tabs[0]).evaluate("drawn.splice(0, drawn.length - 1), null");
    let [own, seen] = browser.walk(&tabs, ["KeyD", "KeyA"]);
    assert!(own[..2] == [0.0; 2], "{own:?}");
    assert!(share_between_snapshots(&seen) < 0.4, "{seen:?}");

    browser.probe(&format!("{address}?room=two"));
    browser.until("text('notice-text') == 'The room is full.'");
    server.press_ctrl_c();
    assert_eq!(server.pass()["dropped"], 0);
    browser.on(&tabs[0]).until("text('notice-text') == 'The server has stopped.'");
    assert_eq!(browser.complaints(), [&Value::Null; 0]);
}

/// Records 8 s of walking and shooting against the bots. Gives the share of those frames with no shot.
fn record_a_visit() -> (Sandbox, f64) {
    let (sandbox, mut browser) = (Sandbox::with(&[]), Chromium::start());
    let (mut server, address) = serve(&sandbox, "--seats 3 --record");
    browser.join(&format!("{address}?room=practice&preset=lte"));
    browser.until("drawn.at(-1).others.length == 2");
    for width in [400, 1280] {
        browser.set_screen(width, "dark");
        let fits = "document.documentElement.scrollWidth <= document.documentElement.clientWidth";
        assert_eq!(browser.evaluate(fits), true, "it is wider than {width}");
    }
    // In one frame, so that every input from the first press on is the same.
    browser.evaluate(
        "['KeyW', 'Space'].map(code => document.body.dispatchEvent(
            new KeyboardEvent('keydown', {code, bubbles: true})))",
    );
    browser.until(
        "drawn.at(-1).others.length == 2 && drawn.at(-1).at - drawn[pressedAfter].at > 8000",
    );
    server.press_ctrl_c();
    let file = format!("reports/{}", server.pass()["replays"][0].as_str().unwrap());
    drop(server);
    assert_eq!(sandbox.lagstorm(&format!("replay {file}")).status, 0);

    let replay = Replay::read(sandbox.read(&file).as_bytes()).unwrap();
    let inputs = replay.frames().map(|frame| *frame.inputs::<Controls>().unwrap()[0].value());
    let played: Vec<_> = inputs.skip_while(|it| *it == Controls::default()).collect();
    let shotless = played.iter().filter(|it| it.shot.is_none()).count();
    (sandbox, shotless as f64 / played.len() as f64)
}

#[test]
#[ignore = "it needs Chromium and the page; `just web` runs it"]
fn page_a_match_against_the_bots_is_recorded_and_a_bot_is_cloned_from_it() {
    // When a busy machine stalls the page, its inputs are stood in for, and a stand-in has no shot.
    // Such a visit is not the steady play that the clone is scored on, so it is made again.
    let visits = std::iter::repeat_with(record_a_visit).take(10);
    let (sandbox, _) = visits
        .inspect(|(_, shotless)| eprintln!("{:.1}% of the frames had no shot", shotless * 100.0))
        .find(|(_, shotless)| *shotless < 0.015)
        .expect("no visit was recorded as it was played");
    let trained = sandbox.lagstorm("train reports --json").json();
    // The keys never changed, so this shows only that they, and not the bots', are what it learnt.
    for guess in ["model", "baseline"] {
        assert!(trained[guess]["action"].as_f64().unwrap() > 0.9, "{trained}");
    }
    // Every shot went straight up. With no shot there would be no figure.
    assert_eq!(trained["baseline"]["aim_error_degrees"], 0.0, "{trained}");
}

#[test]
#[ignore = "it needs Chromium and the page; `just web` runs it"]
fn page_replays_that_were_recorded_natively_give_the_same_checksums_in_webassembly() {
    let sandbox = Sandbox::with(&[
        ("arena.yaml", "{mode: authority, peers: 6, inputs: heuristic, duration: 20s}"),
        ("brawler.yaml", "{peers: 4, duration: 20s, session: {checksum: sha256}}"),
    ]);
    let (_server, address) = serve(&sandbox, "");
    let mut browser = Chromium::start();
    browser.join(&address);
    let mut verify = |replay: &str| {
        let bytes = format!("new TextEncoder().encode({})", json!(replay));
        browser.evaluate(&format!(
            "import('./client.js').then(it => JSON.parse(it.verify_replay({bytes})))"
        ))
    };
    let mut replay_of = |scenario: &str| {
        let report = sandbox.lagstorm(&format!("run {scenario} --keep all --json")).json();
        format!("reports/{}", report["runs"][0]["files"]["replay"].as_str().unwrap())
    };
    for replay in ["arena.yaml", "brawler.yaml"].map(&mut replay_of) {
        let native = sandbox.lagstorm(&format!("replay {replay} --json")).json();
        let verdict = verify(&sandbox.read(&replay));
        assert_eq!(
            (&verdict["passed"], &verdict["matched_frames"]),
            (&json!(true), &native["matched_frames"])
        );
        assert!(verdict["matched_frames"].as_u64().unwrap() > 1100, "{verdict}");
    }
    // The module has no such bug, so it must disagree.
    let buggy = "{duration: 20s, game_options: {bug: local-clock}, expect: {desync: true}}";
    sandbox.write("buggy.yaml", buggy.as_bytes());
    assert_eq!(verify(&sandbox.read(&replay_of("buggy.yaml")))["passed"], false);
}
