//! States of ordinary serde types: those that a joiner gets as they are, and those that lose something.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use indexmap::IndexMap;
use lagstorm_chaos::playback::Comparison;
use lagstorm_chaos::{Catalog, SimpleGame};
use lagstorm_core::{ChecksumKind, ConfirmedFrame, InputStatus, PlainGame, Step, canonical};
use lagstorm_replay::{Recorder, ReplayFile};
use lagstorm_rollback::replay::{Finding, Replay};
use lagstorm_rollback::{Dump, SyncTestSession};
use serde::{Deserialize, Serialize};

use crate::rig::*;

const CORRUPTED: &str = "{duration: 6s, inputs: mash, peers: 3, session: {on_desync: resync}, \
    events: [{at: 2s, corrupt_state: p3}], expect: {desync: true, reached: [resynced]}}";

/// It can be joined and resynced, and its dumps name fields.
#[track_caller]
fn assert_works(game: &Catalog) {
    assert_sound(game);
    let run = run_in_full(game, CORRUPTED);
    assert_eq!(run.report.violations, []);
    assert_eq!(run.dumps[0][0].fields().collect::<Vec<_>>(), ["/score"]);
}

#[test]
fn an_index_map_reaches_a_joiner_in_its_order() {
    assert_works(&sketch::<Holder<IndexMap<u8, u8>>>(|state, _, press| {
        state.held.shift_remove(&(press / 16));
        state.held.insert(press % 16, press);
        state.score += state.held.first().map_or(0, |(_, first)| u32::from(*first));
    }));
}

#[test]
fn tags_flattened_fields_and_skipped_variants_work_though_a_new_game_has_none() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Enemy {
        Orc {
            #[serde(flatten)]
            purse: Holder<Loot>,
        },
    }
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Loot {
        Gold(u8),
        Sword { edge: f32 },
    }
    #[derive(Clone, Serialize, Deserialize)]
    enum Pose {
        #[serde(skip)]
        #[expect(dead_code)]
        Editing,
        Standing,
        Falling(u8),
    }
    assert_works(&sketch::<Holder<Vec<(u8, Enemy)>>>(|state, _, press| {
        let held = if press > 99 { Loot::Gold(press) } else { Loot::Sword { edge: 0.1 } };
        state.held = vec![(press, Enemy::Orc { purse: Holder { score: 1, held } })];
    }));
    assert_works(&sketch::<Holder<Vec<Pose>>>(|state, _, press| {
        state.held = vec![Pose::Falling(press), Pose::Standing];
    }));
}

/// A short run names the cause at the start of its message, and has a dump of the effect.
#[track_caller]
fn assert_caused_by(game: &Catalog, start: &str) {
    assert_unsound(game, PLAIN, "unsound-state", &[start]);
    let run = run_in_full(game, PLAIN);
    let (message, dump) = (&run.report.violations[0].message, run.examination.unwrap());
    assert!(message.starts_with(start) && !message.contains("serde(skip)"), "{message}");
    assert!(message.contains(&format!("at frame {}", dump.frame)), "{message}");
    assert_eq!(dump.fields().next(), (dump.frame.get() > 0).then_some("/score"));
}

#[test]
fn a_slot_map_is_refused_by_name_in_the_harness_and_at_a_sessions_first_save() {
    type State = Holder<slotmap::SlotMap<slotmap::DefaultKey, u8>>;
    let game = sketch::<State>(|state, _, _| state.score += 1);
    assert_caused_by(
        &game,
        "the state cannot be sent to a peer at /held: slotmap loses its free list",
    );
    assert_eq!(run(&game, PLAIN).violations.len(), 1);
}

#[test]
fn a_hash_set_with_a_fixed_hasher_is_named() {
    type Fixed = HashSet<u16, BuildHasherDefault<DefaultHasher>>;
    let game = sketch::<Holder<Fixed>>(|state, frame, _| {
        state.score = state.held.iter().fold(0, |mix, &it| mix * 31 % 9973 + u32::from(it));
        // It keeps the room that it grew, which a copy does not have.
        state.held.extend((0..200).filter(|_| frame == 40));
        state.held.retain(|it| it % 10 == 0);
    });
    assert_caused_by(&game, "the game depends on the order of a hash map or set at /held:");
}

#[test]
fn a_number_that_is_rounded_as_it_is_written_is_named() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    #[serde(from = "u8", into = "u8")]
    struct Charge(u16);

    impl From<u8> for Charge {
        fn from(whole: u8) -> Self {
            Self(u16::from(whole) << 8)
        }
    }
    impl From<Charge> for u8 {
        fn from(charge: Charge) -> Self {
            (charge.0 >> 8) as u8
        }
    }
    let game = sketch::<Holder<BTreeMap<u8, Charge>>>(|state, _, _| {
        let charge = state.held.entry(1).or_default();
        charge.0 = (charge.0 + 1) % 100;
        state.score = charge.0.into();
    });
    assert_caused_by(&game, "the state loses something when it is serialised at /held/*:");
}

#[test]
fn a_value_that_two_fields_share_is_named() {
    let game = sketch::<Holder<[Rc<u8>; 2]>>(|state, frame, _| {
        state.score += u32::from(frame > 9 && Rc::ptr_eq(&state.held[0], &state.held[1]));
        state.held[1] = state.held[0].clone();
    });
    assert_caused_by(&game, "the state shares a value at /held/*:");
}

