//! The guide's code is this crate's, and it plays a match over loopback.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const GUIDE: &str = include_str!("../../../docs/authority.md");

#[test]
fn the_guide_shows_all_of_the_code() {
    for source in [include_str!("../src/game.rs"), include_str!("../src/main.rs")] {
        assert!(GUIDE.contains(&format!("```rust\n{source}```")));
    }
}

#[test]
fn a_client_joins_tags_the_other_runner_and_hears_that_it_has_won() {
    let program = || Command::new(env!("CARGO_BIN_EXE_tag"));
    let mut server = program().stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let invitation = lines.nth(1).unwrap();
    let output = program().args(invitation.split(' ').skip(2)).output().unwrap();
    let events = [lines.next(), lines.next()].map(Option::unwrap);
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "Player 1 won\n", "{output:?}");
    assert!(events[0].starts_with("Joined") && events[1].contains("cause: Left"), "{events:?}");
}
