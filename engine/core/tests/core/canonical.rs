use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;
use lagstorm_core::Value;
use lagstorm_core::canonical::{decode, encode, encode_as_format_1, encode_from, encodes_to};
use proptest::prelude::*;
use serde::{Deserialize, Serialize, Serializer};

fn bytes(value: &impl Serialize) -> Vec<u8> {
    let mut out = Vec::new();
    encode(value, &mut out).unwrap();
    out
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Unit,
    Newtype(Option<char>),
    Tuple(i16, bool, u128),
    Struct { name: String, parts: Vec<Shape>, table: BTreeMap<u32, i64> },
}

fn shapes() -> impl Strategy<Value = Shape> {
    let leaf = prop_oneof![
        Just(Shape::Unit),
        any::<Option<char>>().prop_map(Shape::Newtype),
        any::<(i16, bool, u128)>().prop_map(|(a, b, c)| Shape::Tuple(a, b, c)),
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        (any::<String>(), prop::collection::vec(inner, 0..4), any::<BTreeMap<u32, i64>>())
            .prop_map(|(name, parts, table)| Shape::Struct { name, parts, table })
    })
}

/// A list's bytes are its length and then each element's own, whatever is in the buffer already.
fn check_list<T: Serialize>(list: &[T], mut buffer: Vec<u8>) {
    let elements: Vec<u8> = list.iter().flat_map(bytes).collect();
    let expected = [vec![9], bytes(&vec![(); list.len()]), elements].concat();
    buffer.insert(0, 9);
    encode_from(1, list, &mut buffer).unwrap();
    assert_eq!(buffer, expected);
}

proptest! {
    #[test]
    fn long_lists_are_their_elements_end_to_end(
        odd in prop::collection::vec(any::<(u8, u64, i16, f32, bool, i128)>(), 0..200),
        widest in prop::collection::vec(any::<([u8; 7], [u64; 7], u8)>(), 0..20),
        too_wide in prop::collection::vec(any::<([u64; 8], u8)>(), 0..20),
        mixed in prop::collection::vec(shapes(), 0..12),
        maps in prop::collection::vec(prop::collection::btree_map(0_u8.., 0_u8.., 0..3), 0..12),
        buffer in prop::collection::vec(any::<u8>(), 0..2000),
    ) {
        check_list(&odd, buffer.clone());
        check_list(&widest, buffer.clone());
        check_list(&too_wide, buffer.clone());
        check_list(&mixed, buffer.clone());
        check_list(&maps, buffer);
    }

    #[test]
    fn a_value_compares_equal_to_its_own_bytes_alone(
        shape in shapes(),
        changed: prop::sample::Index,
    ) {
        let mut own = bytes(&shape);
        let at = changed.index(own.len());
        prop_assert_eq!(encodes_to(&shape, &own), Ok(true));
        prop_assert_eq!(encodes_to(&shape, &own[..at]), Ok(false));
        prop_assert_eq!(encodes_to(&shape, &[&own[..], &[0]].concat()), Ok(false));
        own[at] ^= 1;
        prop_assert_eq!(encodes_to(&shape, &own), Ok(false));
    }

    #[test]
    fn in_format_1_a_maps_entries_are_in_the_order_of_their_bytes(
        entries in prop::collection::vec(("[\\x00a]{0,12}", 0_u8..2), 0..40),
    ) {
        let map: IndexMap<String, u8> = entries.into_iter().collect();
        let mut entries: Vec<Vec<u8>> = map.iter().map(|entry| bytes(&entry)).collect();
        entries.sort();
        let mut found = Vec::new();
        encode_as_format_1(&map, &mut found).unwrap();
        prop_assert_eq!(found, [vec![map.len() as u8], entries.concat()].concat());
    }

    #[test]
    fn large_hash_maps_sort_alike_whatever_their_keys(
        numbers in prop::collection::btree_map(any::<(u8, u64, u64)>(), any::<[u64; 4]>(), 0..400),
        words in prop::collection::btree_map("enemy [a-c\\x00]{0,6}", any::<u8>(), 0..400),
    ) {
        let build = || (HashMap::<_, _>::from_iter(numbers.clone()), HashMap::<_, _>::from_iter(words.clone()));
        prop_assert_eq!(bytes(&build()), bytes(&build()));
        check_list(&[build(), build()], vec![0; 60_000]);
        prop_assert_eq!(decode(&bytes(&build())), Ok(build()));
    }

    #[test]
    fn values_read_back(shape in shapes()) {
        prop_assert_eq!(decode::<Shape>(&bytes(&shape)), Ok(shape));
    }

    #[test]
    fn cut_off_bytes_are_refused(shape in shapes(), cut: prop::sample::Index) {
        let whole = bytes(&shape);
        prop_assert!(decode::<Shape>(&whole[..cut.index(whole.len())]).is_err());
    }

    #[test]
    fn hash_order_changes_neither_bytes_nor_tree(entries: BTreeMap<u16, u8>) {
        let build = || {
            let map: HashMap<u16, u8> = entries.clone().into_iter().collect();
            let set: HashSet<u16> = entries.keys().copied().collect();
            (map, set)
        };
        let (a, b) = (build(), build());
        prop_assert_eq!(bytes(&a), bytes(&b));
        prop_assert_eq!(Value::of(&a), Value::of(&b));
        prop_assert_eq!(decode(&bytes(&a)), Ok(b));
    }
}

