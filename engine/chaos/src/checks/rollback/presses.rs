//! What each process's players really pressed, and the frame that each press is for.

use lagstorm_core::{Input, InputStatus, PlayerInput, Value, canonical};
use lagstorm_scenario::{InputDelay, PredictorKind, Situation};
use serde::Serialize;

use super::Referee;
use super::delays::AUTO_DELAYS;
use super::log::{Horizon, Log};

/// One player's inputs in one process. Its frames count from that process's first, which is 1.
struct Tape<I> {
    inputs: Log<I>,
    presses: u64,
    filled_through: u64,
    last: I,
}

pub(super) struct Presses<I> {
    /// For each life, a tape for each of its players.
    tapes: Vec<Vec<Tape<I>>>,
    /// For each life and peer, the processes whose presses fit all that it has confirmed of that
    /// peer since the peer joined. Empty if it has confirmed nothing yet.
    candidates: Vec<Vec<Vec<usize>>>,
}

impl<I: Input> Tape<I> {
    fn fill_through(&mut self, frame: u64) {
        (self.filled_through + 1..=frame).for_each(|gap| self.inputs.set(gap, self.last.clone()));
        self.filled_through = self.filled_through.max(frame);
    }
}

impl<I: Input> Presses<I> {
    pub(super) fn new() -> Self {
        Self { tapes: Vec::new(), candidates: Vec::new() }
    }

    pub(super) fn add_life(&mut self, referee: &Referee, life: usize) {
        let tape = |_| {
            let mut tape =
                Tape { inputs: Log::default(), presses: 0, filled_through: 0, last: I::default() };
            tape.fill_through(referee.lives[life].delay.filled_through);
            tape
        };
        self.tapes.push((0..referee.peer_of(life).players).map(tape).collect());
        self.candidates.push(vec![Vec::new(); referee.peers.len()]);
    }

    /// A press that lands on a filled frame is discarded, and a gap before it repeats the last input.
    pub(super) fn record(&mut self, referee: &mut Referee, life: usize, player: usize, input: &I) {
        let (tape, delay) = (&mut self.tapes[life][player], &mut referee.lives[life].delay);
        tape.presses += 1;
        let frame = tape.presses + u64::from(delay.frames);
        if frame > tape.filled_through {
            tape.fill_through(frame - 1);
            tape.last = input.clone();
            tape.fill_through(frame);
            delay.filled_through = frame;
        }
    }

    pub(super) fn trim(&mut self, referee: &Referee, horizon: &Horizon) {
        for (tapes, life) in self.tapes.iter_mut().zip(&referee.lives) {
            // A joiner's first frame may lie further ahead than the horizon reaches.
            let has_played = life.first_frame.is_some_and(|it| life.progress.confirmed >= it);
            for tape in tapes.iter_mut().filter(|_| has_played) {
                tape.inputs.trim(horizon, life.frame_offset());
            }
        }
    }

    /// Fills `real` with what a member's frame should hold, and says how `used` differs.
    pub(super) fn check(
        &mut self,
        referee: &mut Referee,
        life: usize,
        frame: u64,
        used: &[PlayerInput<I>],
        real: &mut Vec<PlayerInput<I>>,
    ) -> Result<(), String> {
        real.clear();
        for owner in 0..referee.peers.len() {
            let players = referee.player_ids(owner);
            if players.is_empty() {
                continue;
            }
            let is_present = self.seat(referee, life, owner, frame);
            for (index, player) in players.enumerate() {
                let whose = || format!("player {player} (on {})", referee.name(owner));
                let used = &used[player];
                let expected = if is_present {
                    let press = self.press(referee, (life, owner, index), frame, used.value());
                    let press =
                        press.ok_or_else(|| format!("before {} had pressed it", whose()))?;
                    PlayerInput::new(press.clone(), InputStatus::Confirmed)
                } else {
                    PlayerInput::new(I::default(), InputStatus::Absent)
                };
                if !is_same(expected.value(), used.value()) || expected.status() != used.status() {
                    let [used, expected] = [used, &expected].map(shown);
                    return Err(format!("with {used} for {}, not {expected}", whose()));
                }
                real.push(expected);
            }
            if is_present {
                referee.look_for_bridge(life, owner, frame);
            }
        }
        Ok(())
    }

    /// Says if `used` has an input that no process pressed for `frame`. Absences are taken as given:
    /// a wrong one parts a process from its match, which shows at the end.
    pub(super) fn check_any(
        &self,
        referee: &Referee,
        frame: u64,
        used: &[PlayerInput<I>],
    ) -> Result<(), String> {
        for (owner, lives) in referee.lives_of.iter().enumerate() {
            for (index, player) in referee.player_ids(owner).enumerate() {
                let used = &used[player];
                let mut presses =
                    lives.iter().filter_map(|&it| pressed(&self.tapes, referee, it, index, frame));
                let is_real = match used.status() {
                    InputStatus::Confirmed => presses.any(|press| is_same(press, used.value())),
                    InputStatus::Absent => is_same(&I::default(), used.value()),
                    _ => false,
                };
                if !is_real {
                    let (used, owner) = (shown(used), referee.name(owner));
                    return Err(format!(
                        "with {used} for player {player}, which {owner} never pressed"
                    ));
                }
            }
        }
        Ok(())
    }

