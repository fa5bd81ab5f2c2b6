//! `match` and `lobby`, as real processes that send only to each other on loopback.

use std::fmt::Write;

use crate::processes::{
    PATIENT, Process, assert_paths, end_together, new_code, play_with_a_restart,
};
use crate::sandbox::{Sandbox, assert_snapshot};

/// A lobby, and the flag that leads to it.
fn lobby(sandbox: &Sandbox) -> (Process<'_>, String) {
    let mut lobby = Process::start(sandbox, "lobby --listen 127.0.0.1:0");
    let way = format!("--lobby {}", lobby.word_after("Listening on "));
    (lobby, way)
}

/// Two processes by address, each with its own flags.
fn pair<'a>(sandbox: &'a Sandbox, flags: [&str; 2]) -> [Process<'a>; 2] {
    let common = format!("match --listen 127.0.0.1:0 {PATIENT} --as");
    let mut first =
        Process::start(sandbox, &format!("{common} p1 --peers unknown,unknown {}", flags[0]));
    let (code, address) = (first.word_after("--room "), first.word_after(", on "));
    let peers = format!("--peers {},unknown --room {code}", address.trim_end_matches('.'));
    [first, Process::start(sandbox, &format!("{common} p2 {peers} {}", flags[1]))]
}

#[test]
fn four_processes_meet_at_a_lobby_and_one_is_killed_and_restarted() {
    let sandbox = Sandbox::with(&[]);
    let (_lobby, way) = lobby(&sandbox);
    assert_paths(&play_with_a_restart(&sandbox, &way, &[None; 4]), "direct");
}

#[test]
fn a_host_two_players_and_a_spectator_end_on_one_checksum() {
    let sandbox = Sandbox::with(&[]);
    let ((_lobby, way), code) = (lobby(&sandbox), new_code(&sandbox));
    let shared = "--with-host --spectators 1 --frames 240 --game crowd --game-option units=100";
    let start = |who| {
        let mut process = Process::start(
            &sandbox,
            &format!("match {way} --room {code} {PATIENT} {shared} --as {who}"),
        );
        process.word_after("This is ");
        process
    };
    let mut processes = ["spectator", "P2 --input-delay auto", "player", "host"].map(start);
    let documents = end_together(&sandbox, &mut processes, 4);
    let slots: Vec<_> = documents.iter().map(|document| &document["slot"]).collect();
    assert_eq!(slots, ["s1", "p2", "p1", "host"]);
}

#[test]
fn a_spectators_code_watches_a_rematch_and_takes_no_seat() {
    let sandbox = Sandbox::with(&[]);
    let (_lobby, way) = lobby(&sandbox);
    let shared =
        format!("match {way} {PATIENT} --players 1 --spectators 1 --frames 240 --rematch 1");
    let mut player = Process::start(&sandbox, &shared);
    let code = player.word_after("The others need: --room ");
    let watching = player.word_after("Spectators need only: --room ");
    let shown = sandbox.lagstorm(&format!("match --spectator-code --room {code}")).stdout;
    assert_eq!(shown.trim(), watching);
    let spectator = Process::start(&sandbox, &format!("{shared} --room {watching}"));
    let documents = end_together(&sandbox, &mut [player, spectator], 2);
    assert_eq!([&documents[1]["slot"], &documents[1]["room"]], ["s1", &code[..4]]);
    for (flags, cause) in [
        (format!("{shared} --as p1"), "so --as must be a spectator"),
        (format!("match {way}"), "needs the match's --spectators"),
    ] {
        let refused = sandbox.lagstorm(&format!("{flags} --room {watching}"));
        assert!(refused.status == 2 && refused.stderr.contains(cause), "{}", refused.stderr);
    }
}

#[test]
fn a_key_log_is_private_and_shared_and_spoils_no_other_file() {
    let sandbox = Sandbox::with(&[("notes", "mine"), ("old", "")]);
    let mut processes = pair(&sandbox, ["--frames 30 --key-log keys"; 2]);
    end_together(&sandbox, &mut processes, 2);
    assert_eq!(sandbox.read("keys").matches("LAGSTORM_DATA ").count(), 4);
    let alone = "match --peers 127.0.0.1:0,unknown --as p1 --wait 1s --key-log";
    assert_eq!(sandbox.lagstorm(&format!("{alone} old")).status, 1);
    assert!(sandbox.read("old").starts_with("LAGSTORM_TERMS "));
    #[cfg(unix)]
    for name in ["keys", "old"] {
        let permissions = sandbox.path(name).metadata().unwrap().permissions();
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o777, 0o600);
    }
    let refused = sandbox.lagstorm(&format!("{alone} notes"));
    assert!(refused.stderr.contains("cannot write to notes: it exists, and is not a key log"));
    assert_eq!((refused.status, &*sandbox.read("notes")), (2, "mine"));
}

