//! Synthetic players for any input type that implements `Arbitrary`.

use std::iter;
use std::ops::RangeInclusive;

use arbitrary::{Arbitrary, Unstructured};
use lagstorm_core::Input;
use lagstorm_rollback::MAX_INPUT_BYTES;
use lagstorm_scenario::InputStyle;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::game::Presses;

/// A list or text grows with the bytes that it is made from, and inputs must stay small.
const SPARE_BYTES: usize = 32;

/// A draw can fail, or give the value that is held already.
const MAX_DRAWS: usize = 16;

const STANCES: usize = 6;
const STANCE_FRAMES: RangeInclusive<u32> = 6..=40;
const MOTIONS: usize = 4;
const MOTION_STEPS: RangeInclusive<u32> = 3..=6;
const STEP_FRAMES: RangeInclusive<u32> = 2..=5;

/// An endless series of [`Arbitrary`] inputs, which follows from `seed` alone on every platform.
///
/// `Mash` changes on 9 frames in 10, and `Hold` on 1 in 8. `Combos` holds one of a few favourite
/// inputs, or none, and in between plays one of a few short motions that it has practised.
pub fn arbitrary_player<I>(style: InputStyle, seed: u64) -> Presses<I>
where
    I: Input + for<'a> Arbitrary<'a>,
{
    let dice = Xoshiro256PlusPlus::seed_from_u64(seed);
    match style {
        InputStyle::Idle => Box::new(iter::repeat_with(I::default)),
        InputStyle::Mash => Box::new(changing(dice, 9, 10)),
        InputStyle::Hold => Box::new(changing(dice, 1, 8)),
        _ => Box::new(combos(dice)),
    }
}

/// An input other than `held`, if the type seems to have one.
fn other_than<I>(held: &I, dice: &mut Xoshiro256PlusPlus) -> I
where
    I: Input + for<'a> Arbitrary<'a>,
{
    let (least, most) = I::size_hint(0);
    let len = most.unwrap_or(least.saturating_add(SPARE_BYTES)).min(MAX_INPUT_BYTES);
    let draw = |_| {
        let bytes: Vec<u8> = (0..len).map(|_| dice.random()).collect();
        I::arbitrary(&mut Unstructured::new(&bytes)).ok()
    };
    (0..MAX_DRAWS).filter_map(draw).find(|drawn| drawn != held).unwrap_or_else(|| held.clone())
}

fn changing<I>(mut dice: Xoshiro256PlusPlus, times: u32, in_frames: u32) -> impl Iterator<Item = I>
where
    I: Input + for<'a> Arbitrary<'a>,
{
    let mut held = I::default();
    iter::repeat_with(move || {
        if dice.random_ratio(times, in_frames) {
            held = other_than(&held, &mut dice);
        }
        held.clone()
    })
}

fn combos<I>(mut dice: Xoshiro256PlusPlus) -> impl Iterator<Item = I>
where
    I: Input + for<'a> Arbitrary<'a>,
{
    let mut stances = vec![I::default()];
    stances.resize_with(STANCES, || other_than(&I::default(), &mut dice));
    let mut practise = || {
        let (mut motion, mut held) = (Vec::new(), I::default());
        for _ in 0..dice.random_range(MOTION_STEPS) {
            held = other_than(&held, &mut dice);
            motion.extend(iter::repeat_n(held.clone(), dice.random_range(STEP_FRAMES) as usize));
        }
        motion
    };
    let motions: [Vec<I>; MOTIONS] = std::array::from_fn(|_| practise());
    let phrase = move || {
        let stance = stances[dice.random_range(0..STANCES as u32) as usize].clone();
        let motion = motions[dice.random_range(0..MOTIONS as u32) as usize].clone();
        iter::repeat_n(stance, dice.random_range(STANCE_FRAMES) as usize).chain(motion)
    };
    iter::repeat_with(phrase).flatten()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const FRAMES: usize = 8000;

    fn presses<I: Input + for<'a> Arbitrary<'a>>(style: InputStyle, seed: u64) -> Vec<I> {
        arbitrary_player(style, seed).take(FRAMES).collect()
    }

    fn share_of_changes<I: PartialEq>(presses: &[I]) -> f64 {
        presses.windows(2).filter(|pair| pair[0] != pair[1]).count() as f64 / FRAMES as f64
    }

    #[test]
    fn mash_and_hold_change_at_their_rates_even_with_one_button() {
        for (style, rate) in [(InputStyle::Mash, 0.9), (InputStyle::Hold, 0.125)] {
            assert!((share_of_changes(&presses::<bool>(style, 1)) - rate).abs() < 0.02);
            assert!((share_of_changes(&presses::<u32>(style, 1)) - rate).abs() < 0.02);
        }
        assert_eq!(presses::<u32>(InputStyle::Idle, 1), [0; FRAMES]);
    }

    #[test]
    fn combos_come_back_to_a_few_inputs_and_to_rest() {
        let values = |style| presses::<u32>(style, 1).into_iter().collect::<BTreeSet<_>>();
        let practised = values(InputStyle::Combos);
        assert!((15..=30).contains(&practised.len()) && practised.contains(&0), "{practised:?}");
        assert!(values(InputStyle::Hold).len() > 900);
    }

    #[test]
    fn a_seed_gives_the_same_presses_everywhere() {
        assert_eq!(presses::<u16>(InputStyle::Mash, 7)[..4], [46045, 25330, 19802, 42219]);
        assert_ne!(presses::<u16>(InputStyle::Combos, 7), presses::<u16>(InputStyle::Combos, 8));
    }

    #[test]
    fn text_stays_short_and_a_type_with_one_value_is_no_trouble() {
        let longest = presses::<String>(InputStyle::Mash, 1).iter().map(String::len).max();
        assert!((1..=SPARE_BYTES).contains(&longest.unwrap()));
        assert_eq!(presses::<()>(InputStyle::Combos, 1).len(), FRAMES);
    }
}
