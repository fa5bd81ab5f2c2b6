//! Altered replays, dumps, reports and printed states, through all that the commands do with them.

mod originals;
mod text;

use std::sync::LazyLock;

use lagstorm_chaos::playback::{
    Comparison, DumpSummary, PlayError, PrintedState, ReplaySummary, ReportSummary,
};
use lagstorm_replay::{Ending, ReplayFile};
use lagstorm_report as report;
use lagstorm_rollback::{Dump, Frame};
use originals::Kind;
use serde::Serialize;
use text::TextEdit;

use crate::{Reached, Target, game, pick, script};

/// The target.
pub const TARGET: Target = Target {
    name: "files",
    goals: "whole replay, edited replay, cut replay, divergence, state at a frame, export,
        different replays, dump as played, different dumps, report, different states, refusal",
    max_heap_bytes: 4 << 20,
    run,
};

const MAX_EDITS: usize = 8;

static ORIGINALS: LazyLock<Vec<(Kind, Vec<u8>)>> = LazyLock::new(originals::make);

type Marks = Vec<&'static str>;

fn run(input: &[u8]) -> Reached {
    let ((which, other, frame, flags), edits): ((u8, u8, u8, u8), Vec<TextEdit>) = script(input);
    let (kind, original) = pick(&ORIGINALS, which).unwrap();
    let alike: Vec<_> = ORIGINALS.iter().filter(|file| file.0 == *kind).collect();
    let (mut file, other) = (original.clone(), &pick(&alike, other).unwrap().1);
    edits.iter().take(MAX_EDITS).for_each(|edit| _ = edit.apply(&mut file));
    if *kind == Kind::Replay && flags % 8 != 7 {
        file = text::mend_chain(&file);
    }
    let mut marks = Marks::new();
    let read = match kind {
        Kind::Replay => use_replay(&file, other, frame, &mut marks),
        Kind::Dump => use_dump(&file, other, &mut marks),
        Kind::Report => use_report(&file, &mut marks),
        Kind::State => use_state(&file, other, &mut marks),
    };
    marks.extend(read.is_none().then_some("refusal"));
    // An untouched file would reach most goals, and show nothing of the edits.
    marks.into_iter().filter(|_| file != *original).map(str::to_owned).collect()
}

fn print(document: &impl Serialize) {
    serde_json::to_writer(std::io::sink(), document).unwrap();
}

/// The harness takes any panic while it plays for the game's, but this game has none.
fn played<T: Serialize>(result: Result<T, PlayError>) -> Option<T> {
    assert!(!matches!(result, Err(PlayError::BrokeDown(..))), "{}", result.err().unwrap());
    result.ok().inspect(print)
}

fn differs(comparison: Result<Comparison, String>) -> bool {
    comparison.is_ok_and(|found| {
        print(&found);
        report::comparison(&found, ["first", "second"], &[]);
        !found.is_same()
    })
}

fn use_replay(file: &[u8], other: &[u8], frame: u8, marks: &mut Marks) -> Option<()> {
    let open = |file: &[u8]| ReplayFile::open(std::io::Cursor::new(file.to_vec()));
    let (replay, catalog) = (open(file).ok()?, game::catalog());
    marks.push(match replay.ending() {
        Ending::Finished => "whole replay",
        Ending::CutOff => "cut replay",
        _ => "edited replay",
    });
    let summary = ReplaySummary::of(&replay).unwrap();
    print(&summary);
    report::replay_summary(&summary);
    report::flaw(&replay);
    let other = open(other).unwrap();
    let pair = if frame.is_multiple_of(2) { [&replay, &other] } else { [&other, &replay] };
    marks.extend(differs(Comparison::of_replays(pair, &catalog)).then_some("different replays"));

    let game = catalog.game_of_replay(&replay).ok()?;
    if let Some(found) = played(game.verify(&replay)) {
        report::verification(&replay, &found);
        marks.extend(found.divergences.first().map(|_| "divergence"));
    }
    let frame = Frame::new(replay.last_frame().get().wrapping_sub(frame.into()));
    marks.extend(played(game.state_at(&replay, frame)).map(|_| "state at a frame"));
    marks.extend(played(game.export(&replay)).map(|_| "export"));
    Some(())
}

fn use_dump(file: &[u8], other: &[u8], marks: &mut Marks) -> Option<()> {
    let (dump, other) = (Dump::from_json(file).ok()?, Dump::from_json(other).unwrap());
    print(&DumpSummary::of(&dump));
    report::dump_summary(&dump);
    for pair in [[&dump, &other], [&other, &dump]] {
        marks.extend(differs(Comparison::of_dumps(pair)).then_some("different dumps"));
    }
    let found = played(game::catalog().game_of_dump(&dump).ok()?.as_played(&dump))?;
    report::as_played(&dump, &found);
    marks.push("dump as played");
    Some(())
}

fn use_report(file: &[u8], marks: &mut Marks) -> Option<()> {
    let summary = ReportSummary::of(serde_json::from_slice(file).ok()?);
    print(&summary);
    report::report_summary(&summary);
    marks.push("report");
    Some(())
}

fn use_state(file: &[u8], other: &[u8], marks: &mut Marks) -> Option<()> {
    let state: PrintedState = serde_json::from_slice(file).ok()?;
    let comparison = Comparison::of_states([&state, &serde_json::from_slice(other).unwrap()]);
    marks.extend(differs(comparison).then_some("different states"));
    Some(())
}