#[test]
fn a_desync_fails_both_ends_and_leaves_dumps() {
    let sandbox = Sandbox::with(&[]);
    for mut process in
        pair(&sandbox, ["--game-option bug=local-clock --frames 900 --tick-rate 300"; 2])
    {
        let (status, document) = process.finish();
        assert_eq!(status, 1, "{}", process.log());
        let dump = document["desyncs"][0]["dump"].as_str().unwrap();
        assert!(sandbox.read(&format!("reports/{dump}")).contains("\"diff\""));
        let log = process.log();
        assert!(log.lines().last().unwrap().starts_with("The peers differ: "), "{log}");
    }
}

#[test]
fn a_resync_adopts_the_first_players_state() {
    let sandbox = Sandbox::with(&[]);
    let flags = "--game-option bug=local-clock --tick-rate 300 --on-desync resync";
    let [_first, mut second] = pair(&sandbox, [flags; 2]);
    assert_eq!(second.word_after("Adopted the state of "), "p1");
}

#[test]
fn a_match_with_sparse_saves_ends_on_one_checksum() {
    let sandbox = Sandbox::with(&[]);
    let mut processes = pair(&sandbox, ["--save-interval 10 --frames 30 --seed 7"; 2]);
    let replay = end_together(&sandbox, &mut processes, 2)[0]["replay"].clone();
    let replay = sandbox.read(&format!("reports/{}", replay.as_str().unwrap()));
    assert!(replay.contains("\"save_interval\":10"), "{replay}");
}

#[cfg(unix)]
#[test]
fn a_process_that_finishes_first_says_whom_it_waits_for() {
    let sandbox = Sandbox::with(&[]);
    let [mut early, mut late] = pair(&sandbox, ["--frames 10", "--frames 900000"]);
    assert_eq!(early.word_after("waiting for "), "p2");
    late.press_ctrl_c();
    early.pass();
    let (status, document) = late.finish();
    let reason =
        format!("stopped at frame {}, short of --frames 900000", document["confirmed_frame"]);
    assert_eq!((status, &document["error"]), (1, &reason.into()));
}

#[cfg(unix)]
#[test]
fn ctrl_c_before_the_start_is_given_as_the_reason() {
    let sandbox = Sandbox::with(&[]);
    let flags = format!("match --peers 127.0.0.1:0,unknown --as p1 --frames 100 {PATIENT}");
    let mut process = Process::start(&sandbox, &flags);
    process.word_after("This is ");
    process.press_ctrl_c();
    let (status, document) = process.finish();
    assert_eq!(document["error"], "stopped before the match started, short of --frames 100");
    assert_eq!((status, &document["ending"]), (1, &"stopped".into()));
}

#[test]
fn spectators_end_when_the_match_is_gone() {
    let sandbox = Sandbox::with(&[]);
    let ((_lobby, way), code) = (lobby(&sandbox), new_code(&sandbox));
    let shared = format!("match {way} --room {code} --players 1 --spectators 2 --wait 100s");
    let start =
        |flags| Process::start(&sandbox, &format!("{shared} --disconnect-timeout 3s {flags}"));
    let [player, mut open_ended, mut hopeful] =
        ["--as p1", "--as s1", "--as s2 --frames 900000"].map(start);
    open_ended.await_frame(1);
    hopeful.await_frame(1);
    drop(player);

    assert_eq!(open_ended.pass()["ending"], "finished");
    let log = open_ended.log();
    assert!(log.contains("The match has ended"), "{log}");
    assert!(!log.lines().rfind(|line| line.starts_with("frame ")).unwrap().contains("p1"), "{log}");
    let (status, document) = hopeful.finish();
    assert_eq!(status, 1);
    assert!(document["error"].as_str().unwrap().starts_with("no member has"), "{document}");
}

