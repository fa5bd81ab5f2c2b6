//! `lagstorm synctest`.

use std::path::Path;

use lagstorm_chaos::{Catalog, SyncTest};
use lagstorm_report::{desync_details, error, printable};
use lagstorm_scenario::GameInfo;
use serde::Serialize;

use super::{FORMAT, Refusal, Verdict};
use crate::args::SyncTestArgs;
use crate::out_dir::{OutDir, Slugs};
use crate::terminal::Terminal;

#[derive(Serialize)]
struct Document {
    format: u32,
    passed: bool,
    game: String,
    seed: u64,
    desyncs: Vec<Desync>,
    /// Why the test could not go on, as when the game panics.
    error: Option<String>,
}

#[derive(Serialize)]
struct Desync {
    frame: u64,
    fields: Vec<String>,
    dump: String,
}

pub(crate) fn synctest(
    catalog: &Catalog,
    args: &SyncTestArgs,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let test = plan(catalog.games(), args).map_err(Refusal::Other)?;
    let (game, seed) = (test.game.clone(), test.seed);
    let mut document =
        Document { format: FORMAT, passed: false, game, seed, desyncs: vec![], error: None };
    match catalog.sync_test(&test) {
        Ok(None) => {
            document.passed = true;
            let (game, SyncTest { frames, distance, .. }) = (printable(&test.game), &test);
            terminal.say(&format!(
                "{game} stayed in step for {frames} frames, rolling back up to {distance} on each.\n"
            ))?;
        }
        Ok(Some(dump)) => {
            terminal.say(&desync_details(&dump))?;
            let name = format!("synctest-{}-seed-{seed}.json", Slugs::default().claim(&test.game));
            let path = OutDir::open(out)?.write_json(&name, &dump)?;
            terminal.say(&format!("  dump: {}\n", printable(&path.to_string_lossy())))?;
            let fields = dump.fields().map(str::to_owned).collect();
            document.desyncs.push(Desync { frame: dump.frame.get(), fields, dump: name });
        }
        Err(message) => {
            terminal.warn(&error(&message));
            document.error = Some(message);
        }
    }
    terminal.document(&document)?;
    Ok(Verdict::of(document.passed))
}

fn plan(games: &[GameInfo], args: &SyncTestArgs) -> Result<SyncTest, String> {
    let (game, options) = args.play.resolve(games)?;
    let mut test = SyncTest::new(game);
    test.options = options;
    (test.players, test.inputs, test.seed) =
        (args.play.players.into(), args.play.inputs, args.play.seed);
    (test.frames, test.distance) = (args.frames, args.distance);
    Ok(test)
}
