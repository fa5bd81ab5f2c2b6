//! Games that panic, crash or hang, of themselves or because the harness has damaged their state.

use lagstorm_chaos::SimpleGame;
use lagstorm_core::{PlainGame, Step};
use serde::{Deserialize, Serialize};

use crate::rig::*;

const CORRUPTED: &str = "{duration: 6s, inputs: mash, network: {ping: 100ms}, \
    events: [{at: 2s, corrupt_state: p2}], expect: {desync: true}}";

#[test]
fn a_panic_shows_the_inputs_of_its_frame() {
    let game = sketch::<u32>(|score, frame, _| *score += 1 / u32::from(frame != 3));
    let script =
        "{duration: 2s, inputs: {script: [{press: 7, for: 1s}]}, session: {max_prediction: 0}}";
    let message = &run(&game, script).violations[0].message;
    assert!(message.ends_with("). The inputs of frame 3 were 7, 7"), "{message}");
    let message = game.sync_test(&sync_test(&game)).unwrap_err();
    assert!(message.contains("). The inputs of frame 3 were "), "{message}");
}

/// Its index is used only after a rollback, which no trial of a change has.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Indexed<const HAS_A_BUG: bool> {
    index: usize,
    total: u32,
}

impl<const HAS_A_BUG: bool> PlainGame for Indexed<HAS_A_BUG> {
    type Input = u8;

    fn advance(&mut self, step: &Step<'_, u8>) {
        assert!(!HAS_A_BUG || step.frame().get() != 200 || !step.is_resimulation(), "a real bug");
        let index = if step.is_resimulation() { self.index } else { 0 };
        self.total += u32::from([*step.inputs()[0].value()][index]);
    }
}

#[test]
fn a_panic_on_a_damaged_state_is_not_the_games_but_its_own_panic_is() {
    let sound = run(&catalog(SimpleGame::new("sound", |_| Indexed::<false>::default())), CORRUPTED);
    assert_eq!(sound.violations, []);
    assert_eq!(sound.desyncs[0].fields, ["/total"]);

    let buggy = run(&catalog(SimpleGame::new("buggy", |_| Indexed::<true>::default())), CORRUPTED);
    let [only] = &buggy.violations[..] else { panic!("{:?}", buggy.violations) };
    assert!(only.kind == "panic" && only.message.contains("a real bug"), "{only:?}");
}

