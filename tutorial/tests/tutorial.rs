//! The tutorial's code is this crate's, and it plays a match.

use std::process::Stdio;
use std::time::Duration;

use lagstorm_net::{LobbyLimits, LobbyServer};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

fn blocks(language: &str) -> Vec<&str> {
    let fenced = TUTORIAL.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_tutorial_shows_all_of_the_code_and_no_other() {
    let sources = [include_str!("../src/game.rs"), include_str!("../src/main.rs")];
    assert_eq!(blocks("rust").join("\n"), sources.join("\n"));

    let dependencies = blocks("toml").concat().replace("../lagstorm/", "../");
    assert!(include_str!("../Cargo.toml").contains(&format!("\n\n{dependencies}\n")));
}

#[tokio::test]
async fn two_processes_meet_at_a_lobby_and_end_on_the_same_rope() {
    let any_port = "127.0.0.1:0".parse().unwrap();
    let mut lobby = LobbyServer::bind(any_port, LobbyLimits::default()).await.unwrap();
    let address = lobby.local_addr().to_string();
    tokio::spawn(async move { lobby.run().await });
    let start = |args: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tug-of-war"));
        command.arg(&address).args(args).stdout(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap();
        (BufReader::new(child.stdout.take().unwrap()).lines(), child)
    };
    let play = async {
        let mut ann = start(&["ann"]);
        let first_line = ann.0.next_line().await.unwrap().unwrap();
        let bob = start(&["bob", first_line.strip_prefix("Room code: ").unwrap()]);
        let mut endings = Vec::new();
        for (mut lines, mut child) in [ann, bob] {
            while let Some(line) = lines.next_line().await.unwrap() {
                endings.extend(line.strip_prefix("The rope ended at ").map(str::to_owned));
            }
            assert!(child.wait().await.unwrap().success());
        }
        endings
    };
    let endings = tokio::time::timeout(Duration::from_secs(90), play).await.unwrap();
    assert_eq!(endings[0], endings[1]);
}
