//! `inputs`: a style, a bot, a script or a replay.

use super::fields::Field;
use super::{FRAME_UNITS, datum};
use crate::attachment::AttachmentKind;
use crate::error::{Problem, quoted};
use crate::{GameInfo, InputStyle, Inputs, MAX_PLAYERS, Named, ScriptStep, names, units};

pub(crate) const DEFAULT_INPUTS: Inputs = Inputs::Style(InputStyle::Combos);

pub(super) const KEYS: &[&str] = &["script", "replay", "player", "repeat", "bot", "model"];
pub(super) const STEP_KEYS: &[&str] = &["press", "for"];

const MAX_STEPS: usize = 10_000;
/// A day, at the highest tick rate.
const MAX_STEP_FRAMES: u64 = 86_400_000;

const REPLAY: AttachmentKind =
    AttachmentKind { stem: "inputs", extension: "jsonl", max_mebibytes: 64 };
const MODEL: AttachmentKind =
    AttachmentKind { stem: "model", extension: "json", max_mebibytes: 64 };

#[derive(Clone, Copy)]
pub(super) struct InputReader<'a> {
    pub(super) game: &'a GameInfo,
    pub(super) tick_rate: u32,
}

impl InputReader<'_> {
    pub(super) fn read(self, field: Field) -> Result<Inputs, Problem> {
        if !field.is_map() {
            return field.parse(|typed| self.style_or_bot(typed));
        }
        let fields = field.fields(&[KEYS])?;
        if let Some(name) = fields.get("bot") {
            return match ["script", "replay", "player", "repeat"]
                .iter()
                .find_map(|key| fields.get(key))
            {
                Some(other) => Err(other.problem("does not go with `bot`")),
                None => self.bot(name, fields.get("model")),
            };
        } else if let Some(model) = fields.get("model") {
            return Err(model.problem("goes only with `bot`"));
        }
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
            _ => Err(field.problem("needs one of `bot`, `script` and `replay`")),
        }
    }

    fn style_or_bot(self, typed: &str) -> Result<Inputs, String> {
        let bots = self.game.bots().iter().map(|bot| bot.name.as_str());
        let styles = InputStyle::ALL.iter().map(|(name, _)| *name);
        let index = names::find(InputStyle::WHAT, typed, styles.chain(bots))?;
        Ok(match index.checked_sub(InputStyle::ALL.len()) {
            Some(bot) => Inputs::Bot { bot: self.game.bots()[bot].name.clone(), model: None },
            None => Inputs::Style(InputStyle::ALL[index].1),
        })
    }

    fn bot(self, name: Field, file: Option<Field>) -> Result<Inputs, Problem> {
        let bot = name.parse(|typed| self.game.find_bot(typed))?;
        let checked = |file: Field| {
            let takes_none = || file.problem(format!("{} takes no model", quoted(&bot.name)));
            let (check, model) = (bot.check_model.ok_or_else(takes_none)?, file.attachment(MODEL)?);
            check(model.bytes()).map(|()| model).map_err(|cause| file.problem(cause))
        };
        Ok(Inputs::Bot { bot: bot.name.clone(), model: file.map(checked).transpose()? })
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
