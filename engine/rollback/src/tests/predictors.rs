use crate::{Markov, Neutral, Predictor, RepeatLast};

/// Each pair is an input and how long it is held.
fn watch(markov: &mut Markov<u16>, runs: &[(u16, usize)]) {
    for &(input, frames) in runs {
        (0..frames).for_each(|_| markov.observe(&input));
    }
}

/// The first change that is foreseen after `runs`: how far ahead, and to what.
fn foreseen(runs: &[(u16, usize)]) -> Option<(u32, u16)> {
    let mut markov = Markov::default();
    watch(&mut markov, runs);
    let guesses = (1..300).map(|ahead| (ahead, markov.predict(ahead)));
    guesses.into_iter().find(|&(_, guess)| guess != runs[runs.len() - 1].0)
}

/// Input 1 was held that long before each of those inputs, and has just been pressed again after
/// one that it never followed.
fn foreseen_after(endings: &[(usize, u16)]) -> Option<(u32, u16)> {
    let runs = endings.iter().flat_map(|&(frames, next)| [(1, frames), (next, 1)]);
    foreseen(&runs.chain([(99, 1), (1, 1)]).collect::<Vec<_>>())
}

#[test]
fn the_plain_predictors_give_the_last_input_and_none() {
    let (mut last, mut neutral) = (RepeatLast::default(), Neutral);
    last.observe(&7_u16);
    neutral.observe(&7_u16);
    assert_eq!((last.predict(3), neutral.predict(3)), (7, 0_u16));
}

#[test]
fn a_habit_takes_two_runs_that_end_alike_within_a_frame() {
    assert_eq!(foreseen_after(&[(5, 2)]), None);
    assert_eq!(foreseen_after(&[(5, 2), (5, 2)]), Some((5, 2)));
    assert_eq!(foreseen_after(&[(5, 2), (5, 3)]), None);
    assert_eq!(foreseen_after(&[(5, 2), (7, 2)]), None);
    assert_eq!(foreseen_after(&[(5, 2), (6, 2)]), Some((6, 2)));
}

#[test]
fn a_habit_is_a_third_of_all_runs_and_likelier_than_holding_on() {
    let among = |others: u16| {
        let others = (0..others).map(|n| (2, 10 + n));
        foreseen_after(&others.chain([(5, 2), (5, 2)]).collect::<Vec<_>>())
    };
    assert_eq!([among(4), among(5)], [Some((5, 2)), None]);
    assert_eq!(foreseen_after(&[(5, 2), (5, 2), (9, 3)]), Some((5, 2)));
    assert_eq!(foreseen_after(&[(5, 2), (5, 2), (9, 3), (9, 3)]), Some((9, 3)));
    assert_eq!(foreseen_after(&[(5, 2), (5, 2), (5, 3), (5, 3), (5, 3)]), Some((5, 3)));
}

#[test]
fn a_hold_too_long_to_count_is_not_expected_to_end() {
    assert_eq!(foreseen_after(&[(254, 2), (254, 2)]), Some((254, 2)));
    assert_eq!(foreseen_after(&[(400, 2), (400, 2)]), None);
}

#[test]
fn a_hold_that_outlasts_one_habit_falls_to_the_next() {
    let (short, long) = ([(1, 5), (2, 1)].repeat(3), [(1, 9), (3, 1)].repeat(2));
    let held = |frames| foreseen(&[&short[..], &long, &[(99, 1), (1, frames)]].concat());
    assert_eq!([4, 5, 6, 10].map(held), [Some((2, 2)), Some((1, 2)), Some((4, 3)), None]);
}

#[test]
fn what_came_before_outweighs_what_is_merely_common() {
    let (rare, common) = ([(7, 1), (1, 5), (2, 1)].repeat(2), [(8, 1), (1, 5), (3, 1)]);
    let after_7 = |commons| {
        foreseen(&[&rare[..], &common.repeat(commons), &[(99, 1), (7, 1), (1, 1)]].concat())
    };
    assert_eq!([after_7(7), after_7(9)], [Some((5, 2)), Some((5, 3))]);
}

#[test]
fn only_the_last_24_runs_count() {
    let after = |new| foreseen_after(&[vec![(5, 2); 100], vec![(5, 3); new]].concat());
    assert_eq!([after(11), after(13)], [Some((5, 2)), Some((5, 3))]);
}

#[test]
fn too_many_different_inputs_make_it_start_afresh() {
    let after = |others: u16| {
        let others = (0..others).map(|n| (100 + n, 1));
        let runs = [(1, 5), (2, 1)].repeat(3).into_iter().chain(others).chain([(1, 1)]);
        foreseen(&runs.collect::<Vec<_>>())
    };
    assert_eq!([after(252), after(253)], [Some((5, 2)), None]);
}