#[test]
fn of_several_structs_the_one_with_a_skipped_field_is_named() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Gun {
        #[serde(alias = "bullets", alias = "rounds")]
        ammo: u32,
        #[serde(skip)]
        heat: u32,
    }
    let game = sketch::<Holder<(Holder<u8>, Vec<Gun>)>>(|state, _, _| {
        state.held.1.resize(2, Gun::default());
        state.held.1[1].heat += 1;
        state.score = state.held.1[1].heat / 50;
    });
    let parts = ["a field that matters at /held/1/*: /score becomes 1", "is a `Gun`, which has a"];
    assert_unsound(&game, PLAIN, "unsound-state", &parts);
}

#[test]
fn a_skipped_field_that_a_joiner_would_panic_without_is_named() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Level {
        seed: u8,
        #[serde(skip)]
        grid: Vec<u32>,
    }
    impl Default for Level {
        fn default() -> Self {
            Self { seed: 1, grid: vec![1; 256] }
        }
    }
    let game = sketch::<Holder<Level>>(|state, _, press| {
        state.score += state.held.grid[usize::from(press)]
    });
    let parts = ["matters at /held: the game panicked: index out of bounds", "is a `Level`"];
    assert_unsound(&game, PLAIN, "unsound-state", &parts);
}

/// It takes only real inputs seriously.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Wary {
    hits: u32,
}

impl PlainGame for Wary {
    type Input = u8;

    fn advance(&mut self, step: &Step<'_, u8>) {
        let real = step.inputs().iter().filter(|it| it.status() == InputStatus::Confirmed);
        self.hits += real.filter(|input| *input.value() > 200).count() as u32;
    }
}

#[test]
fn a_state_that_depends_on_predicted_is_named_by_runs_sync_tests_and_dumps() {
    const HELD: &str = "{duration: 9s, inputs: hold, network: {ping: 150ms}}";
    let game = catalog(SimpleGame::new("wary", |_| Wary::default()));
    assert_unsound(&game, HELD, "unsound-state", &["whether an input is `Predicted` at /hits"]);
    let dumps = run_in_full(&game, HELD).dumps.concat();
    assert_eq!(dumps.len(), 2);
    for dump in dumps {
        let found = dump.replay_as_played(Wary::default).unwrap();
        assert_eq!(found.finding, Finding::DependsOnPredicted);
        assert_eq!(found.fault.unwrap().rollback, None);
    }

    let (mut wary, mut session) = (Wary::default(), SyncTestSession::new("wary", 2, 4).unwrap());
    for press in 190..210 {
        session.tick(|_| press).unwrap();
        session.drive(&mut wary).unwrap();
    }
    let dump = session.dump().unwrap();
    assert!(dump.frame.get() == 12 && dump.notes[0].contains("`Predicted`"), "{dump:?}");
}

/// The game of the samples, which the first release recorded.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Ledger {
    by_key: BTreeMap<u16, u8>,
    hashed: std::collections::HashMap<u16, u8>,
    inserted: IndexMap<u16, u8>,
}

impl PlainGame for Ledger {
    type Input = u8;

    fn advance(&mut self, step: &Step<'_, u8>) {
        let press = *step.inputs()[0].value();
        let key = u16::from(press % 5) * 255;
        self.by_key.insert(key, press);
        self.hashed.insert(key, press);
        self.inserted.insert(key, press);
    }
}

#[test]
fn files_of_format_1_verify_though_their_maps_were_sorted_otherwise() {
    let sample = |name| std::fs::read(format!("../../engine/cli/tests/samples/{name}")).unwrap();
    let replay = Replay::read(&sample("replay-maps-1.jsonl")).unwrap();
    let verified = replay.verify(&mut Ledger::default()).unwrap();
    assert!(verified.passed && verified.matched_frames > 120, "{verified:?}");
    assert!(replay.state_at(Ledger::default, replay.last_frame()).unwrap().is_as_recorded);

    // The same match, as this build records it.
    let mut recorder = Recorder::new(&{
        let mut header = replay.header().clone();
        header.format = 2;
        header
    });
    let (mut game, mut bytes) = (Ledger::default(), Vec::new());
    for recorded in replay.frames() {
        let inputs = recorded.inputs().unwrap();
        game.advance(&Step::new(recorded.frame, &inputs));
        canonical::encode_state(&game, &mut bytes).unwrap();
        let checksum = ChecksumKind::Crc32.sum(&bytes);
        recorder.confirm(&ConfirmedFrame::new(recorded.frame, &inputs, &game, checksum));
    }
    let files = [sample("replay-maps-1.jsonl"), recorder.finish().unwrap().to_vec()];
    let anew = Replay::read(&files[1]).unwrap();
    assert!(anew.verify(&mut Ledger::default()).unwrap().passed);
    assert_ne!(
        anew.frames().last().unwrap().checksum(),
        replay.frames().last().unwrap().checksum()
    );
    let files = files.map(|it| ReplayFile::open(std::io::Cursor::new(it)).unwrap());
    assert_eq!(Comparison::of_replays(files.each_ref(), &Catalog::default()).unwrap().frame, None);

    let dump = Dump::from_json(&sample("dump-maps-1.json")).unwrap();
    let found = dump.replay_as_played(Ledger::default).unwrap();
    assert!(found.reaches_agreed_state && found.finding == Finding::OtherSide, "{found:?}");
}
