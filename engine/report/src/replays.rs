//! What playing a replay or dump again gave, and how two files differ.

use lagstorm_chaos::playback::{Adoption, Comparison};
use lagstorm_replay::{Divergence, Ending, Outline, Verification};
use lagstorm_rollback::replay::{AsPlayed, Fault, Finding};
use lagstorm_rollback::{Dump, Rollback};

use crate::fields::{failure_heading, field_table, notes};
use crate::style::GOOD;
use crate::summaries::adoptions;
use crate::{counted, printable};

const MAX_SHOWN_DIVERGENCES: usize = 3;

fn success(text: &str) -> String {
    format!("{GOOD}ok{GOOD:#} {text}\n")
}

/// What is wrong with a replay that is cut off or edited.
pub fn flaw(replay: &Outline) -> Option<String> {
    match replay.ending() {
        Ending::Edited { frame, line, cause, .. } => {
            Some(format!("the replay was edited at frame {frame} (line {line}): {cause}"))
        }
        Ending::CutOff => Some(format!(
            "the replay is cut off; its last whole record is of frame {}",
            replay.last_frame()
        )),
        _ => None,
    }
}

/// The verdict on a replay, and each place where it differs.
pub fn verification(replay: &Outline, found: &Verification) -> String {
    let header = replay.header();
    let adopted =
        adoptions("States adopted from other peers, and not checked", &Adoption::all_in(replay));
    if found.passed {
        return success(&format!(
            "{}, recorded by {}: {} from frame {} to {} matched",
            printable(&header.game),
            printable(header.name_of(header.recorded_by)),
            counted(found.matched_frames as usize, "checksum"),
            replay.first_frame(),
            replay.last_frame(),
        )) + &adopted;
    }
    let mut text: String =
        found.divergences.iter().take(MAX_SHOWN_DIVERGENCES).map(divergence).collect();
    if let Some(more @ 1..) = found.divergences.len().checked_sub(MAX_SHOWN_DIVERGENCES) {
        text += &format!("and {}\n", counted(more, "more such frame"));
    }
    if matches!(replay.ending(), Ending::Edited { .. }) {
        text.extend(flaw(replay).map(|flaw| failure_heading(&flaw)));
    }
    text + &adopted
}

fn divergence(found: &Divergence) -> String {
    let Divergence { frame, recorded, resimulated, .. } = found;
    let mut text = failure_heading(&format!("frame {frame} differs"));
    text += &format!("  Its checksum was recorded as {recorded}, and is {resimulated} here.\n");
    if let Some(matched) = found.last_matched.filter(|matched| matched.get() + 1 < frame.get()) {
        text += &format!(
            "  The frames since {matched} have no checksum, so it may have begun in one.\n"
        );
    }
    text += &match found.keyframe {
        None => "  No keyframe follows that could name the fields.\n".to_owned(),
        Some(at) if found.diff.is_empty() => {
            format!("  By the keyframe of frame {at}, no field differs.\n")
        }
        Some(at) => {
            field_table([&format!("field at frame {at}"), "recorded", "resimulated"], &found.diff)
        }
    };
    text.extend(found.replaced_at.map(|at| {
        format!("  The recorder adopted another peer's state at frame {at}; checking went on from there.\n")
    }));
    text
}

pub(crate) fn rollback(rollback: Rollback) -> String {
    let depth = rollback.from_frame.get().saturating_sub(rollback.to_frame.get());
    format!("from frame {} to {} ({depth} deep)", rollback.from_frame, rollback.to_frame)
}

