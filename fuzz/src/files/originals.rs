//! Genuine files, made by this build so that they are always of the present format.

use lagstorm_chaos::Report;
use lagstorm_scenario::Scenario;

use crate::game;
use crate::stage::{Action, Beat, Faithful, Setup, Stage};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Replay,
    Dump,
    Report,
    State,
}

pub(super) fn make() -> Vec<(Kind, Vec<u8>)> {
    let mut files = Vec::new();
    let plain = Setup { records: true, resyncs: true, ..Setup::default() };
    let sparse = Setup { save_interval: 2, uses_sha256: true, ..plain.clone() };
    // The longer match has a keyframe after its fault, and a dump that starts from a state.
    for (setup, rounds_before) in [(plain, 6), (sparse, 134)] {
        let mut stage = Stage::new(setup);
        stage.play(rounds_before, &mut Faithful);
        let story = [(Action::Wait, 6), (Action::Corrupt(1), 23), (Action::Wait, 23)];
        for (action, rounds) in story {
            stage.perform(Beat { action, rounds }, &mut Faithful);
        }
        for mut process in stage.processes.into_iter().flatten() {
            process.replay.extend_from_slice(process.session.finish_replay().unwrap());
            files.push((Kind::Replay, process.replay));
            files.push((Kind::Dump, process.dumps[0].to_json().into_bytes()));
        }
    }
    let catalog = game::catalog();
    let yaml = b"{duration: 1s, network: {ping: 50ms, loss: 5%}, session: {on_desync: resync},
events: [{at: 200ms, corrupt_state: p2}, {at: 900ms, leave: p2}]}";
    let scenario = Scenario::parse("fuzz.yaml".as_ref(), yaml, catalog.games()).unwrap();
    let report = Report::new((0..2).map(|seed| catalog.run(&scenario, seed).report).collect());
    files.push((Kind::Report, serde_json::to_vec_pretty(&report).unwrap()));
    let state = r#"{"game": "tally", "build": "", "recorded_by": "p1", "frame": 3,
"is_as_recorded": true, "state": {"mix": 7, "marks": [0.5, null, "a"]}}"#;
    files.push((Kind::State, state.into()));
    files
}
