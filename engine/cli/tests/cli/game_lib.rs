//! `--game-lib`, on games that are built by the C compiler that Rust links with.

use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::*;

const COURIERS: &str = "examples/c/game.c";
const UNRULY: &str = "engine/cli/tests/unruly.c";
const LAGGY: &str = "{duration: 2s, inputs: mash, network: {ping: 200ms}}";

/// A folder with `game.so`, and `laggy.yaml`.
fn built(source: &str, defines: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with(&[("laggy.yaml", LAGGY)]);
    let status = Command::new(std::env::var_os("CC").unwrap_or("cc".into()))
        .args(["-shared", "-fPIC", "-O1", "-I", "engine/ffi/include", source, "-o"])
        .arg(sandbox.path("game.so"))
        .args(defines.iter().map(|define| format!("-D{define}")))
        .current_dir(repository())
        .status();
    assert!(status.unwrap().success());
    sandbox
}

/// The run of `laggy.yaml` with these keys added.
fn run_with(sandbox: &Sandbox, keys: &str, flags: &str) -> Value {
    sandbox.write("s.yaml", format!("extends: laggy.yaml\n{keys}").as_bytes());
    let output = sandbox.lagstorm(&format!("run s.yaml --json --game-lib game.so {flags}"));
    let run = output.json()["runs"][0].clone();
    assert_eq!(output.status, i32::from(run["passed"] != true), "{}", output.stderr);
    run
}

#[test]
fn a_hunt_passes_a_game_that_lives_in_globals() {
    let output = built(COURIERS, &[]).lagstorm("hunt --game-lib game.so --seeds 12 --json");
    assert_eq!((output.status, &output.json()["runs"]), (0, &json!(12)), "{}", output.stdout);
}

#[test]
fn a_hunt_finds_and_shrinks_a_desync_and_a_crash() {
    let sandbox = built(COURIERS, &[]);
    for (bug, kinds, words) in [
        ("desync", &["desync", "wrong-state"][..], "/score is "),
        ("crash", &["crash"], " crashed: SIGSEGV in `advance`"),
    ] {
        let flags =
            format!("--seeds 8 --without corrupt-state --game-option bug={bug} --out {bug}");
        let hunt = sandbox.lagstorm(&format!("hunt --game-lib game.so --json {flags}")).json();
        let [failure] = &hunt["failures"].as_array().unwrap()[..] else { panic!("{hunt:#}") };
        assert!(
            hunt["runs"] == 8 && kinds.contains(&failure["kind"].as_str().unwrap()),
            "{hunt:#}"
        );
        let shrunk = format!("{bug}/{}", failure["scenario"].as_str().unwrap());
        assert!(!sandbox.read(&shrunk).contains("events"), "{}", sandbox.read(&shrunk));
        let again = sandbox.lagstorm(&format!("--game-lib game.so run {shrunk}"));
        assert!(again.status == 1 && again.stdout.contains(words), "{}", again.stdout);
        assert!(again.stdout.contains("lagstorm --game-lib game.so run "), "{}", again.stdout);
    }
}

#[test]
fn an_endless_loop_fails_its_run_and_the_others_go_on() {
    let sandbox = built(COURIERS, &[]);
    sandbox.write("hang.yaml", b"{extends: laggy.yaml, game_options: {bug: hang}}");
    let output = sandbox.lagstorm("run hang.yaml laggy.yaml --json --game-lib game.so --jobs 1");
    let runs = &output.json()["runs"];
    let violation = &runs[0]["violations"][0];
    assert_eq!(
        (output.status, &violation["kind"], &runs[1]["passed"]),
        (1, &"hang".into(), &true.into())
    );
    assert!(
        violation["message"]
            .as_str()
            .unwrap()
            .contains("hung: `advance` did not return in 2s. The inputs of")
    );
    assert!(sandbox.read("reports/junit.xml").contains("did not return"));
}

