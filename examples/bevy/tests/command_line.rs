//! The game's binary, run as a user runs it.

#![allow(clippy::unwrap_used)]

use std::path::Path;
use std::process::Command;

/// Gives what it printed.
fn passes(args: &[&str]) -> String {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dodgeball").join(args[0]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_dodgeball"));
    let output = command.args(args).arg("--out").arg(out).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{printed}");
    printed
}

#[test]
fn a_hunt_finds_nothing_though_balls_are_thrown_and_hit() {
    let printed = passes(&["hunt", "--seeds", "12", "--seed", "0", "--jobs", "1"]);
    for mark in ["ball-in-play ", "hit "] {
        assert!(printed.lines().any(|row| row.starts_with(mark)), "{printed}");
    }
}

#[test]
fn it_survives_a_rollback_on_every_frame() {
    let printed = passes(&["synctest", "--players", "8", "--frames", "200"]);
    assert!(printed.contains("stayed in step"), "{printed}");
}
