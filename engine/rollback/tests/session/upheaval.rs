//! Any run of crashes, restarts and broken links ends in whole matches that agree and advance.

use lagstorm_rollback::*;
use proptest::prelude::*;

use crate::rig::*;

#[derive(Clone, Copy, Debug)]
enum Upset {
    Crash,
    Leave,
    Restart,
    Freeze,
    Thaw,
    Rebind,
    Delay(u32),
    /// Bit `8 * from + to` is set for each direction that fails.
    Cut(u64),
    /// Bit `peer` says which side it is on.
    Partition(u8),
    Heal,
}

fn upset() -> impl Strategy<Value = Upset> {
    prop_oneof![
        2 => Just(Upset::Crash),
        1 => Just(Upset::Leave),
        4 => Just(Upset::Restart),
        1 => Just(Upset::Freeze),
        1 => Just(Upset::Thaw),
        1 => Just(Upset::Rebind),
        1 => (0_u32..12).prop_map(Upset::Delay),
        2 => any::<[u64; 2]>().prop_map(|[a, b]| Upset::Cut(a & b)),
        1 => any::<u8>().prop_map(Upset::Partition),
        2 => Just(Upset::Heal),
    ]
}

struct Story<'a> {
    rig: Rig,
    letters: &'a str,
    configure: &'a dyn Fn(Builder) -> Builder,
    cuts: u64,
    frozen: Vec<usize>,
}

impl Story<'_> {
    fn apply(&mut self, upset: Upset, peer: usize) {
        let end = &mut self.rig.ends[peer];
        match upset {
            Upset::Crash => end.is_running = false,
            Upset::Leave => end.session.leave(),
            Upset::Restart => {
                self.rig.restart_in_place(peer, (self.configure)(cast(self.letters, peer)));
            }
            Upset::Freeze if end.is_running => {
                end.is_running = false;
                return self.frozen.push(peer);
            }
            Upset::Freeze | Upset::Thaw => self.thaw(),
            Upset::Rebind => end.address += 1000,
            Upset::Delay(frames) => end.session.set_input_delay(frames).unwrap(),
            Upset::Cut(cuts) => self.cuts = cuts,
            Upset::Partition(sides) => {
                let is_cut = |bit: &u64| (sides >> (bit / 8) ^ sides >> (bit % 8)) & 1 == 1;
                self.cuts = (0..64).filter(is_cut).map(|bit| 1 << bit).sum();
            }
            Upset::Heal => self.cuts = 0,
        }
        if matches!(upset, Upset::Crash | Upset::Restart) {
            self.frozen.retain(|&other| other != peer);
        }
    }

    fn thaw(&mut self) {
        self.frozen.drain(..).for_each(|peer| self.rig.ends[peer].is_running = true);
    }

    fn play(&mut self, rounds: u64, fate: &mut impl FnMut(usize, usize) -> Option<u64>) {
        for _ in 0..rounds {
            self.rig.ends.iter_mut().for_each(|end| end.world.may_jump = true);
            let cuts = self.cuts;
            self.rig.play_with(1, |from, to| {
                fate(from, to).filter(|_| cuts >> (8 * from + to) & 1 == 0)
            });
        }
    }

    /// Ends every fault, and gives everyone's present address to all, as a lobby would.
    fn settle(&mut self) {
        self.thaw();
        self.cuts = 0;
        let addresses: Vec<usize> = self.rig.ends.iter().map(|end| end.address).collect();
        for rounds in [10, 500] {
            for end in &mut self.rig.ends {
                (0..)
                    .zip(&addresses)
                    .for_each(|(peer, &at)| end.session.set_address(PeerId::new(peer), at));
            }
            self.play(rounds, &mut |_, _| Some(2));
        }
    }
}

fn check(rig: &mut Rig, letters: &str) {
    let is_live = |end: &End| end.is_running && end.ticks.last() != Some(&Tick::Left);
    let live: Vec<usize> = (0..rig.ends.len()).filter(|&peer| is_live(&rig.ends[peer])).collect();
    let is_spectator = |peer: usize| letters.as_bytes()[peer] == b'S';
    let is_member = |rig: &Rig, peer: usize| !is_spectator(peer) && !rig.members(peer).is_empty();
    let before: Vec<u64> = (0..rig.ends.len()).map(|peer| rig.confirmed(peer)).collect();
    rig.play(60, 1);
    let can_be_joined = live.iter().any(|&peer| is_member(rig, peer));
    for &peer in &live {
        let events = rig.events(peer);
        assert!(!events.iter().any(|e| matches!(e, Event::Desync { .. })), "{peer}: {events:?}");
        let mut together = rig.members(peer);
        if let Some(source) = rig.ends[peer].session.source() {
            assert!(is_spectator(peer), "{peer} has not got in: {events:?}");
            together = vec![source.index(), peer];
        } else if is_member(rig, peer) {
            assert!(
                together
                    .iter()
                    .all(|other| live.contains(other) && rig.members(*other) == together),
                "{peer}: {events:?}"
            );
        } else {
            assert!(!can_be_joined, "{peer} has found no match: {events:?}");
            continue;
        }
        rig.assert_together(&together, before[peer].saturating_sub(60));
        assert!(rig.confirmed(peer) > before[peer] + 10, "{peer} is stuck: {events:?}");
    }
}

proptest! {
    #[test]
    fn every_upheaval_ends_in_matches_that_agree_and_advance(
        letters in prop::sample::select(&["PP", "PPP", "PPPP", "PPPPPS", "POPOS", "HPP", "PHPOS"][..]),
        (window, delay, save_interval) in (0_u32..10, 0_u32..4, prop_oneof![Just(1), 2_u32..9]),
        (calm_rounds, loss) in (prop_oneof![0_u64..30, Just(800)], 4_u64..40),
        upsets in prop::collection::vec((upset(), 0_usize..60, prop_oneof![0_u64..8, 0_u64..90]), 1..12),
    ) {
        let configure = |builder: Builder| {
            impatient(builder).max_prediction(window).input_delay(delay).save_interval(save_interval)
        };
        let rig = Rig::cast(letters, |_, builder| configure(builder));
        let mut story = Story { rig, letters, configure: &configure, cuts: 0, frozen: Vec::new() };
        let mut fate = lossy(loss);
        story.play(calm_rounds + 1, &mut fate);
        for (upset, peer, rounds) in upsets {
            story.apply(upset, peer % letters.len());
            story.play(rounds + 1, &mut fate);
        }
        story.settle();
        check(&mut story.rig, letters);
    }
}