#[cfg(unix)]
#[test]
fn a_lobby_is_blamed_for_its_own_silence_only() {
    let sandbox = Sandbox::with(&[]);
    let (lobby, way) = lobby(&sandbox);
    let mut process = Process::start(&sandbox, &format!("match {way} --open 1 {PATIENT}"));
    process.await_frame(1);
    process.suspend_for(std::time::Duration::from_millis(3500));
    process.await_frame(180);
    assert!(!process.log().contains("The lobby has"), "{}", process.log());
    drop(lobby);
    process.word_after("The lobby has stopped");
}

#[test]
fn both_ends_name_a_setting_that_differs() {
    let sandbox = Sandbox::with(&[]);
    for mut process in pair(&sandbox, ["--tick-rate 30 --seed 7", "--seed 8"]) {
        let (status, document) = process.finish();
        assert_eq!(status, 2);
        let expected = [
            "p2 has other settings: --seed is 7 here and 8 there; --tick-rate is 30 here and 60 there",
            "p1 has other settings: --seed is 8 here and 7 there; --tick-rate is 60 here and 30 there",
        ];
        let message = document["errors"][0]["message"].as_str().unwrap();
        assert!(expected.contains(&message), "{message}");
    }
}

#[test]
fn a_latecomer_with_other_settings_is_turned_away_and_harms_nobody() {
    let sandbox = Sandbox::with(&[]);
    let ((_lobby, way), code) = (lobby(&sandbox), new_code(&sandbox));
    let shared = format!("match {way} --room {code} {PATIENT} --players 3 --open 1 --frames 120");
    let start = |flags| Process::start(&sandbox, &format!("{shared} {flags}"));
    let first = start("--as p1");
    assert_eq!(start("--as p3 --seed 9").finish().0, 2);
    end_together(&sandbox, &mut [first, start("--as p2")], 2);
}

#[cfg(unix)]
#[test]
fn ctrl_c_says_goodbye() {
    let sandbox = Sandbox::with(&[]);
    let [mut stayer, mut leaver] = pair(&sandbox, [""; 2]);
    leaver.await_frame(1);
    leaver.press_ctrl_c();
    assert_eq!(leaver.pass()["ending"], "stopped");
    stayer.word_after(": it left");
    stayer.press_ctrl_c();
    assert_eq!(stayer.pass()["members"], serde_json::json!(["p1"]));

    let (mut lobby, _) = lobby(&sandbox);
    lobby.press_ctrl_c();
    assert_eq!(lobby.pass()["lobby"]["rooms"], 0);
}

#[test]
fn a_process_that_nobody_joins_says_whom_it_missed_and_writes_nothing() {
    let sandbox = Sandbox::with(&[]);
    let flags = "--peers 127.0.0.1:0,unknown,unknown,unknown --open 1 --as p1 --wait 1s";
    let output = sandbox.lagstorm(&format!("match {flags}"));
    assert_eq!(output.stderr, "error: gave up after 1 s: no word from p2, p3\n");
    assert_eq!((output.status, sandbox.files()), (1, vec![]));
}

#[test]
fn flags_that_cannot_work_are_refused() {
    let (sandbox, mut text) = (Sandbox::with(&[("file", "")]), String::new());
    let two = "--peers 127.0.0.1:0,unknown";
    for flags in [
        format!("{two} --as p1 --room ABCD-EFGH"),
        format!("{two} --as p1 --room 0000-0000-0000-0000-0000-0001"),
        format!("{two} --as p1 --players 3"),
        format!("{two} --as p1 --open 2"),
        format!("{two} --as p1 --wait 10"),
        format!("{two} --as p1 --input-delay 121"),
        format!("{two} --as p1 --game brawlr"),
        format!("{two} --as p1 --out file"),
        format!("{two} --as p1 --frames 100 --save-interval 8"),
        format!("{two} --as p1 --on-desync heal"),
        format!("{two} --as p2"),
        format!("{two} --as p3"),
        format!("{two} --as host"),
        two.to_owned(),
        "--peers 127.0.0.1,unknown --as p1".to_owned(),
        "--peers 127.0.0.1:0 --as p1".to_owned(),
        "--peers 127.0.0.1:0,127.0.0.1:0 --as p1".to_owned(),
        "--peers 127.0.0.1:48521,127.0.0.1:48521 --as p1".to_owned(),
        "--lobby 127.0.0.1:0".to_owned(),
    ] {
        let output = sandbox.lagstorm(&format!("match {flags}"));
        assert_eq!(output.status, 2, "{flags}");
        writeln!(text, "match {flags}\n  {}", output.stderr.lines().next().unwrap()).unwrap();
    }
    assert_snapshot("refusals-of-match", &text);
}
