//! A predictor that learns a player's habits.

use std::collections::BTreeMap;

use lagstorm_core::Input;

use super::Predictor;

/// How many runs of one input the longest context looks back over, the current one included.
const ORDER: usize = 3;

/// Each context remembers this many of its latest runs, so habits can change.
const RUNS_KEPT: usize = 24;

/// A run counts this many times more for each further input of its context that matches.
const WEIGHT_PER_ORDER: u32 = 3;

/// Past either limit the predictor starts afresh, which bounds its memory at about 150 KiB.
const MAX_CONTEXTS: usize = 2048;
const MAX_SYMBOLS: usize = NO_SYMBOL as usize;

const NO_SYMBOL: u8 = u8::MAX;

/// The inputs of the latest runs, newest first, as indexes into `Markov::symbols`.
type Context = [u8; ORDER];

/// Learns, from a player's real inputs, how long each input is held after the ones before it and
/// what follows, and guesses a change on the frame where one has usually come.
///
/// Where it has seen no habit, it guesses as [`RepeatLast`](super::RepeatLast) does.
#[derive(Clone, Debug)]
pub struct Markov<I> {
    symbols: Vec<I>,
    habits: BTreeMap<Context, Habit>,
    context: Context,
    held_frames: u32,
    /// How the current run is expected to end.
    expected: Option<Run>,
}

impl<I: Input> Default for Markov<I> {
    fn default() -> Self {
        Self::starting_at(I::default())
    }
}

impl<I: Input> Markov<I> {
    fn starting_at(input: I) -> Self {
        let context = followed_by([NO_SYMBOL; ORDER], 0);
        Self {
            symbols: vec![input],
            habits: BTreeMap::new(),
            context,
            held_frames: 0,
            expected: None,
        }
    }

    /// How the run in `context` is expected to end, given that it has lasted `held_frames`: on the
    /// first frame where one habitual change is likelier than holding on.
    fn expected_run(&self, context: Context, held_frames: u32) -> Option<Run> {
        let mut seen: [&[Run]; ORDER] = [&[]; ORDER];
        for (runs, context) in seen.iter_mut().zip(prefixes(context)) {
            *runs = self.habits.get(&context).map_or(&[], Habit::runs);
        }
        let weight = |counts: &dyn Fn(&Run) -> bool| {
            let count = |runs: &[Run]| runs.iter().filter(|run| counts(run)).count() as u32;
            seen.iter().rev().fold(0, |weight, runs| weight * WEIGHT_PER_ORDER + count(runs))
        };
        // One run alone may be chance, and so may a few among many others.
        let is_habit = |run: &Run| {
            let is_alike =
                |other: &Run| other.next == run.next && other.frames.abs_diff(run.frames) <= 1;
            seen[0].iter().filter(|other| is_alike(other)).count() >= 2
                && 3 * weight(&is_alike) >= weight(&|_| true)
        };
        let is_ahead = |run: &Run| u32::from(run.frames) >= held_frames && run.frames < u8::MAX;
        (seen[0].iter().filter(|run| is_ahead(run) && is_habit(run)))
            .map(|run| (*run, weight(&|other| other == run)))
            .filter(|(run, votes)| *votes > weight(&|other| other.frames > run.frames))
            .min_by_key(|(run, votes)| (run.frames, std::cmp::Reverse(*votes)))
            .map(|(run, _)| run)
    }
}

impl<I: Input> Predictor<I> for Markov<I> {
    fn observe(&mut self, input: &I) {
        if self.symbols[usize::from(self.context[0])] == *input {
            self.held_frames = self.held_frames.saturating_add(1);
            if self.expected.is_some_and(|run| u32::from(run.frames) < self.held_frames) {
                self.expected = self.expected_run(self.context, self.held_frames);
            }
            return;
        }
        let symbol = self.symbols.iter().position(|known| known == input).unwrap_or_else(|| {
            self.symbols.push(input.clone());
            self.symbols.len() - 1
        });
        if symbol >= MAX_SYMBOLS || self.habits.len() >= MAX_CONTEXTS {
            *self = Self::starting_at(input.clone());
        } else {
            let frames = u8::try_from(self.held_frames).unwrap_or(u8::MAX);
            for context in prefixes(self.context) {
                self.habits.entry(context).or_default().record(Run { frames, next: symbol as u8 });
            }
            self.context = followed_by(self.context, symbol as u8);
        }
        self.held_frames = 1;
        self.expected = self.expected_run(self.context, 1);
    }

    fn predict(&mut self, mut ahead: u32) -> I {
        let (mut context, mut held_frames, mut expected) =
            (self.context, self.held_frames, self.expected);
        while let Some(run) = expected
            && let Some(beyond @ 1..) = ahead.checked_sub(u32::from(run.frames) - held_frames)
        {
            (context, held_frames, ahead) = (followed_by(context, run.next), 1, beyond - 1);
            expected = if ahead > 0 { self.expected_run(context, 1) } else { None };
        }
        self.symbols[usize::from(context[0])].clone()
    }
}

fn followed_by(mut context: Context, symbol: u8) -> Context {
    context.rotate_right(1);
    context[0] = symbol;
    context
}

/// The context's newest input alone, then its newest two, and so on.
fn prefixes(context: Context) -> impl Iterator<Item = Context> {
    let known = context.iter().take_while(|&&symbol| symbol != NO_SYMBOL).count();
    (1..=known).map(move |len| {
        let mut shorter = context;
        shorter[len..].fill(NO_SYMBOL);
        shorter
    })
}

/// One stretch of a held input, and the input that ended it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Run {
    /// `u8::MAX` stands for anything that long or longer.
    frames: u8,
    next: u8,
}

/// The latest runs in one context, oldest first.
#[derive(Clone, Debug, Default)]
struct Habit {
    runs: [Run; RUNS_KEPT],
    len: usize,
}

impl Habit {
    fn record(&mut self, run: Run) {
        if self.len == RUNS_KEPT {
            self.runs.rotate_left(1);
        } else {
            self.len += 1;
        }
        self.runs[self.len - 1] = run;
    }

    fn runs(&self) -> &[Run] {
        &self.runs[..self.len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOTION: [u8; 12] = [0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 1, 3];

    #[test]
    fn a_repeated_motion_is_foreseen_from_any_point_in_it() {
        let mut markov = Markov::default();
        MOTION.iter().cycle().take(60).for_each(|input| markov.observe(input));
        for (frame, input) in MOTION.iter().enumerate() {
            let guesses: Vec<u8> = (1..=15).map(|ahead| markov.predict(ahead)).collect();
            let real: Vec<u8> = MOTION.iter().cycle().skip(frame).take(15).copied().collect();
            assert_eq!(guesses, real);
            markov.observe(input);
        }
    }

    #[test]
    fn an_input_held_past_its_habit_is_repeated() {
        let mut markov = Markov::default();
        MOTION.iter().cycle().take(60).chain(&[0; 300]).for_each(|input| markov.observe(input));
        assert_eq!(markov.predict(8), 0);
    }

    #[test]
    fn analogue_inputs_do_not_grow_it() {
        let mut markov = Markov::default();
        for input in (0..50_000_u32).map(|frame| frame.wrapping_mul(frame) % 1009) {
            markov.observe(&input);
            assert!(markov.symbols.len() <= MAX_SYMBOLS);
            assert!(markov.habits.len() < MAX_CONTEXTS + ORDER);
        }
    }
}
