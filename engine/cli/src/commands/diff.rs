//! `lagstorm diff`.

use std::path::Path;

use lagstorm_chaos::Catalog;
use lagstorm_chaos::playback::Comparison;
use lagstorm_report::{comparison, fail_lines};
use lagstorm_rollback::Frame;
use serde::Serialize;

use super::{Labelled, Refusal, Verdict, edit, failure, warn_of_flaw};
use crate::saved::Saved;
use crate::terminal::Terminal;

#[derive(Serialize)]
struct Document<'a> {
    passed: bool,
    flaws: &'a [String],
    #[serde(flatten)]
    found: &'a Comparison,
}

/// Why a file cannot stand for what its peer had, and from which frame. One that is cut off can.
fn flaw(file: &Saved, path: &Path, terminal: Terminal) -> Option<(Frame, String)> {
    let (frame, message) = match file {
        Saved::Replay(replay) => edit(replay).or_else(|| {
            warn_of_flaw(replay, path, terminal);
            None
        }),
        Saved::State(state) => state.flaw(),
        _ => None,
    }?;
    Some((frame, format!("{}: {message}", path.display())))
}

pub(crate) fn diff(
    catalog: &Catalog,
    paths: [&Path; 2],
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let files = [Saved::open(paths[0])?, Saved::open(paths[1])?];
    let (frames, flaws): (Vec<Frame>, Vec<String>) =
        files.iter().zip(paths).filter_map(|(file, path)| flaw(file, path, terminal)).unzip();
    let found = match &files {
        [Saved::Replay(a), Saved::Replay(b)] => {
            match (Comparison::of_replays([a, b], catalog), frames.first()) {
                // An edit can leave nothing to compare.
                (Err(_), Some(&frame)) => {
                    terminal.say(&fail_lines(&flaws))?;
                    terminal.document(&failure(frame, flaws.join("; ")))?;
                    return Ok(Verdict::Failed);
                }
                (found, _) => found,
            }
        }
        [Saved::Dump(a), Saved::Dump(b)] => Comparison::of_dumps([a, b]),
        [Saved::State(a), Saved::State(b)] => Comparison::of_states([a, b]),
        [a, b] => Err(format!(
            "they are a {} and a {}, not two replays, two dumps or two printed states",
            a.kind(),
            b.kind()
        )),
    };
    let [a, b] = paths.map(Path::display);
    let found =
        &found.map_err(|cause| Refusal::Other(format!("cannot compare {a} and {b}: {cause}")))?;
    let [first, second] = found.peers.each_ref().map(String::as_str);
    let names = if first == second { ["first", "second"] } else { [first, second] };
    terminal.say(&comparison(found, names, &flaws))?;
    let passed = flaws.is_empty() && found.is_same();
    terminal.document(&Labelled::new("comparison", Document { passed, flaws: &flaws, found }))?;
    Ok(Verdict::of(passed))
}
