//! `lagstorm train`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use lagstorm_bots::training::{self, Lessons, Outcome, Score};
use lagstorm_replay::ReplayFile;
use lagstorm_report::{counted, flaw, warning};
use lagstorm_serve::PRACTICE_BOT_PREFIX;
use serde::Serialize;
use walkdir::WalkDir;

use super::{Labelled, Refusal, Verdict, edit, warn_of_flaw};
use crate::args::arena::TrainArgs;
use crate::out_dir::OutDir;
use crate::saved::{Saved, refusal};
use crate::terminal::Terminal;

const MODEL_FILE: &str = "model.json";

#[derive(Serialize)]
struct Document<'a> {
    passed: bool,
    /// Relative to `--out`.
    file: &'a str,
    parameters: usize,
    #[serde(flatten)]
    outcome: &'a Outcome,
}

pub(crate) fn train(args: &TrainArgs, out: &Path, terminal: Terminal) -> Result<Verdict, Refusal> {
    let lessons = lessons(args, terminal)?;
    let out = OutDir::open(out)?;
    let (model, outcome) =
        training::train(&lessons, args.seed, &args.about).map_err(Refusal::Other)?;
    let path = out.write_bytes(MODEL_FILE, model.to_json().as_bytes())?;
    terminal.say(&describe(&outcome))?;
    terminal
        .say(&format!("\nWrote {}; `serve --model` and scenarios take it.\n", path.display()))?;
    if outcome.model.action <= outcome.baseline.action {
        terminal.warn(&warning("it guesses no better than the baseline; give it more play"));
    }
    let document = Document {
        passed: true,
        file: MODEL_FILE,
        parameters: model.parameters(),
        outcome: &outcome,
    };
    terminal.document(&Labelled::new("training", document))?;
    Ok(Verdict::Passed)
}

fn lessons(args: &TrainArgs, terminal: Terminal) -> Result<Lessons, Refusal> {
    let is_wanted = |name: &str| match &args.player[..] {
        [] => !name.starts_with(PRACTICE_BOT_PREFIX),
        wanted => wanted.iter().any(|it| it.eq_ignore_ascii_case(name)),
    };
    let (mut lessons, mut names) = (Lessons::default(), BTreeSet::new());
    for given in &args.paths {
        let mut is_any_of_the_arena = false;
        for path in files_in(given)? {
            let replay = match open(&path) {
                Err(Refusal::File(_, cause)) if path != *given => {
                    terminal.warn(&warning(&format!("{} is left out: {cause}", path.display())));
                    continue;
                }
                replay => replay?,
            };
            // A folder of reports holds the replays of other games too.
            if replay.header().game != "arena" && path != *given {
                continue;
            }
            warn_of_flaw(&replay, &path, terminal);
            let replay = replay.load().map_err(|error| refusal(&path, error))?;
            lessons.add(&replay, is_wanted).map_err(|cause| refusal(&path, cause))?;
            let players = replay.header().roster.iter().filter(|peer| peer.players > 0);
            names.extend(players.map(|peer| peer.name.to_ascii_lowercase()));
            is_any_of_the_arena = true;
        }
        if !is_any_of_the_arena {
            let hint = "`serve --record` and `run --keep all` write them";
            return Err(refusal(given, format!("it has no replay of the arena; {hint}")));
        }
    }
    match args.player.iter().find(|name| !names.contains(&name.to_ascii_lowercase())) {
        Some(name) => Err(Refusal::Other(format!(
            "no player is called `{name}`; `inspect` lists those of a replay"
        ))),
        None => Ok(lessons),
    }
}

/// In order of name, so that the model does not depend on the file system.
fn files_in(path: &Path) -> Result<Vec<PathBuf>, Refusal> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| Ok(entry.map_err(|error| refusal(path, error))?.into_path()));
    let is_replay =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "jsonl") && path.is_file();
    paths.filter(|path| path.as_ref().ok().is_none_or(is_replay)).collect()
}

fn open(path: &Path) -> Result<Box<ReplayFile>, Refusal> {
    match Saved::open(path)? {
        Saved::Replay(replay) if edit(&replay).is_none() => Ok(replay),
        Saved::Replay(edited) => Err(refusal(path, flaw(&edited).unwrap_or_default())),
        other => Err(refusal(path, format!("it is a {}, and this takes replays", other.kind()))),
    }
}

fn describe(outcome: &Outcome) -> String {
    let matches =
        |count| if count == 1 { "1 match".to_owned() } else { format!("{count} matches") };
    let held_out = match outcome.held_out_matches {
        0 if outcome.trained_matches == 1 => "its last fifth".to_owned(),
        0 => "the last fifth of each".to_owned(),
        count => format!("{} that it was not shown", matches(count)),
    };
    let row = |name: &str, score: &Score| {
        let [action, walk, attack] = [score.action, score.walk, score.attack].map(|it| it * 100.0);
        let aim = score.aim_error_degrees.map_or("-".to_owned(), |it| format!("{it:.1}°"));
        format!("{name:16} {action:11.1}% {walk:6.1}% {attack:6.1}% {aim:>10}\n")
    };
    format!(
        "Learnt from {} of {}.\nScored on {held_out}: {}.\n\n\
         {:16} whole action    walk  attack  aim error\n{}{}",
        counted(outcome.trained_inputs, "input"),
        matches(outcome.trained_matches),
        counted(outcome.held_out_inputs, "input"),
        "",
        row("the model", &outcome.model),
        row("always commonest", &outcome.baseline),
    )
}
