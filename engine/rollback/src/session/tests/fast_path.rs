//! The fast path changes nothing that a session sends or tells its game.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::table::*;
use crate::role::Role;
use crate::{OnDesync, PeerId};

/// Plays a match with faults. Gives all that its sessions did, and how many ticks were fast.
fn play(letters: &'static str, seed: u64, has_fast_path: bool) -> (Vec<String>, usize) {
    let mut table = Table::new(letters, |_, builder| builder.on_desync(OnDesync::Resync));
    let (mut random, mut record) = (Xoshiro256PlusPlus::seed_from_u64(seed), Vec::new());
    let (mut cut, mut fast_ticks) = (None, 0);
    for _ in 0..1500 {
        let [one, other] = [(); 2].map(|()| random.random_range(0..letters.len()));
        match random.random_range(0..1500) {
            0 => table.stop(one),
            1..=2 => table.restart(one),
            3 => table.peer(one).leave(),
            4..=5 => _ = table.peer(one).expel(PeerId::new(other as u16)),
            6 => table.ends[one].game.wrong_at = table.peer(one).current_frame().get() + 5,
            7..=12 => cut = Some((one, other)),
            13..=50 => cut = None,
            51..=70 => table.delay = random.random_range(1..8),
            _ => {}
        }
        let now = table.now();
        for end in &mut table.ends {
            if let Role::Playing(playing) = &mut end.session.role {
                fast_ticks += usize::from(now < playing.fast_until);
                (playing.has_fast_path, playing.fast_until) = match has_fast_path {
                    true => (true, playing.fast_until),
                    false => (false, crate::Time::ZERO),
                };
            }
        }
        let is_lossy = random.random_bool(0.1);
        let is_lost = |sent: &Sent| cut == Some((sent.from, sent.to)) || is_lossy && sent.to == one;
        let log = table.run_losing(1, is_lost);
        record.extend(log.iter().map(|it| format!("{} {} {:?}", it.from, it.to, it.datagram)));
        for peer in 0..letters.len() {
            let (events, end) = (table.events(peer), &table.ends[peer]);
            let (tick, length) = (end.ticks.last(), end.session.tick_length());
            record.push(format!("{peer} {tick:?} {length:?} {} {events:?}", end.game.sum));
        }
    }
    (record, fast_ticks)
}

#[test]
fn a_match_goes_the_same_way_without_the_fast_path() {
    for letters in ["PP", "PPP", "PPPOS"] {
        let mut fast_ticks = 0;
        for seed in 0..8 {
            let [fast, general] = [true, false].map(|it| play(letters, seed, it));
            let difference = fast.0.iter().zip(&general.0).find(|(fast, general)| fast != general);
            assert_eq!(difference, None, "{letters}, seed {seed}");
            fast_ticks += fast.1;
        }
        assert!(fast_ticks > 5000, "{letters} had only {fast_ticks} fast ticks");
    }
}
