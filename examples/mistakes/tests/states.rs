use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;

use lagstorm_chaos::{Catalog, SimpleGame};
use lagstorm_core::{Game, Step};
use serde::{Deserialize, Serialize, Serializer};

use crate::rig::*;

/// Leaves out what it holds. Serde would ignore `skip` on the only field of a tuple struct.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(bound = "T: Default")]
struct Skipped<T>(#[serde(skip)] T, ());

#[track_caller]
fn assert_flaw(catalog: &Catalog, yaml: &str, parts: &[&str]) {
    assert_unsound(catalog, yaml, "unsound-state", parts);
}

#[test]
fn hash_maps_cosmetic_fields_and_nans_are_sound() {
    type Parts = (HashMap<u8, u32>, HashSet<u8>, Skipped<u64>, f32);
    assert_sound(&sketch::<Holder<Parts>>(|state, frame, press| {
        let (counts, seen, sparks, speed) = &mut state.held;
        *counts.entry(press % 8).or_default() += 1;
        seen.insert(press % 8);
        (sparks.0, *speed) = (RandomState::new().hash_one(frame), f32::NAN);
        state.score = counts.values().sum();
    }));
}

#[test]
fn a_game_that_stands_still_until_it_is_played_is_sound() {
    assert_sound(&sketch::<u32>(|score, _, press| *score += u32::from(press == 200)));
}

#[test]
fn a_load_may_leave_out_what_the_next_frame_overwrites() {
    assert_sound(&sketch_loaded_by::<Holder<u8>>(
        |state, saved| state.score = saved.score,
        |state, _, press| (state.score, state.held) = (state.score + 1, press),
    ));
}

#[test]
fn a_set_that_starts_empty_and_is_written_as_a_list_has_no_fixed_order() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    #[serde(into = "Vec<u8>")]
    struct Tags(HashSet<u8>);

    impl From<Tags> for Vec<u8> {
        fn from(tags: Tags) -> Self {
            tags.0.into_iter().collect()
        }
    }

    let game = sketch::<Holder<Tags>>(|state, frame, press| {
        state.held.0.extend((frame > 100).then_some(press % 16));
    });
    assert_flaw(&game, PLAIN, &["the state has no fixed order at /held:", "BTreeSet"]);
}

#[test]
fn a_list_that_save_gathers_from_a_hash_map_has_no_fixed_order() {
    struct Units(HashMap<u8, u64>);

    impl Game for Units {
        type Input = u8;
        type Snapshot = Holder<Vec<(u8, u64)>>;

        fn advance(&mut self, step: &Step<'_, u8>) {
            self.0.insert(step.inputs()[0].value() % 16, step.frame().get());
        }

        fn save(&mut self) -> Self::Snapshot {
            Holder { score: 0, held: self.0.clone().into_iter().collect() }
        }

        fn load(&mut self, snapshot: &Self::Snapshot) {
            self.0 = snapshot.held.iter().copied().collect();
        }
    }

    let game = catalog(SimpleGame::new("units", |_| Units(HashMap::new())));
    assert_flaw(&game, PLAIN, &["the state has no fixed order at /held:", "Sort it"]);
}

#[test]
fn going_through_a_hash_set_in_advance_names_the_set_and_what_it_changed() {
    let game = sketch::<Holder<HashSet<u8>>>(|state, _, press| {
        state.score = state.held.iter().fold(0, |mix, &it| mix * 31 % 9973 + u32::from(it));
        state.held.extend(press % 8..press % 8 + 5);
    });
    assert_flaw(
        &game,
        PLAIN,
        &["hash map or set at /held: /score becomes", "when /held iterates in another order"],
    );
}

#[test]
fn a_serialize_that_fails_is_placed_whether_at_once_or_later() {
    #[derive(Clone, Default, Deserialize)]
    struct Fuse<const FRAMES: u64>(u64);

    impl<const FRAMES: u64> Serialize for Fuse<FRAMES> {
        fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            match self.0 < FRAMES {
                true => self.0.serialize(out),
                false => Err(serde::ser::Error::custom("it has blown")),
            }
        }
    }

    for game in [
        sketch::<Holder<[Fuse<0>; 1]>>(|_, _, _| {}),
        sketch::<Holder<[Fuse<90>; 1]>>(|state, frame, _| state.held[0].0 = frame),
    ] {
        assert_flaw(&game, PLAIN, &["the state cannot be serialised at /held/0: it has blown."]);
        assert_eq!(run(&game, PLAIN).violations.len(), 1);
    }
}