#[test]
fn its_dumps_and_replays_are_read_by_the_other_commands() {
    let sandbox = built(COURIERS, &[]);
    let run = run_with(&sandbox, "duration: 5s\ngame_options: {bug: desync}", "");
    let dump = format!("reports/{}", run["desyncs"][0]["dump"].as_str().unwrap());
    let field = run["desyncs"][0]["fields"][0].as_str().unwrap();
    assert!(field.ends_with("/score") && sandbox.read("reports/index.html").contains(field));
    let state = sandbox.read(&dump);
    let order = ["\"couriers\":", "\"parcel\":", "\"$bytes\":"].map(|key| state.find(key).unwrap());
    assert!(order.is_sorted());
    let played = sandbox.lagstorm(&format!("replay --as-played {dump} --game-lib game.so"));
    assert!(played.status == 1 && played.stdout.contains("/score"), "{}", played.stdout);

    let sound = run_with(&sandbox, "", "--keep all");
    let replay = format!("reports/{}", sound["files"]["replay"].as_str().unwrap());
    for flags in ["", "--in-process"] {
        let output = sandbox.lagstorm(&format!("replay {replay} --game-lib game.so {flags}"));
        assert_eq!(output.status, 0, "{}", output.stderr);
    }
    let test = |bug| {
        sandbox
            .lagstorm(&format!("synctest --game-lib game.so --frames 300 --game-option bug={bug}"))
    };
    assert_eq!(test("none").status, 0);
    assert!(test("desync").stdout.contains("/couriers/1/score"));
    assert!(test("crash").stderr.starts_with("error: the game crashed at frame "));
}

#[test]
fn the_sample_that_a_c_session_recorded_verifies() {
    let sandbox = built(COURIERS, &[]);
    sandbox.write("replay", include_bytes!("../samples/replay-c-1.jsonl"));
    let output = sandbox.lagstorm("replay replay --json --game-lib game.so");
    assert!(output.status == 0 && output.json()["matched_frames"].as_u64() > Some(250));
}

#[test]
fn each_way_to_fail_is_named() {
    let sandbox = built(UNRULY, &[]);
    for (fault, kind, words) in [
        ("create", "crash", "p1 at frame 0 crashed: SIGABRT in `create`"),
        (
            "exit",
            "crash",
            "at frame 30 crashed: exit status 3 in `advance`, after it wrote: \x1b[2Jgoodbye",
        ),
        ("assert", "crash", "!has(game, \"assert\")"),
        ("unmade", "game-error", "`create` gave false"),
        ("overflow", "crash", "crashed: SIGSEGV in `advance`"),
        ("confirm", "crash", "exit status 30 in `confirm`"),
        ("once", "crash", "crashed, but not when the run was played again: SIGABRT in `"),
        ("stray", "wrong-state", "went wrong, but not when the run was played again"),
        ("huge", "game-error", "failed: `save` asked for over 64 MiB: 1073741824 bytes"),
        ("growing", "game-error", "`save` asked for more room than it had just asked for"),
        ("load", "game-error", "`load` refused a state"),
        ("slip", "wrong-state", "/$bytes/4 is 1 there and 0 in the replay"),
    ] {
        let run = run_with(&sandbox, &format!("game_options: {{fault: {fault}}}"), "");
        let first = &run["violations"][0];
        assert!(
            first["kind"] == kind && first["message"].as_str().unwrap().contains(words),
            "{first}"
        );
    }
    let shown = sandbox.lagstorm("synctest --game-lib game.so --game-option fault=exit").stderr;
    assert!(shown.contains("goodbye") && !shown.contains('\x1b'), "{shown}");
}

#[test]
fn a_crash_that_comes_only_once_is_not_lost_among_excused_faults() {
    let sandbox = built(UNRULY, &[]);
    for keys in [
        "known_failure: {ticket: T-1, fails: [desync]}",
        "events: [{at: 1s, corrupt_state: p1}]\nexpect: {desync: allowed}",
    ] {
        let run = run_with(&sandbox, &format!("game_options: {{fault: once}}\n{keys}"), "");
        assert_eq!(run["violations"][0]["kind"], "crash", "{run}");
        std::fs::remove_file(sandbox.path("has-crashed")).unwrap();
    }
}