    /// Says if a guess in `used`, for a member's new frame, is not what its predictor would give.
    pub(super) fn check_guesses(
        &self,
        referee: &Referee,
        life: usize,
        frame: u64,
        used: &[PlayerInput<I>],
    ) -> Result<(), String> {
        let (ours, predictor) = (&referee.lives[life], referee.peer_of(life).session.predictor);
        for (owner, candidates) in self.candidates[life].iter().enumerate() {
            for (index, player) in referee.player_ids(owner).enumerate() {
                let Some(guess) =
                    used.get(player).filter(|it| it.status() == InputStatus::Predicted)
                else {
                    continue;
                };
                // Its last real input is that of some frame from the confirmed one on.
                let is_recent = |&it: &usize| {
                    let mut presses = (ours.progress.confirmed..frame)
                        .filter_map(|frame| pressed(&self.tapes, referee, it, index, frame));
                    presses.any(|press| is_same(press, guess.value()))
                };
                let is_right = match predictor {
                    _ if owner == ours.peer => false,
                    PredictorKind::Neutral => is_same(&I::default(), guess.value()),
                    PredictorKind::RepeatLast
                        if ours.seats[owner].is_settled() && !candidates.is_empty() =>
                    {
                        candidates.iter().any(is_recent)
                    }
                    _ => true,
                };
                if !is_right {
                    return Err(format!(
                        "with {} for player {player}, unlike its predictor",
                        shown(guess)
                    ));
                }
            }
        }
        Ok(())
    }

    /// Moves `life`'s view of `owner` on to `frame`, and gives whether that peer is present.
    fn seat(&mut self, referee: &mut Referee, life: usize, owner: usize, frame: u64) -> bool {
        let seat = &mut referee.lives[life].seats[owner];
        let (change, is_present) = (seat.advance_to(frame), seat.is_present);
        let candidates = &mut self.candidates[life][owner];
        if is_present && (change.is_some() || candidates.is_empty()) {
            let since = change.map(|change| change.from).or((frame == 1).then_some(1));
            let began_then = |it: &&usize| {
                since.is_none_or(|since| referee.lives[**it].frame_offset() + 1 == since)
            };
            *candidates = referee.lives_of[owner].iter().filter(began_then).copied().collect();
        }
        is_present
    }

    /// What one of `owner`'s players pressed for `frame`. `used` chooses among several processes.
    fn press(
        &mut self,
        referee: &Referee,
        (life, owner, player): (usize, usize, usize),
        frame: u64,
        used: &I,
    ) -> Option<&I> {
        let tapes = &self.tapes;
        let press = |it: usize| pressed(tapes, referee, it, player, frame);
        let fits = |it: &usize| press(*it).is_some_and(|press| is_same(press, used));
        let candidates = &mut self.candidates[life][owner];
        if candidates.len() > 1 && candidates.iter().any(fits) {
            candidates.retain(fits);
        }
        candidates.iter().rev().find_map(|&it| press(it))
    }
}

/// The input of one of `life`'s players for a frame of the match.
fn pressed<'a, I>(
    tapes: &'a [Vec<Tape<I>>],
    referee: &Referee,
    life: usize,
    player: usize,
    frame: u64,
) -> Option<&'a I> {
    tapes[life][player].inputs.get(frame.checked_sub(referee.lives[life].frame_offset())?)
}

impl Referee {
    /// The scenario has set the delay.
    pub(crate) fn handle_delay_setting(&mut self, life: usize, setting: InputDelay) {
        self.pace.is_upset = true;
        let delay = &mut self.lives[life].delay;
        delay.is_auto = setting == InputDelay::Auto;
        if let InputDelay::Frames(frames) = setting {
            let before = std::mem::replace(&mut delay.frames, frames);
            self.extend_lapses(life, frames.saturating_sub(before));
        }
    }

    /// The node has.
    pub(crate) fn handle_delay_report(&mut self, life: usize, frames: u32) {
        if !self.lives[life].delay.is_auto {
            let what = format_args!("changed its input delay to {frames}, though it is not `auto`");
            return self.violate(life, "wrong-input", what);
        }
        let before = std::mem::replace(&mut self.lives[life].delay.frames, frames);
        self.lives[life].delay.changed_at = self.lives[life].woke_at;
        self.pace.is_upset |= frames > before;
        self.extend_lapses(life, frames.saturating_sub(before));
        // A delay that was set by hand may begin above the range.
        let is_allowed = frames + 1 == before || frames > before && AUTO_DELAYS.contains(&frames);
        if self.lives[life].is_session && !(is_allowed && frames > 0) {
            let what = format_args!("moved its automatic input delay from {before} to {frames}");
            self.violate(life, "wrong-delay", what);
        }
        self.reach_if(true, Situation::AutoDelay);
    }
}

/// Bytes settle what `==` cannot: a NaN, or a field that is not sent.
fn is_same<I: Input>(a: &I, b: &I) -> bool {
    a == b || bytes_of(a) == bytes_of(b)
}

pub(super) fn bytes_of(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    canonical::encode(value, &mut bytes).expect("it has been serialised before");
    bytes
}

pub(super) fn tree_of(value: &impl Serialize) -> Value {
    Value::of(value).unwrap_or(Value::Null)
}

fn shown<I: Serialize>(input: &PlayerInput<I>) -> String {
    match input.status() {
        InputStatus::Confirmed => tree_of(input.value()).to_string(),
        InputStatus::Absent => "no input".to_owned(),
        _ => format!("the guess {}", tree_of(input.value())),
    }
}
