//! A game in a crate of its own, outside the workspace, that knows only the `lagstorm` package.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::sandbox::{Sandbox, repository};

const GLUE: &str = include_str!("../outside-crate/glue.rs");
const GAME: &str = include_str!("../outside-crate/game.rs");

const MANIFEST: &str = r#"
[package]
name = "coin-rush"
edition = "2024"

[dependencies]
arbitrary = { version = "1", features = ["derive"] }
lagstorm = { path = LAGSTORM }
serde = { version = "1", features = ["derive"] }

[workspace]
"#;

struct Outside {
    folder: Sandbox,
    binary: PathBuf,
}

impl Outside {
    /// Only the first build is slow, since the target folder is kept.
    fn build() -> Self {
        let manifest = MANIFEST.replace("LAGSTORM", &format!("{:?}", env!("CARGO_MANIFEST_DIR")));
        let lock = std::fs::read_to_string(repository().join("Cargo.lock")).unwrap();
        let folder = Sandbox::with(&[
            ("Cargo.toml", &manifest),
            ("Cargo.lock", &lock),
            ("src/main.rs", GLUE),
            ("src/game.rs", GAME),
        ]);
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside-crate");
        let built = Command::new(env!("CARGO"))
            .args(["build", "--offline", "--quiet", "--target-dir"])
            .arg(&target)
            .env("CARGO_PROFILE_DEV_OPT_LEVEL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "0")
            .env("CARGO_INCREMENTAL", "0")
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        Self { folder, binary: target.join("debug/coin-rush") }
    }

    /// Gives the command's JSON.
    #[track_caller]
    fn expect(&self, status: i32, args: &str) -> Value {
        let mut command = Command::new(&self.binary);
        command.args(args.split(' ')).arg("--json").current_dir(self.folder.path(""));
        let output = command.output().unwrap();
        let printed = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{args}: {printed}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    fn report(&self, path: &str) -> Value {
        serde_json::from_str(&self.folder.read(&format!("reports/{path}"))).unwrap()
    }
}

#[track_caller]
fn assert_is_the_planted_field(path: &Value) {
    let path = path.as_str().unwrap();
    assert!(path.starts_with("/runners/") && path.ends_with("/coins"), "{path}");
}

#[test]
fn a_few_lines_give_a_game_every_command_and_hunt_names_its_desync() {
    assert!(GLUE.lines().count() < 30 && !GAME.contains("Catalog"));
    let game = Outside::build();

    let hunt = game.expect(1, "hunt --seeds 6 --seed 3 --jobs 1");
    let [failure] = &hunt["failures"].as_array().unwrap()[..] else { panic!("{hunt}") };
    assert_eq!(failure["kind"], "desync");
    let (before, after) = (&failure["original_size"], &failure["size"]);
    assert_eq!((&after["peers"], &after["events"]), (&2.into(), &0.into()));
    assert!(after["seconds"].as_f64().unwrap() < before["seconds"].as_f64().unwrap(), "{failure}");
    assert_is_the_planted_field(&game.report(failure["dump"].as_str().unwrap())["diff"][0]["path"]);

    game.expect(1, &format!("run reports/{}", failure["scenario"].as_str().unwrap()));
    let desync = &game.report("report.json")["runs"][0]["desyncs"][0];
    assert_is_the_planted_field(&desync["fields"][0]);
    let dump = game.report(desync["dump"].as_str().unwrap());
    assert_eq!(dump["diff"][0]["path"], desync["fields"][0]);

    game.folder.write("lossy.yaml", b"{peers: 3, duration: 5s, network: {ping: 150ms, loss: 5%}}");
    let shrunk = game.expect(1, "shrink lossy.yaml");
    assert_eq!(shrunk["failures"][0]["size"]["peers"], 2, "{shrunk}");

    assert_is_the_planted_field(&game.expect(1, "synctest")["desyncs"][0]["fields"][0]);

    // Lockstep simulates no frame twice, so the mistake cannot show.
    game.folder.write("lockstep.yaml", b"{duration: 3s, session: {max_prediction: 0}}");
    let run = game.expect(0, "run lockstep.yaml --keep all");
    let replay = run["runs"][0]["files"]["replay"].as_str().unwrap();
    let verified = game.expect(0, &format!("replay reports/{replay}"));
    assert!(verified["matched_frames"].as_u64().unwrap() > 100, "{verified}");

    let sweep = game.expect(1, "sweep lossy.yaml --vary max_prediction=0,8 --max-input-delay 0");
    assert_eq!([0, 1].map(|cell| sweep["cells"][cell]["failure"].is_null()), [true, false]);

    let measured = &game.expect(0, "bench")["game"];
    assert_eq!((&measured["name"], &measured["state_bytes"]), (&"coin-rush".into(), &21.into()));
}