#[test]
fn a_desync_that_is_expected_passes() {
    let keys = "game_options: {bug: desync}\nduration: 10s\nexpect: {desync: true}";
    let run = run_with(&built(COURIERS, &[]), keys, "");
    assert!(run["passed"] == true && run["desyncs"][0].is_object(), "{run}");
}

#[test]
fn two_crashes_in_one_function_are_two_bugs() {
    let flags = "--seeds 24 --without corrupt-state --game-option fault=assert";
    let hunt = built(UNRULY, &[]).lagstorm(&format!("hunt --game-lib game.so {flags}")).stdout;
    assert_eq!(hunt.matches("FAIL crash: SIGABRT in `advance` at 0x").count(), 2, "{hunt}");
}

#[test]
fn a_state_that_cannot_be_described_meets_no_expectation() {
    let keys = "expect: {state: [{path: /x, at_most: 1}]}";
    let described = |later| {
        let define = format!(r#"DESCRIPTION=state[1] ? "{{\"x\": {later}}}" : "{{\"x\": 0}}""#);
        let sandbox = built(UNRULY, &[&define]);
        run_with(&sandbox, keys, "")["violations"][0]["message"].to_string()
    };
    assert_eq!(described("1"), "null");
    assert!(described("-nan").contains(r#"/x was \"NaN\""#));
    assert!(described("?").contains("/$undescribed was "));
}

#[test]
fn a_run_is_the_same_in_any_process_and_whatever_the_game_prints() {
    let sandbox = built(UNRULY, &[]);
    let keys = "session: {on_desync: resync}\nevents: [{at: 1s, corrupt_state: p2}]\nexpect: {desync: true}";
    let apart = run_with(&sandbox, keys, "--game-timeout 1m");
    assert!(apart["passed"] == true && apart["peers"][1]["resyncs"][0].is_object(), "{apart:#}");
    assert_eq!(apart, run_with(&sandbox, keys, "--in-process"));
    let vetoed = run_with(&sandbox, &format!("{keys}\ngame_options: {{fault: veto}}"), "");
    assert!(vetoed["peers"][1]["resyncs"][0].is_null());
    assert_eq!(run_with(&sandbox, "game_options: {fault: print, rounds: 2}", "")["passed"], true);

    assert_eq!(run_with(&sandbox, "game_options: {fault: read}", "")["passed"], true);

    let shared = run_with(&built(COURIERS, &[]), "", "--in-process");
    assert!(
        shared["violations"][0]["message"].as_str().unwrap().ends_with("leave out --in-process")
    );
}

#[test]
fn a_script_gives_bytes_or_a_number() {
    let sandbox = built(UNRULY, &[]);
    let script = |presses: [&str; 2]| {
        let [first, second] = presses.map(|press| format!("{{press: {press}}}"));
        format!(
            "peers: [{{name: p1, inputs: {{script: [{first}, {second}]}}}}, {{name: p2, inputs: idle}}]"
        )
    };
    let keys = script(["[3]", "0x0201"])
        + "\nexpect: {state: [{path: /$bytes, equals: '0600000000000000', when: end}]}";
    assert_eq!(run_with(&sandbox, &keys, "")["passed"], true);
    for press in ["0x10000", "[1, 2, 3]", "[256]", "jump"] {
        sandbox.write("bad.yaml", script([press, "0"]).as_bytes());
        let output = sandbox.lagstorm("check bad.yaml --game-lib game.so");
        assert!(
            output.status == 2 && output.stderr.contains("neutral input is [0,0]"),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn a_bad_description_leaves_the_offsets() {
    for (description, why) in [
        ("(abort(), \"\")", "SIGABRT in `describe`"),
        ("\"\"", "`describe` could not read it"),
        ("\"[1]\"", "is not a JSON object"),
        ("\"{\\\"x\\\": ?}\"", "is not JSON"),
        ("\"{\\\"x\\\": [{\\\"y\\\": 1, \\\"y\\\": 1}]}\"", "wrote \\\"y\\\" twice"),
    ] {
        let sandbox = built(UNRULY, &[&format!("DESCRIPTION={description}")]);
        let found = sandbox.lagstorm("synctest --json --game-lib game.so --game-option fault=slip");
        assert_eq!(found.json()["desyncs"][0]["fields"], json!(["/$bytes/4"]), "{}", found.stdout);
        assert_eq!(
            found.stderr.contains("warning: a state is shown only"),
            !why.ends_with("read it")
        );
        assert!(sandbox.read("reports/synctest-unruly-seed-0.json").contains(why), "{why}");
    }
}

#[test]
fn a_library_that_cannot_be_played_is_refused() {
    let refusal = |sandbox: &Sandbox, flags: &str| {
        let output = sandbox.lagstorm(&format!("run laggy.yaml {flags}"));
        assert_eq!(output.status, 2, "{flags}");
        output.stderr
    };
    for (define, why) in [
        ("lagstorm_game=other", "it does not export `lagstorm_game`"),
        ("SPOIL=return NULL", "the LagstormGame is NULL"),
        ("SPOIL=game.size = 0", "the size of a LagstormGame is 0"),
        ("SPOIL=game.create = NULL", "in the game's table, `create` is missing"),
        ("SPOIL=game.options = \"map\"", "in the game's table, `options` has \"map\""),
        ("SPOIL=abort()", "SIGABRT in `lagstorm_game`"),
    ] {
        let message = refusal(&built(UNRULY, &[define]), "--game-lib game.so");
        assert!(message.starts_with(&format!("error: game.so: {why}")), "{message}");
    }
    let sandbox = built(UNRULY, &[]);
    for (flags, why) in [
        ("--game-lib laggy.yaml", "laggy.yaml: it cannot be loaded as a shared library"),
        ("--game-lib missing.so", "missing.so: No such file"),
        ("--game-lib .", ".: it is not a file"),
        ("--game-lib game.so --game-memory 100", "--game-memory is for a Rust game"),
        ("--game-lib game.so --in-process --game-timeout 1s", "no --game-timeout"),
        ("--game-lib game.so --game-timeout 25h", "24"),
    ] {
        assert!(refusal(&sandbox, flags).contains(why), "{}", refusal(&sandbox, flags));
    }
}

#[test]
fn only_the_command_line_names_a_library() {
    let sandbox = built(UNRULY, &["SPOIL=fclose(fopen(\"loaded\", \"w\"))"]);
    for keys in ["game_lib: game.so", "game: ./game.so", "game_options: {game_lib: game.so}"] {
        sandbox.write("s.yaml", keys.as_bytes());
        assert_eq!(sandbox.lagstorm("run s.yaml").status, 2);
    }
    assert!(!sandbox.path("loaded").exists());
    sandbox.write("s.yaml", b"game: brawler");
    assert!(sandbox.lagstorm("run s.yaml --game-lib game.so").stderr.contains("unruly"));
    assert!(sandbox.path("loaded").exists());
}

#[test]
fn a_games_validation_and_its_veto_of_a_first_state_are_called() {
    let message = |run: Value| run["violations"][0]["message"].as_str().unwrap().to_owned();
    let (odd, plain) = ("game_options: {fault: odd}", built(UNRULY, &[]));
    assert!(message(run_with(&plain, odd, "")).contains("in `advance`"));
    let validating = built(UNRULY, &["VALIDATION=input[0] &= 0xfe"]);
    for flags in ["", "--in-process"] {
        let run = run_with(&validating, odd, flags);
        assert_eq!(run["passed"], true, "{run:#}");
    }
    let crashing = built(UNRULY, &["VALIDATION=assert(input[0] < 128)"]);
    assert!(message(run_with(&crashing, "", "")).contains("in `validate_input`"));
    // An earlier joiner would replay the match, and need no state.
    let late = "game_options: {fault: join}\nduration: 18s\npeers: [p1, {open: true, start: 15s}]";
    assert!(message(run_with(&plain, late, "")).contains("in `accept_state`"));
}
