//! Generated values of the types that games keep in their states. Each must come back behaving the
//! same, both as it is sent to a peer and from the bytes that a dump has, or else be refused.

use std::collections::*;
use std::fmt::Debug;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use lagstorm_core::canonical::{Form, check_state, encode_state, pack, unpack_exactly};
use lagstorm_core::{Snapshot, Value, diff};
use proptest::collection::vec;
use proptest::prelude::*;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

pub(crate) fn summed<T: Snapshot>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_state(value, &mut bytes).unwrap();
    bytes
}

/// `behaviour` is all that a game could see of the value.
#[track_caller]
pub(crate) fn assert_is_sent<T: Snapshot, B: PartialEq + Debug>(value: &T, behaviour: fn(&T) -> B) {
    check_state(value).unwrap();
    let sent: T = unpack_exactly(&pack(value).unwrap()).unwrap();
    assert_eq!(behaviour(&sent), behaviour(value));
    assert_eq!(summed(&sent), summed(value));
}

#[track_caller]
pub(crate) fn assert_comes_back<T: Snapshot, B: PartialEq + Debug>(value: &T, seen: fn(&T) -> B) {
    assert_is_sent(value, seen);
    assert_eq!(Value::from_canonical::<T>(&summed(value)), Value::of(value));
}

/// Debug output has a collection's items in the order that they iterate in.
pub(crate) fn shown<T: Debug>(value: &T) -> String {
    format!("{value:?}")
}

/// Makes what it holds be read through serde's buffer, in the named form.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged<T> {
    Holding { held: T },
}

#[track_caller]
fn assert_in_both_forms<T: Snapshot, B: PartialEq + Debug>(value: T, behaviour: fn(&T) -> B) {
    assert_eq!(Form::of::<T>(), Form::Compact);
    assert_comes_back(&value, behaviour);
    let expected = behaviour(&value);
    let tagged = Tagged::Holding { held: value };
    let Tagged::Holding { held } = unpack_exactly(&pack(&tagged).unwrap()).unwrap();
    assert_eq!(behaviour(&held), expected);
}

fn next_draws<R: Rng + Clone>(generator: &R) -> [u64; 40] {
    let mut generator = generator.clone();
    std::array::from_fn(|_| generator.next_u64())
}

fn used<R: Rng + SeedableRng>(seed: u64, draws: u8) -> R {
    let mut generator = R::seed_from_u64(seed);
    (0..draws).for_each(|_| _ = generator.next_u32());
    generator
}

/// Its order is that of its heap: it has equal items that differ.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
struct Timer(u8, u16);

