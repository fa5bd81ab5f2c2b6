//! `inputs`: a style, a script or a replay.

use super::fields::Field;
use super::{FRAME_UNITS, datum};
use crate::attachment::AttachmentKind;
use crate::error::{Problem, quoted};
use crate::{GameInfo, InputStyle, Inputs, MAX_PLAYERS, ScriptStep, units};

pub(crate) const DEFAULT_INPUTS: Inputs = Inputs::Style(InputStyle::Combos);

pub(super) const KEYS: &[&str] = &["script", "replay", "player", "repeat"];
pub(super) const STEP_KEYS: &[&str] = &["press", "for"];

const MAX_STEPS: usize = 10_000;
/// A day, at the highest tick rate.
const MAX_STEP_FRAMES: u64 = 86_400_000;

const REPLAY: AttachmentKind =
    AttachmentKind { stem: "inputs", extension: "jsonl", max_mebibytes: 64 };

#[derive(Clone, Copy)]
pub(super) struct InputReader<'a> {
    pub(super) game: &'a GameInfo,
    pub(super) tick_rate: u32,
}

impl InputReader<'_> {
    pub(super) fn read(self, field: Field) -> Result<Inputs, Problem> {
        if !field.is_map() {
            return field.named().map(Inputs::Style);
        }
        let fields = field.fields(&[KEYS])?;
        let repeat = fields.parse("repeat", units::flag)?.unwrap_or(false);
        match (fields.get("script"), fields.get("replay"), fields.get("player")) {
            (Some(_), None, Some(player)) => Err(player.problem("goes only with `replay`")),
            (Some(steps), None, None) => {
                Ok(Inputs::Script { script: self.script(steps)?.into(), repeat })
            }
            (None, Some(file), player) => {
                let replay = file.attachment(REPLAY)?;
                let check = self.game.input_checks().map(|checks| checks.replay);
                let players =
                    check.map_or(Ok(MAX_PLAYERS), |it| it(replay.bytes(), self.game.name()));
                let players = players.map_err(|cause| file.problem(cause))? as u64;
                let number = |it: Field| it.parse(|text| units::whole(text, 1..=players, &[]));
                let player = player.map(number).transpose()?.map(|number| number as usize);
                Ok(Inputs::Replay { replay, player, repeat })
            }
            _ => Err(field.problem("needs either `script` or `replay`")),
        }
    }

    fn script(self, list: Field) -> Result<Vec<ScriptStep>, Problem> {
        if let Some(extra) = list.items().nth(MAX_STEPS) {
            return Err(extra.problem("this is over the limit of 10,000 steps"));
        } else if list.items().len() == 0 {
            return Err(list.problem("needs at least one step, as in `{press: 1, for: 1s}`"));
        }
        list.items().map(|item| self.step(Field { key: "a step", ..item })).collect()
    }

    fn step(self, item: Field) -> Result<ScriptStep, Problem> {
        let fields = item.fields(&[STEP_KEYS])?;
        let press = fields.read("press", |field| {
            let press = datum(field);
            let checked = self.game.input_checks().map_or(Ok(()), |checks| (checks.press)(&press));
            checked.map(|()| press).map_err(|cause| field.problem(cause))
        })?;
        Ok(ScriptStep {
            press,
            frames: fields.parse("for", |text| self.frames(text))?.unwrap_or(1),
        })
    }

    fn frames(self, text: &str) -> Result<u64, String> {
        let unit = text.trim_start_matches(|c: char| !c.is_alphabetic()).trim().to_lowercase();
        if unit.is_empty() {
            let [typed, digits] = [quoted(text), text.trim().to_owned()];
            Err(format!("{typed} needs a unit; did you mean `{digits} frames` or `{digits}ms`?"))
        } else if FRAME_UNITS.contains(&unit.as_str()) {
            units::whole(text, 1..=MAX_STEP_FRAMES, FRAME_UNITS)
        } else {
            let frames = units::duration(text)?.as_secs_f64() * f64::from(self.tick_rate);
            Ok((frames.round() as u64).max(1))
        }
    }
}