/// What repeating a dump's rollbacks showed, and what to do next.
pub fn as_played(dump: &Dump, found: &AsPlayed) -> String {
    let [writer, other] = dump.peers.each_ref().map(|peer| printable(&peer.name));
    let fields =
        |run: &str, fault: &Fault| field_table(["field", run, "straight run"], &fault.diff);
    let after = |fault: &Fault| {
        (fault.rollback).map_or("with no rollback before it".to_owned(), |last| {
            format!("after the rollback {}", rollback(last))
        })
    };
    let exactness = |fault: &Fault, peer: &str| {
        if dump.peers[0].checksum.is_none() {
            return String::new();
        }
        let is = if fault.matches_dump { "is" } else { "is not" };
        format!(
            "  The state that this gives {is} the one that {peer} had at frame {}.\n",
            dump.frame
        )
    };
    let healthy =
        format!("{writer} had the state that a straight run gives, so {other} went wrong");
    let mut text = match (found.finding, &found.fault) {
        (Finding::Nondeterministic, Some(fault)) => {
            failure_heading(&format!("frame {} differs between two straight runs", fault.frame))
                + &field_table(["field", "one run", "another"], &fault.diff)
                + "  The game is not deterministic, even without rollback.\n"
        }
        (Finding::DependsOnPredicted, Some(fault)) => {
            let heading =
                format!("frame {} depends on whether an input is `Predicted`", fault.frame);
            failure_heading(&heading)
                + &field_table(["field", "as guesses", "as confirmed"], &fault.diff)
                + "  The same inputs give another state as guesses, with no rollback. A right guess is not\n  \
                   simulated again, so `advance` must treat `Predicted` and `Confirmed` alike.\n"
        }
        (Finding::OtherSide, Some(fault)) => {
            failure_heading(&format!("frame {} differs {}", fault.frame, after(fault)))
                + &fields("rolled back", fault)
                + &format!("  {healthy}. That rollback was tried in its place.\n")
                + &exactness(fault, &other)
        }
        (_, Some(fault)) => {
            failure_heading(&format!("reproduced: frame {} differs {}", fault.frame, after(fault)))
                + &fields("as played", fault)
                + &exactness(fault, &writer)
        }
        (Finding::OtherSide, None) => {
            success(&format!("at frame {} {healthy}", dump.frame))
                + &field_table(["field", &writer, &other], &dump.diff)
                + &format!(
                    "  No rollback that was tried here goes wrong. Replay the dump that {other} wrote.\n"
                )
        }
        (_, None) if dump.peers[0].checksum.is_none() => {
            success("not reproduced: as played, the game follows a straight run")
                + &format!(
                    "  The dump lacks {writer}'s checksum. Replay the one that {other} wrote.\n"
                )
        }
        (_, None) => {
            success(&format!(
                "not reproduced: as played, frame {} is as a straight run gives it",
                dump.frame
            )) + &format!(
                "  {writer} had another state. The fault is fixed in this build, or lay in that machine.\n"
            )
        }
    };
    let (repeated, from) = (counted(found.rollbacks, "rollback"), found.from_frame);
    text += &format!("  Played from frame {from}, with {repeated}.\n");
    if let (Finding::Reproduced, Some(fault), Some(agreed)) =
        (found.finding, &found.fault, &dump.last_agreed)
        && fault.matches_dump
        && fault.frame <= agreed.frame
    {
        text += &format!(
            "  The peers agreed at frame {}, so at first both went wrong alike.\n",
            agreed.frame
        );
    }
    if !found.reaches_agreed_state {
        text += "  The straight run misses the last state that both peers had: some state is not in \
                 the snapshot, or this is another build.\n";
    }
    text
}

/// A `FAIL` line for each message.
pub fn fail_lines(messages: &[String]) -> String {
    messages.iter().map(|message| failure_heading(&printable(message))).collect()
}

/// How two files differ. `names` head their columns, and `flaws` say why either cannot be trusted.
pub fn comparison(found: &Comparison, names: [&str; 2], flaws: &[String]) -> String {
    let table = |heading: &str, diff| field_table([heading, names[0], names[1]], diff);
    let mut text = fail_lines(flaws);
    if flaws.is_empty() && found.is_same() {
        let [first, last] = found.compared;
        text += &success(&format!("no input or state differs from frame {first} to {last}"));
    }
    if let Some(inputs) = &found.inputs {
        text += &failure_heading(&format!("the inputs of frame {} differ", inputs.frame));
        text += &table("player", &inputs.diff);
    }
    if let Some(frame) = found.frame {
        text += &failure_heading(&format!("frame {frame} differs"));
        text += &match found.diff_frame {
            Some(at) if found.diff.is_empty() => format!("  At frame {at}, no field differs.\n"),
            Some(at) if at != frame => table(&format!("field at frame {at}"), &found.diff),
            _ => table("field", &found.diff),
        };
    }
    text + &table("setting", &found.settings) + &notes(&found.notes)
}