impl PartialEq for Timer {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl PartialOrd for Timer {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Timer {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

proptest! {
    #[test]
    fn the_collections_of_std(pairs in vec((0_u8..4, any::<u16>()), 0..80)) {
        let keyed = || pairs.iter().map(|&(value, key)| (key, value));
        assert_in_both_forms(VecDeque::from_iter(keyed()), shown);
        assert_in_both_forms(LinkedList::from_iter(keyed()), shown);
        assert_in_both_forms(BTreeMap::from_iter(keyed()), shown);
        assert_in_both_forms(BTreeSet::from_iter(keyed()), shown);
        assert_in_both_forms(HashMap::<_, _>::from_iter(keyed()), Clone::clone);
        assert_in_both_forms(HashSet::<_>::from_iter(keyed()), Clone::clone);
        let mut heap = BinaryHeap::from_iter(pairs.iter().map(|&(due, id)| Timer(due, id)));
        heap.pop();
        assert_in_both_forms(heap, |heap| shown(&heap.clone().into_sorted_vec()));
    }

    #[test]
    fn the_other_types_of_std(
        numbers: (i8, i16, i64, usize, NonZeroU32, f32, f64, char),
        others: (Option<Option<()>>, Result<u8, String>, Duration, IpAddr, std::ops::Range<u8>),
    ) {
        assert_in_both_forms((numbers, Box::new(others)), shown);
    }

    #[test]
    fn indexmap_hashbrown_and_smallvec(pairs in vec(any::<(u16, u8)>(), 0..80)) {
        let mut map: IndexMap<u16, u8> = pairs.iter().copied().collect();
        map.swap_remove_index(0);
        assert_in_both_forms(map, shown);
        assert_in_both_forms(IndexSet::<_>::from_iter(pairs.clone()), shown);
        assert_in_both_forms(hashbrown::HashMap::<_, _>::from_iter(pairs.clone()), Clone::clone);
        assert_in_both_forms(hashbrown::HashSet::<_>::from_iter(pairs.clone()), Clone::clone);
        assert_in_both_forms(smallvec::SmallVec::<[_; 4]>::from_vec(pairs), shown);
    }

    #[test]
    fn glam_and_nalgebra(numbers in prop::array::uniform16(-1e6_f32..1e6)) {
        let [a, b, c, d, ..] = numbers;
        let affine = glam::Affine2::from_cols_slice(&numbers);
        assert_in_both_forms((glam::Vec3A::new(a, b, c), glam::Quat::from_xyzw(a, b, c, d)), shown);
        assert_in_both_forms((glam::Mat4::from_cols_array(&numbers), affine), shown);
        assert_in_both_forms(nalgebra::Matrix4::from_row_slice(&numbers), shown);
        assert_in_both_forms(nalgebra::DMatrix::from_row_slice(2, 8, &numbers), shown);
        assert_in_both_forms(nalgebra::Isometry3::new([a, b, c].into(), [b, c, d].into()), shown);
    }

    #[test]
    fn generators_draw_on_alike(seed: u64, draws: u8) {
        assert_in_both_forms(used::<rand_xoshiro::Xoshiro256PlusPlus>(seed, draws), next_draws);
        assert_in_both_forms(used::<rand_pcg::Pcg32>(seed, draws), next_draws);
        assert_comes_back(&used::<rand_pcg::Pcg64>(seed, draws), next_draws);
        assert_comes_back(&used::<rand_chacha::ChaCha8Rng>(seed, draws), next_draws);
    }

    #[test]
    fn slot_maps_and_slabs_are_refused_by_name_but_their_keys_are_not(values in vec(0_u8.., 0..9)) {
        #[derive(Default, Serialize, Deserialize)]
        struct Level<T> {
            rooms: Vec<(u8, Option<T>)>,
        }
        fn refusal<T: Snapshot + Default>() -> String {
            check_state(&Level::<T>::default()).unwrap_err().to_string()
        }
        use slotmap::{DefaultKey, DenseSlotMap, SecondaryMap, SlotMap};
        #[expect(deprecated)]
        let hopping = refusal::<slotmap::HopSlotMap<DefaultKey, u8>>();
        let refusals = [refusal::<SlotMap<DefaultKey, u8>>(), refusal::<DenseSlotMap<DefaultKey, u8>>()];
        for refusal in refusals.into_iter().chain([hopping]) {
            prop_assert!(refusal.starts_with("at /rooms/*/1, slotmap loses its free list"), "{}", refusal);
        }
        prop_assert!(refusal::<slab::Slab<u8>>().starts_with("at /rooms/*/1, slab loses its free list"));

        let mut slots = SlotMap::new();
        let by_key: SecondaryMap<_, _> = values.iter().map(|&it| (slots.insert(it), it)).collect();
        assert_in_both_forms((Vec::from_iter(slots.keys()), by_key), |it| shown(&(&it.0, Vec::from_iter(&it.1))));
    }
}

#[test]
fn serde_cannot_buffer_a_wide_integer_and_the_refusal_has_its_path() {
    let state = BTreeMap::from([("dice".to_owned(), Tagged::Holding { held: 1_u128 << 100 })]);
    assert_eq!(check_state(&state).unwrap_err().path(), "/dice/held");
}

#[test]
fn the_order_of_an_index_map_is_summed_and_shown() {
    let maps =
        [[(2, 'b'), (1, 'a')], [(1, 'a'), (2, 'b')]].map(|it| (0, IndexMap::<u8, _>::from(it)));
    assert_ne!(summed(&maps[0]), summed(&maps[1]));
    let [ours, theirs] = maps.map(|map| Value::of(&map).unwrap());
    let found = serde_json::to_string(&diff(&ours, &theirs, 9)).unwrap();
    assert_eq!(found, r#"[{"path":"/1","local":["2","1"],"remote":["1","2"]}]"#);
}