#[test]
fn a_panic_in_serde_on_a_damaged_state_is_not_the_games_either() {
    /// A changed flag adds to the sum, so only a later state cannot be read.
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Checked(#[serde(deserialize_with = "small")] (u8, u32));

    fn small<'de, D: serde::Deserializer<'de>>(field: D) -> Result<(u8, u32), D::Error> {
        let read = <(u8, u32)>::deserialize(field)?;
        assert!(read.1 < 50, "no play gives this");
        Ok(read)
    }
    let game = sketch::<(Checked, u64)>(|(Checked((flag, sum)), frames), _, _| {
        (*sum, *frames) = (*sum + u32::from(*flag), *frames + 1);
    });
    let yaml = "{duration: 17s, peers: [p1, p2, {open: true, start: 15s}], \
        events: [{at: 2s, corrupt_state: p1}, {at: 2s, corrupt_state: p2}], expect: {desync: allowed}}";
    assert_eq!(run(&game, yaml).violations, []);
}

#[cfg(unix)]
mod in_workers {
    use std::process::Command;

    use serde_json::Value;

    /// Gives the exit status and the report. The folder is gone by then.
    fn fuse(args: &str, yaml: &str) -> (Option<i32>, Value) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("match.yaml"), yaml).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_fuse"));
        let output =
            command.args(args.split(' ')).arg("--json").current_dir(&folder).output().unwrap();
        (output.status.code(), serde_json::from_slice(&output.stdout).unwrap_or_default())
    }

    #[test]
    fn each_way_of_dying_fails_just_its_own_runs_with_their_frame_and_replay() {
        let yaml = "{duration: 3s, matrix: {peers: [2, 3], game_options.fault: [FAULT]}}";
        for (fault, flags, words) in [
            ("abort", "", "crashed: SIGABRT in `advance`."),
            ("orphan", "", "crashed: SIGABRT in `advance`."),
            ("exit", "", "crashed: exit status 0 in `advance`."),
            ("overflow", "", "crashed: a stack overflow in `advance`."),
            ("allocation", "", "crashed: a failed allocation in `advance`."),
            (
                "leak",
                " --game-memory 100 --game-timeout 1m",
                "crashed: over 100 MiB of memory in `advance`.",
            ),
            ("loop", " --game-timeout 0.5s", "hung: `advance` did not return in 500ms."),
        ] {
            if fault == "leak" && !cfg!(target_os = "linux") {
                continue;
            }
            let (status, report) =
                fuse(&format!("run match.yaml{flags}"), &yaml.replace("FAULT", fault));
            let (two, three) = (&report["runs"][0], &report["runs"][1]);
            assert_eq!((status, &two["passed"]), (Some(1), &true.into()), "{report}");
            let message = three["violations"][0]["message"].as_str().unwrap();
            assert!(
                message.contains(&format!("at frame 100 {words} The inputs of frame 100")),
                "{message}"
            );
            assert!(three["peers"][0]["confirmed_frame"].as_u64() > Some(80), "{three}");
            assert!(three["files"]["replay"].is_string(), "{three}");
        }
    }

    #[test]
    fn a_hunt_outlives_an_abort_and_shrinks_it() {
        let (status, report) = fuse("hunt --seed 1 --seeds 8 --game-option fault=abort", "");
        let [failure] = &report["failures"].as_array().unwrap()[..] else { panic!("{report}") };
        assert_eq!((status, &failure["kind"]), (Some(1), &"crash".into()), "{report}");
        assert!(failure["runs"].as_u64() < Some(8) && failure["size"]["events"] == 0, "{failure}");
        assert_eq!(
            fuse("hunt --seed 1 --seeds 8 --game-option fault=abort --in-process", "").0,
            None
        );
    }

    #[test]
    fn a_hunt_finds_a_flaw_that_none_of_its_runs_is_long_enough_for() {
        let (status, report) = fuse("hunt --seeds 2 --game-option fault=skip", "");
        let [failure] = &report["failures"].as_array().unwrap()[..] else { panic!("{report}") };
        assert_eq!((status, &failure["kind"]), (Some(1), &"unsound-state".into()), "{report}");
        assert!(failure["dump"].as_str().unwrap().ends_with("-3001-examination.json"), "{failure}");
    }

    #[test]
    fn a_crash_on_a_damaged_state_is_not_the_games() {
        // The first number cannot be read once it is changed, and p1's change makes the second odd.
        let yaml = "{duration: 4s, inputs: mash, network: {ping: 100ms}, game_options: {fault: FAULT}, \
            events: [{at: 2s, corrupt_state: p1}], expect: {desync: allowed}}";
        for (fault, desyncs) in [("none", 1), ("fragile", 0)] {
            let (status, report) = fuse("run match.yaml --keep all", &yaml.replace("FAULT", fault));
            assert_eq!(status, Some(0), "{report}");
            assert_eq!(report["runs"][0]["desyncs"].as_array().unwrap().len(), desyncs);
        }
    }

    #[test]
    fn a_run_in_a_worker_is_the_run_in_this_process() {
        let yaml = "{duration: 3s, seeds: 3, network: {ping: 90ms, loss: 0.001%}, expect: {max_rollback: 0}}";
        let (isolated, here) =
            (fuse("run match.yaml", yaml), fuse("run match.yaml --in-process", yaml));
        assert!(isolated.1["runs"][2]["warnings"][0].as_str().unwrap().starts_with("match.yaml:1"));
        assert_eq!(isolated, here);
    }
}