/// Its `Deserialize` wants another type than its `Serialize` writes.
#[derive(Clone, Serialize, Deserialize)]
struct Loot(#[serde(deserialize_with = "parsed")] u8);

fn parsed<'de, D: serde::Deserializer<'de>>(text: D) -> Result<u8, D::Error> {
    String::deserialize(text)?.parse().map_err(serde::de::Error::custom)
}

#[test]
fn a_state_that_cannot_be_read_back_fails_a_run_that_never_sends_it() {
    let game = sketch::<Holder<Option<Loot>>>(|state, frame, press| {
        state.held = (frame > 2000).then_some(Loot(press));
        state.score += 1;
    });
    let report = run(&game, PLAIN);
    let [only] = &report.violations[..] else { panic!("{:?}", report.violations) };
    assert!(only.message.starts_with("the state cannot be read back at /held: "), "{only:?}");
    assert!(only.message.ends_with("It first shows at frame 2001 of a plain run."), "{only:?}");
}

#[test]
fn a_flaw_that_needs_a_transfer_does_not_hide_a_desync_without_one() {
    let game = sketch::<Holder<Option<Loot>>>(|state, frame, _| {
        state.held = Some(Loot(1));
        state.score = if frame < 9 { 0 } else { RandomState::new().hash_one(0) as u32 };
    });
    let kinds: Vec<_> = run(&game, PLAIN).violations.into_iter().map(|it| it.kind).collect();
    assert_eq!(kinds, ["desync", "unsound-state"]);
    assert_eq!(game.sync_test(&sync_test(&game)).unwrap().unwrap().frame.get(), 9);
}

#[test]
fn a_deserialize_that_changes_a_value_is_placed() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    #[serde(from = "u8")]
    struct Percent(u8);

    impl From<u8> for Percent {
        fn from(value: u8) -> Self {
            Self(value.min(100))
        }
    }

    let game = sketch::<Holder<Percent>>(|state, frame, _| state.held.0 = frame.min(101) as u8);
    let evidence = "changes when it is read back at /held: it is written as 101, and read as 100.";
    assert_flaw(&game, LATE_JOIN, &[evidence]);
}

#[test]
fn a_skipped_field_that_matters_is_placed() {
    let game = sketch::<Holder<Skipped<u8>>>(|state, _, _| {
        state.held.0 = (state.held.0 + 1) % 97;
        state.score += u32::from(state.held.0 == 0);
    });
    let parts = [
        "leaves out a field that matters at /held: /score becomes 1, but 0",
        "/held is a `Skipped`, which has a field that is not serialised",
        "#[serde(skip)]",
        "at frame 97",
    ];
    assert_flaw(&game, PLAIN, &parts);
}

#[test]
fn a_field_that_load_forgets_is_named() {
    let game = sketch_loaded_by::<Holder<u32>>(
        |state, saved| state.score = saved.score,
        |state, _, press| state.held += u32::from(press),
    );
    assert_flaw(&game, PLAIN, &["the state changes when it is loaded at /held:"]);
}

#[test]
fn a_state_that_shows_nothing_fails_though_no_peer_disagrees() {
    let empty = sketch::<Skipped<u64>>(|state, frame, _| state.0 = frame);
    assert_flaw(&empty, PLAIN, &["the state serialises to nothing"]);
    let unchanging = sketch::<Holder<Skipped<u64>>>(|state, frame, _| state.held.0 = frame);
    assert_flaw(&unchanging, PLAIN, &["the state never changes"]);
}

#[test]
fn an_address_is_told_from_other_numbers() {
    let game = sketch::<Holder<(usize, Skipped<Rc<u64>>)>>(|state, frame, _| {
        if frame == 70 {
            state.held.1.0 = Rc::new(frame);
            state.held.0 = Rc::as_ptr(&state.held.1.0).addr();
        }
    });
    assert_flaw(&game, PLAIN, &["the state holds a memory address at /held/0:"]);
}

#[test]
fn new_instances_that_differ_are_named() {
    #[derive(Clone, Serialize, Deserialize)]
    struct MatchId(u32);

    impl Default for MatchId {
        fn default() -> Self {
            Self(RandomState::new().hash_one(0) as u32)
        }
    }

    let game = sketch::<Holder<MatchId>>(|state, _, _| state.score += 1);
    assert_flaw(&game, PLAIN, &["the state differs between two new instances at /held:"]);
}

#[test]
fn a_games_own_checksum_must_follow_its_state_and_nothing_else() {
    struct Summed<const IS_CONSTANT: bool>(u64);

    impl<const IS_CONSTANT: bool> Game for Summed<IS_CONSTANT> {
        type Input = u8;
        type Snapshot = u64;

        fn advance(&mut self, _: &Step<'_, u8>) {
            self.0 += 1;
        }

        fn save(&mut self) -> u64 {
            self.0
        }

        fn load(&mut self, snapshot: &u64) {
            self.0 = *snapshot;
        }

        fn checksum(snapshot: &u64) -> Option<u64> {
            Some(if IS_CONSTANT { 7 } else { RandomState::new().hash_one(snapshot) })
        }
    }

    let constant = catalog(SimpleGame::new("constant", |_| Summed::<true>(0)));
    assert_flaw(&constant, PLAIN, &["the game's own checksum never changes"]);
    let unstable = catalog(SimpleGame::new("unstable", |_| Summed::<false>(0)));
    assert_flaw(&unstable, PLAIN, &["the game's own checksum differs between equal states"]);
}

#[test]
fn a_list_that_advance_fills_in_hash_order_stays_a_desync_with_a_hint() {
    let game = sketch::<Holder<Vec<u8>>>(|state, _, _| {
        state.held = (0..20).collect::<HashSet<u8>>().into_iter().collect();
    });
    let hint = "Both have the same items in /held, in another order";
    let first = &run(&game, PLAIN).violations[0];
    assert!(first.kind == "desync" && first.message.contains(hint), "{first:?}");
    let dump = game.sync_test(&sync_test(&game)).unwrap().unwrap();
    assert!(dump.notes[0].starts_with(hint), "{:?}", dump.notes);
}