#[test]
fn the_layout_is_fixed() {
    let value = (0x0102_u16, Some(true), vec![3_u8, 1], "é", 1_usize, Shape::Newtype(None));
    let expected = [2, 1, 1, 1, 2, 3, 1, 2, 0xc3, 0xa9, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0];
    assert_eq!(bytes(&value), expected);
    assert_eq!(bytes(&BTreeMap::from([(256_u16, 7_u8), (1, 8)])), [2, 1, 0, 8, 0, 1, 7]);
    // The highest bits of these times the golden ratio are 0.24, 0.47, 0.62 and 0.85.
    assert_eq!(bytes(&HashSet::from([1_u8, 2, 3, 4])), [4, 2, 4, 1, 3]);
}

#[test]
fn keys_that_were_chosen_to_collide_are_sorted_all_the_same() {
    // This times the hash's multiplier is 1, so these hashes are equal, or side by side.
    const INVERSE: u64 = 0xf1de_83e1_9937_733d;
    for step in [1, 1 << 32] {
        let keys: Vec<u64> = (0..300).map(|nth| INVERSE.wrapping_mul(nth * step)).collect();
        let build = || HashSet::<u64>::from_iter(keys.clone());
        check_list(&[build(), build()], vec![0; 9000]);
        assert_eq!(bytes(&build()), bytes(&build()));
        assert_eq!(decode(&bytes(&build())), Ok(build()));
        assert_eq!(decode::<Vec<u64>>(&bytes(&build())).unwrap() == keys, step > 1);
    }
}

#[test]
fn a_list_of_sets_keeps_its_order() {
    let (one, two) = (HashSet::from([1_u8]), HashSet::from([2_u8]));
    assert_ne!(bytes(&vec![&one, &two]), bytes(&vec![&two, &one]));
}

#[test]
fn floats_count_by_their_bits_with_one_nan() {
    assert_ne!(bytes(&0.0_f32), bytes(&-0.0_f32));
    assert_eq!(bytes(&f32::NAN), bytes(&f32::from_bits(0xffc0_0001)));
    assert_eq!(bytes(&f64::NAN), bytes(&-f64::NAN));
}

#[test]
fn a_sequence_of_unknown_length_reads_as_a_list() {
    struct Evens;
    impl Serialize for Evens {
        fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            out.collect_seq((0..400_u16).filter(|n| n % 2 == 0))
        }
    }
    let list: Vec<u16> = (0..400).step_by(2).collect();
    assert_eq!(bytes(&(9_u8, Evens)), bytes(&(9_u8, list)));
}

#[test]
fn skipped_fields_stay_distinct_and_read_back() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Inner {
        #[serde(skip_serializing_if = "Option::is_none")]
        a: Option<u8>,
        #[serde(skip_serializing_if = "Option::is_none")]
        b: Option<u8>,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Outer {
        inner: Inner,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        list: Vec<u8>,
        last: u8,
    }
    for (a, b, list) in [(Some(1), None, vec![]), (None, Some(1), vec![]), (None, None, vec![1])] {
        let value = Outer { inner: Inner { a, b }, list, last: 7 };
        assert_eq!(decode(&bytes(&value)), Ok(value));
    }
}

#[test]
fn a_type_that_needs_names_is_encoded_but_never_misread() {
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Orc { hp: u8 },
    }
    let encoded = bytes(&Tagged::Orc { hp: 1 });
    assert_ne!(encoded, bytes(&Tagged::Orc { hp: 2 }));
    assert!(Value::from_canonical::<Tagged>(&encoded).unwrap_err().to_string().contains("`tag`"));
}

#[test]
fn trap_12_lengths_and_depths_from_the_wire_are_not_trusted() {
    #[derive(Debug, Deserialize)]
    struct Chain(#[allow(dead_code)] Option<Box<Chain>>);

    let four_billion = [0xff, 0xff, 0xff, 0xff, 0x0f];
    assert!(decode::<Vec<u64>>(&four_billion).is_err());
    assert!(decode::<Vec<()>>(&four_billion).is_err());
    assert!(decode::<String>(&four_billion).is_err());
    assert!(decode::<Chain>(&[1; 100_000]).unwrap_err().to_string().contains("nests deeper"));
}

#[test]
fn an_error_names_the_field_that_cannot_be_written_or_read() {
    #[derive(Debug, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Loot {
        Gold(u8),
    }
    #[derive(Debug, Serialize, Deserialize)]
    enum Slot {
        Empty,
        Chest {
            loot: Loot,
        },
        #[serde(skip)]
        Scratch,
    }
    let rooms = |slot| BTreeMap::from([("a/b".to_owned(), vec![Slot::Empty, slot])]);

    let unwritten = encode(&rooms(Slot::Scratch), &mut Vec::new()).unwrap_err().to_string();
    assert_eq!(unwritten, "at /a~1b/1, the enum variant Slot::Scratch cannot be serialized");
    let encoded = bytes(&rooms(Slot::Chest { loot: Loot::Gold(1) }));
    let unread = decode::<BTreeMap<String, Vec<Slot>>>(&encoded).unwrap_err();
    assert_eq!(unread.path(), "/*/1/Chest/loot");
    assert!(unread.reason().contains("`untagged`"));
}
