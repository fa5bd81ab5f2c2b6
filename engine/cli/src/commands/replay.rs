//! `lagstorm replay`.

use std::path::Path;

use lagstorm_chaos::Catalog;
use lagstorm_chaos::playback::{Adoption, PlayError, Resimulator};
use lagstorm_replay::{Ending, ReplayFile, StateAt, Verification};
use lagstorm_report::{self as report, error, printable, warning};
use lagstorm_rollback::replay::AsPlayed;
use lagstorm_rollback::{Dump, Frame};
use serde::Serialize;

use super::{Labelled, Refusal, Verdict, edit, failure, warn_of_flaw};
use crate::args::game::ReplayArgs;
use crate::saved::{Saved, refusal};
use crate::terminal::Terminal;

#[derive(Serialize)]
struct Verified<'a> {
    game: &'a str,
    first_frame: Frame,
    last_frame: Frame,
    /// The first frame that differs or was edited.
    frame: Option<Frame>,
    ending: &'a Ending,
    adopted: Vec<Adoption>,
    #[serde(flatten)]
    verification: &'a Verification,
}

#[derive(Serialize)]
struct State<'a> {
    game: &'a str,
    build: &'a str,
    recorded_by: &'a str,
    #[serde(flatten)]
    state: &'a StateAt,
}

#[derive(Serialize)]
struct Repeated<'a> {
    passed: bool,
    game: &'a str,
    peer: &'a str,
    /// The dump's frame.
    frame: Frame,
    #[serde(flatten)]
    found: &'a AsPlayed,
}

/// Why a job did not get to its verdict.
enum Stop {
    Play(PlayError),
    Output(std::io::Error),
}

impl From<PlayError> for Stop {
    fn from(error: PlayError) -> Self {
        Self::Play(error)
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Output(error)
    }
}

pub(crate) fn replay(
    catalog: &Catalog,
    args: &ReplayArgs,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let path = args.file.as_path();
    let outcome = match (Saved::open(path)?, args.as_played) {
        (Saved::Dump(dump), true) => {
            let game = set_up(catalog.game_of_dump(&dump), &dump.peers[0].build, args, terminal)?;
            as_played(&game, &dump, terminal)
        }
        (Saved::Replay(replay), false) => {
            let is_unread = args.frame.is_some_and(|frame| frame > replay.last_frame().get());
            if let Some((frame, message)) = edit(&replay)
                && (frame == Frame::ZERO || is_unread)
            {
                return stopped(frame, message, terminal);
            }
            let build = &replay.header().build;
            let game = set_up(catalog.game_of_replay(&replay), build, args, terminal)?;
            match args.frame {
                Some(frame) => print_state(&game, &replay, Frame::new(frame), path, terminal),
                None if args.export => export(&game, &replay, path, terminal),
                None => verify(&game, &replay, path, terminal),
            }
        }
        (Saved::Dump(_), _) => {
            return Err(refusal(path, "it is a dump; add --as-played to repeat it"));
        }
        (other, _) => {
            let wanted =
                if args.as_played { "--as-played takes a dump" } else { "this takes a replay" };
            return Err(refusal(path, format!("it is a {}, and {wanted}", other.kind())));
        }
    };
    match outcome {
        Ok(passed) => Ok(Verdict::of(passed)),
        Err(Stop::Play(panic @ PlayError::BrokeDown(frame, _))) => {
            stopped(frame, panic.to_string(), terminal)
        }
        Err(Stop::Play(error)) => Err(refusal(path, error)),
        Err(Stop::Output(error)) => Err(error.into()),
    }
}

fn set_up<'a>(
    game: Result<Resimulator<'a>, String>,
    recorded_build: &str,
    args: &ReplayArgs,
    terminal: Terminal,
) -> Result<Resimulator<'a>, Refusal> {
    let mut game = game.map_err(|cause| refusal(&args.file, cause))?;
    for (key, value) in &args.game_option {
        game.set_option(key, value).map_err(Refusal::Other)?;
    }
    if game.build_id() != recorded_build {
        let ours = game.build_id();
        terminal.warn(&warning(&format!(
            "it was written by build {recorded_build:?}, and this is {ours:?}"
        )));
    }
    Ok(game)
}

fn stopped(frame: Frame, message: String, terminal: Terminal) -> Result<Verdict, Refusal> {
    terminal.warn(&error(&message));
    terminal.document(&failure(frame, message))?;
    Ok(Verdict::Failed)
}

fn verify(
    game: &Resimulator,
    replay: &ReplayFile,
    path: &Path,
    terminal: Terminal,
) -> Result<bool, Stop> {
    let (verification, ending) = (&game.verify(replay)?, replay.ending());
    let edited = edit(replay).map(|(frame, _)| frame);
    if edited.is_none() {
        warn_of_flaw(replay, path, terminal);
    }
    terminal.say(&report::verification(replay, verification))?;
    let document = Verified {
        game: &replay.header().game,
        first_frame: replay.first_frame(),
        last_frame: replay.last_frame(),
        frame: verification.divergences.first().map(|first| first.frame).or(edited),
        ending,
        adopted: Adoption::all_in(replay),
        verification,
    };
    terminal.document(&Labelled::new("verification", document))?;
    Ok(verification.passed)
}

fn print_state(
    game: &Resimulator,
    replay: &ReplayFile,
    frame: Frame,
    path: &Path,
    terminal: Terminal,
) -> Result<bool, Stop> {
    let is_unedited = warn_of_flaw(replay, path, terminal);
    let (state, header) = (&game.state_at(replay, frame)?, replay.header());
    if !state.is_as_recorded {
        terminal.warn(&error(
            "this build does not follow the recording to that frame; this is its own state",
        ));
    }
    if terminal.is_json {
        let (build, recorded_by) = (game.build_id(), header.name_of(header.recorded_by));
        let document = State { game: &header.game, build, recorded_by, state };
        terminal.document(&Labelled::new("state", document))?;
    } else {
        let json = serde_json::to_string_pretty(&state.state).map_err(std::io::Error::from)?;
        terminal.say(&json.lines().map(|line| printable(line) + "\n").collect::<String>())?;
    }
    Ok(is_unedited && state.is_as_recorded)
}

fn export(
    game: &Resimulator,
    replay: &ReplayFile,
    path: &Path,
    terminal: Terminal,
) -> Result<bool, Stop> {
    let is_unedited = warn_of_flaw(replay, path, terminal);
    Terminal { is_json: true }.document(&Labelled::new("export", game.export(replay)?))?;
    Ok(is_unedited)
}

fn as_played(game: &Resimulator, dump: &Dump, terminal: Terminal) -> Result<bool, Stop> {
    let found = &game.as_played(dump)?;
    terminal.say(&report::as_played(dump, found))?;
    let passed = found.fault.is_none();
    let document =
        Repeated { passed, game: &dump.game, peer: &dump.peers[0].name, frame: dump.frame, found };
    terminal.document(&Labelled::new("as_played", document))?;
    Ok(passed)
}
