//! The game's binary, run as a user runs it.

use std::process::Command;

#[test]
fn its_scenarios_pass_and_a_hunt_finds_nothing() {
    for line in ["run scenarios", "hunt --seeds 4"] {
        let out = format!("--out={}/pushball", env!("CARGO_TARGET_TMPDIR"));
        let mut pushball = Command::new(env!("CARGO_BIN_EXE_pushball"));
        let output = pushball.args(line.split(' ')).arg(out).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
}

#[test]
fn the_guide_shows_its_impl_of_game() {
    let guide = include_str!("../../../docs/own-game.md");
    let shown = guide.split("```").find_map(|it| it.strip_prefix("rust\nimpl Game for Pushball"));
    assert!(include_str!("../src/game.rs").contains(shown.unwrap()));
}
