//! `lagstorm diff`.

use std::path::Path;

use lagstorm_chaos::Catalog;
use lagstorm_chaos::playback::Comparison;
use lagstorm_report::comparison;
use serde::Serialize;

use super::{Labelled, Refusal, Verdict, warn_of_flaw};
use crate::saved::Saved;
use crate::terminal::Terminal;

#[derive(Serialize)]
struct Document<'a> {
    passed: bool,
    #[serde(flatten)]
    found: &'a Comparison,
}

pub(crate) fn diff(
    catalog: &Catalog,
    paths: [&Path; 2],
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let mut is_unedited = true;
    let found = match (Saved::open(paths[0])?, Saved::open(paths[1])?) {
        (Saved::Replay(a), Saved::Replay(b)) => {
            is_unedited =
                warn_of_flaw(&a, paths[0], terminal) & warn_of_flaw(&b, paths[1], terminal);
            Comparison::of_replays([&a, &b], catalog)
        }
        (Saved::Dump(a), Saved::Dump(b)) => Comparison::of_dumps([&a, &b]),
        (Saved::State(a), Saved::State(b)) => Comparison::of_states([&a, &b]),
        (a, b) => Err(format!(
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
    terminal.say(&comparison(found, names))?;
    let passed = is_unedited && found.is_same();
    terminal.document(&Labelled::new("comparison", Document { passed, found }))?;
    Ok(Verdict::of(passed))
}
