//! Presses that a scenario gives: a script, a recorded match, or a bot by its name.

use std::rc::Rc;

use lagstorm_core::{Game, Input, Value};
use lagstorm_rollback::replay::{ReadError, Replay};
use lagstorm_scenario::{Attachment, InputChecks, Inputs, Peer, Scenario};

use crate::game::GameFactory;
use crate::game::factory::{Maker, Player};
use crate::observer::datum;
use crate::sim::ProcessError;

/// Each input, and for how many frames it is held.
type Steps<I> = Rc<[(I, u64)]>;

pub(crate) fn checks<I: Input>() -> InputChecks {
    InputChecks {
        press: |press| datum::input::<I>(press).map(drop),
        replay: |file, game| recorded::<I>(file, game).map(|frames| frames[0].len()),
    }
}

/// Each frame's inputs. There is a frame, and it has a player.
fn recorded<I: Input>(file: &[u8], game: &str) -> Result<Vec<Vec<I>>, String> {
    let replay = Replay::read(file).map_err(|error| match error {
        ReadError::NewerFormat { .. } => error.to_string(),
        // A scenario can name any file, and the cause may quote it.
        _ => "this is not a valid replay; `lagstorm replay` on it says more".to_owned(),
    })?;
    if replay.header().game != game {
        return Err(format!("it is a replay of `{}`, not of `{game}`", replay.header().game));
    }
    let mut frames: Vec<Vec<I>> = Vec::new();
    for frame in replay.frames() {
        let inputs = frame.inputs::<I>().map_err(|error| error.to_string())?;
        frames.push(inputs.iter().map(|input| input.value().clone()).collect());
    }
    match frames.first() {
        Some(inputs) if !inputs.is_empty() => Ok(frames),
        _ => Err("the replay has no inputs".to_owned()),
    }
}

/// The seed that the first replay's game began with, without which its inputs would play another match.
pub(crate) fn recorded_seed(scenario: &Scenario) -> Option<u64> {
    let file = scenario.peers.iter().find_map(|peer| match &peer.inputs {
        Inputs::Replay { replay, .. } => Some(replay),
        _ => None,
    })?;
    match Replay::read(file.bytes()).ok()?.header().setup.get("seed")? {
        &Value::Integer(seed) => Some(seed as u64),
        _ => None,
    }
}

/// `skipped` frames are left out, the first time through.
fn play<G: Game>(steps: Steps<G::Input>, repeats: bool, skipped: usize) -> Player<G> {
    let positions = (0..steps.len()).cycle().take(if repeats { usize::MAX } else { steps.len() });
    let held = move |at: usize| std::iter::repeat_n(steps[at].0.clone(), steps[at].1 as usize);
    Player::Blind(Box::new(positions.flat_map(held).skip(skipped)))
}

impl<F: GameFactory> Maker<'_, F> {
    /// The players of one of `peer`'s processes. `first_player` is its first one's place in the match.
    pub(crate) fn players_of(
        &self,
        peer: &Peer,
        process: &str,
        first_player: usize,
        game: &str,
    ) -> Result<Vec<Player<F::Game>>, ProcessError> {
        let each = 0..peer.players;
        Ok(match &peer.inputs {
            _ if each.is_empty() => Vec::new(),
            Inputs::Style(style) => {
                each.map(|index| self.player_or_bot(*style, process, index)).collect()
            }
            Inputs::Script { script, repeat, .. } => {
                let steps = script.iter().map(|step| {
                    let input = step.press.as_ref().map(datum::input).transpose()?;
                    Ok((input.unwrap_or_default(), step.frames))
                });
                let steps: Steps<_> = steps.collect::<Result<_, String>>()?;
                each.map(|_| play(steps.clone(), *repeat, 0)).collect()
            }
            Inputs::Replay { replay, player, repeat, .. } => {
                let frames = recorded::<<F::Game as Game>::Input>(replay.bytes(), game)?;
                let first = player.map_or(first_player, |number| number - 1);
                // A press applies the delay later, and each is to fall on the frame that it had.
                let delay = peer.session.input_delay.at_first() as usize;
                let steps =
                    |player: usize| frames.iter().map(move |it| (it[player % it.len()].clone(), 1));
                each.map(|index| play(steps(first + index).collect(), *repeat, delay)).collect()
            }
            Inputs::Bot { bot, model, .. } => {
                let model = model.as_ref().map(Attachment::bytes);
                let make =
                    |index| self.factory.named_bot(bot, model, self.input_seed(process, index));
                let bots: Option<_> = each.map(|index| make(index).map(Player::Sighted)).collect();
                bots.ok_or_else(|| {
                    format!("the game declares the bot `{bot}`, but does not make it")
                })?
            }
            _ => return Err("this kind of input cannot be played".into()),
        })
    }
}
