//! `lagstorm synctest`.

use lagstorm_chaos::{Catalog, SyncTest};
use lagstorm_report::{desync_details, error, printable, report_line, sync_test_page};
use lagstorm_scenario::{GameInfo, Named};
use serde::Serialize;

use super::{FORMAT, Refusal, Verdict};
use crate::args::game::SyncTestArgs;
use crate::out_dir::{OutDir, PAGE, Slugs};
use crate::shell;
use crate::terminal::Terminal;
use crate::views::Views;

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
    out_dir: &OutDir,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let test = plan(catalog.games(), args).map_err(Refusal::Other)?;
    let (game, seed) = (test.game.clone(), test.seed);
    let mut document =
        Document { format: FORMAT, passed: false, game, seed, desyncs: vec![], error: None };
    let outcome = catalog.sync_test_in_full(&test);
    let found = outcome.as_ref().map(Option::as_ref).map_err(|failure| &*failure.message);
    let page = sync_test_page(&test.game, found, &command_line(&test));
    let page = Views::write(out_dir, |views| views.with_text(PAGE, &page));
    let dump = match outcome {
        Ok(None) => {
            document.passed = true;
            let (game, SyncTest { frames, distance, .. }) = (printable(&test.game), &test);
            terminal.say(&format!(
                "{game} stayed in step for {frames} frames, rolling back up to {distance} on each.\n"
            ))?;
            None
        }
        Ok(Some(dump)) => {
            terminal.say(&desync_details(&dump))?;
            Some(dump)
        }
        Err(failure) => {
            terminal.warn(&error(&failure.message));
            document.error = Some(failure.message);
            failure.dump
        }
    };
    if let Some(dump) = dump {
        let name = format!("synctest-{}-seed-{seed}.json", Slugs::default().claim(&test.game));
        if let Some(path) = out_dir.defer(out_dir.write_json(&name, &dump)) {
            terminal.say(&format!("  dump: {}\n", printable(&path.to_string_lossy())))?;
        }
        let fields = dump.fields().map(str::to_owned).collect();
        document.desyncs.push(Desync { frame: dump.frame.get(), fields, dump: name });
    }
    terminal.say(&report_line(page.as_deref()))?;
    Verdict::of(document.passed).conclude(&document, out_dir, terminal)
}

fn command_line(test: &SyncTest) -> String {
    let SyncTest { players, frames, distance, seed, .. } = test;
    let option =
        |(key, value)| format!(" --game-option {}", shell::quoted(&format!("{key}={value}")));
    format!(
        "{} synctest --game {}{} --players {players} --inputs {} --seed {seed} --frames {frames} \
         --distance {distance}",
        shell::program(),
        shell::quoted(&test.game),
        String::from_iter(test.options.iter().map(option)),
        test.inputs.name(),
    )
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
