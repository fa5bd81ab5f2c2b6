//! Generated values of types with each of serde's attributes.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use lagstorm_core::Input;
use lagstorm_core::canonical::{Form, check_state, pack, pack_input, unpack, unpack_exactly};
use proptest::collection::vec;
use proptest::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::game_types::{assert_comes_back, assert_is_sent, shown, summed};

/// Derives all that a state or an input needs.
macro_rules! types {
    ($($item:item)*) => {$(#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)] $item)*};
}

types! {
    #[derive(Default)]
    enum Act { #[default] Idle, #[serde(skip)] #[expect(dead_code)] Debug, Jump, Punch }

    #[expect(dead_code)]
    enum Spell {
        #[serde(skip)] Test,
        #[serde(skip)] Cheat,
        Bolt(u32),
        Heal { amount: u8 },
        #[serde(skip)] Wish,
        #[serde(alias = "Nap", rename = "sleep")] Sleep,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    enum Internal { Ghost, Orc { hp: u8, act: Act }, Chest(Purse), #[serde(other)] Unknown }

    #[serde(tag = "t", content = "c")]
    enum Adjacent { Nothing, One(f32), Two(u8, i64), Named { spell: Spell } }

    #[serde(untagged)]
    enum Untagged { Nothing, Count(i64), Word(String), Gold { gold: u8 }, Gems { gems: u8 } }

    enum PartlyTagged { Plain(u8), #[serde(untagged)] Bare(String) }

    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct Purse {
        #[serde(alias = "a_coin", alias = "money")]
        gold_coins: u8,
        #[serde(skip_serializing_if = "Option::is_none")]
        gem: Option<u8>,
        #[serde(default = "three", skip_serializing_if = "is_three", alias = "hearts")]
        lives: Option<u8>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        keys: Vec<u8>,
        inner: Pouch,
        unit: (),
        #[serde(default = "three", skip_serializing_if = "is_three")]
        luck: Option<u8>,
    }

    /// Its first field has the name of a later one of `Purse`.
    #[serde(default)]
    #[derive(Default)]
    struct Pouch { #[serde(skip_serializing_if = "Option::is_none")] luck: Option<u8>, lint: u8 }

    struct Flat<M> { id: u8, #[serde(flatten)] pouch: Pouch, #[serde(flatten)] rest: M }

    #[serde(transparent)]
    struct Metres(f32);

    #[serde(from = "(u8, u8)", into = "(u8, u8)")]
    struct Packed(u16);

    #[serde(try_from = "u8")]
    struct Odd(u8);

    struct Others {
        length: Metres,
        packed: Packed,
        odd: Odd,
        #[serde(serialize_with = "as_text", deserialize_with = "from_text")]
        score: u32,
        #[serde(skip)]
        sparks: u8,
    }

    struct OneWay { first: u8, #[serde(default, skip_serializing)] cache: u8, last: u8 }

    struct Trailing(u8, #[serde(default, skip_serializing_if = "Option::is_none")] Option<u8>);
}

#[expect(clippy::unnecessary_wraps)]
fn three() -> Option<u8> {
    Some(3)
}

fn is_three(value: &Option<u8>) -> bool {
    *value == three()
}

impl From<(u8, u8)> for Packed {
    fn from(bytes: (u8, u8)) -> Self {
        Self(u16::from_be_bytes(bytes.into()))
    }
}

impl From<Packed> for (u8, u8) {
    fn from(packed: Packed) -> Self {
        packed.0.to_be_bytes().into()
    }
}

impl TryFrom<u8> for Odd {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        (number % 2 == 1).then_some(Self(number)).ok_or("it is even")
    }
}

fn as_text<S: Serializer>(number: &u32, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(number)
}

fn from_text<'de, D: Deserializer<'de>>(text: D) -> Result<u32, D::Error> {
    Ok(String::deserialize(text)?.parse().expect("no made-up text is ever passed in"))
}

fn acts() -> impl Strategy<Value = Act> {
    prop::sample::select(&[Act::Idle, Act::Jump, Act::Punch])
}

fn spells() -> impl Strategy<Value = Spell> {
    let heal = any::<u8>().prop_map(|amount| Spell::Heal { amount });
    prop_oneof![any::<u32>().prop_map(Spell::Bolt), heal, Just(Spell::Sleep)]
}

fn purses() -> impl Strategy<Value = Purse> {
    let few = || prop::option::of(2_u8..4);
    (any::<u8>(), [few(), few(), few(), few()], vec(any::<u8>(), 0..2)).prop_map(
        |(gold_coins, [gem, lives, luck, inner], keys)| {
            let inner = Pouch { luck: inner, lint: 255 };
            Purse { gold_coins, gem, lives, keys, inner, unit: (), luck }
        },
    )
}

fn internal() -> impl Strategy<Value = Internal> {
    let orc = (any::<u8>(), acts()).prop_map(|(hp, act)| Internal::Orc { hp, act });
    prop_oneof![
        Just(Internal::Ghost),
        Just(Internal::Unknown),
        orc,
        purses().prop_map(Internal::Chest)
    ]
}

fn adjacent() -> impl Strategy<Value = Adjacent> {
    prop_oneof![
        Just(Adjacent::Nothing),
        any::<f32>().prop_map(Adjacent::One),
        any::<(u8, i64)>().prop_map(|(a, b)| Adjacent::Two(a, b)),
        spells().prop_map(|spell| Adjacent::Named { spell }),
    ]
}

fn untagged() -> impl Strategy<Value = Untagged> {
    prop_oneof![
        Just(Untagged::Nothing),
        any::<i64>().prop_map(Untagged::Count),
        ".{0,200}".prop_map(Untagged::Word),
        any::<u8>().prop_map(|gold| Untagged::Gold { gold }),
        any::<u8>().prop_map(|gems| Untagged::Gems { gems }),
    ]
}

fn as_received<I: Input>(input: &I) -> Result<I, String> {
    let mut bytes = vec![7];
    pack_input(1, input, &mut bytes).map_err(|error| error.to_string())?;
    Ok(unpack(&bytes[1..]).unwrap())
}

proptest! {
    #[test]
    fn skipped_variants(state in vec((acts(), spells()), 0..12)) {
        assert_comes_back(&state, shown);
        prop_assert_eq!(as_received(&state), Ok(state));
    }

    #[test]
    fn aliases_defaults_and_skipped_fields_need_no_names(state in vec(purses(), 0..6)) {
        assert_comes_back(&state, shown);
        prop_assert_eq!(pack(&state), Ok(summed(&state)));
    }

    #[test]
    fn every_kind_of_tag(state in vec((internal(), adjacent(), untagged()), 0..6), word: String) {
        assert_comes_back(&state, shown);
        assert_comes_back(&[PartlyTagged::Plain(1), PartlyTagged::Bare(word)], shown);
    }

    #[test]
    fn flattened_maps_keep_an_order_only_if_they_have_one(rest in vec(("x.", any::<u8>()), 0..6)) {
        fn flat<M: FromIterator<(String, u8)>>(rest: &[(String, u8)]) -> Flat<M> {
            Flat { id: 1, pouch: Pouch { luck: None, lint: 2 }, rest: M::from_iter(rest.to_vec()) }
        }
        let hashed = || (flat::<HashMap<_, _>>(&rest), flat::<BTreeMap<_, _>>(&rest));
        assert_comes_back(&hashed(), Clone::clone);
        prop_assert_eq!(pack(&hashed()), pack(&hashed()));
        assert_comes_back(&(flat::<IndexMap<_, _>>(&rest), hashed()), |it| (shown(&it.0), it.1.clone()));
    }

    #[test]
    fn a_map_of_unknown_kind_keeps_its_order(entries in vec(any::<(u8, u8)>(), 0..6)) {
        #[derive(Clone, Debug, Default, PartialEq, Deserialize)]
        struct Linked(IndexMap<u8, u8>);

        impl Serialize for Linked {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_map(self.0.iter().map(|(key, value)| (*key, *value)))
            }
        }
        let linked = Linked(entries.into_iter().collect());
        assert_comes_back(&linked, shown);
        prop_assert_eq!(shown(&as_received(&linked).unwrap()), shown(&linked));
    }

    #[test]
    fn conversions(length: f32, packed: u16, odd: u8, score: u32) {
        let (length, packed, odd) = (Metres(length), Packed(packed), Odd(odd | 1));
        assert_comes_back(&(Others { length, packed, odd, score, sparks: 0 }, 0), shown);
    }

    #[test]
    fn fields_that_leave_no_mark_when_they_are_skipped(first: u8, last: u8, more: Option<u8>) {
        assert_is_sent(&(OneWay { first, cache: 0, last }, Trailing(first, more), last), shown);
    }

    #[test]
    fn damaged_named_bytes_are_refused_or_are_another_value(
        state in vec((internal(), adjacent(), untagged()), 1..4),
        at: prop::sample::Index,
        amount in 1_u8..,
    ) {
        let mut bytes = pack(&state).unwrap();
        let at = at.index(bytes.len());
        prop_assert!(unpack::<Vec<(Internal, Adjacent, Untagged)>>(&bytes[..at.max(8)]).is_err());
        bytes[at] ^= amount;
        if let Ok(other) = unpack_exactly::<Vec<(Internal, Adjacent, Untagged)>>(&bytes) {
            prop_assert_eq!(summed(&other), bytes);
        }
    }
}

#[test]
fn a_type_that_needs_names_is_found_wherever_it_is() {
    types! {
        struct Name(String);
        struct Id(std::num::NonZeroU64);
        enum Tree { Leaf, Branch { kids: Vec<Tree> }, Fruit(u8, Box<Tree>, Option<Adjacent>) }
        struct Keyed { rooms: HashMap<String, [Vec<Internal>; 3]> }
        enum Plain { Leaf(Purse), Branch(Vec<(Plain, Plain)>) }
    }
    let forms = [
        Form::of::<Vec<(Id, String, Act, Untagged)>>(),
        Form::of::<(char, Name, [Pouch; 2], Untagged)>(),
        Form::of::<Tree>(),
        Form::of::<Keyed>(),
        Form::of::<Option<Flat<()>>>(),
        Form::of::<Vec<serde_json::Value>>(),
    ];
    assert_eq!(forms, [Form::Named; 6]);
    assert_eq!(Form::of::<(Plain, Others, Spell)>(), Form::Compact);
}

#[test]
fn a_conversion_is_given_no_value_that_was_not_written() {
    types! {
        #[serde(from = "u8")]
        struct Heading(u8);
        struct Move(Heading, Option<Aim>);
        #[serde(untagged)]
        enum Aim { Left(u8), Right(u8) }
    }
    impl From<u8> for Heading {
        fn from(number: u8) -> Self {
            assert_eq!(number, 7);
            Self(number)
        }
    }
    let moves = |aim| vec![Move(Heading(7), Some(aim))];
    assert_is_sent(&moves(Aim::Left(1)), shown);
    assert!(as_received(&moves(Aim::Right(1))).is_err());
}

#[test]
fn untagged_variants_with_equal_numbers_have_different_sums() {
    assert_ne!(summed(&Untagged::Gold { gold: 1 }), summed(&Untagged::Gems { gems: 1 }));
}

#[test]
fn a_value_that_comes_back_as_another_is_refused_with_its_path() {
    types! {
        #[serde(untagged)]
        enum Ammo { Few(u8), Many(u32) }
        struct Gun { ammo: Ammo, #[serde(skip_deserializing)] heat: u8 }
    }
    let error = check_state(&[Gun { ammo: Ammo::Few(1), heat: 9 }]).unwrap_err();
    assert_eq!(error.to_string(), "at /0/heat, it is written as 9, and read as 0");
    let error = check_state(&[Gun { ammo: Ammo::Many(1), heat: 0 }]).unwrap_err();
    assert_eq!(error.path(), "/0/ammo");
}

#[test]
fn an_input_is_received_as_it_was_pressed_or_is_refused() {
    types! {
        #[serde(untagged)]
        enum Aim { Left(u8), Right(u8) }
    }
    for act in [Act::Idle, Act::Jump, Act::Punch] {
        assert_eq!(as_received(&act), Ok(act));
    }
    assert_eq!(as_received(&Some(Aim::Left(1))), Ok(Some(Aim::Left(1))));
    assert!(as_received(&Some(Aim::Right(1))).unwrap_err().contains("read as another value"));
    let looks_named = pack(&Act::Jump).unwrap()[..8].try_into().map(u64::from_le_bytes).unwrap();
    assert_eq!(as_received(&looks_named), Ok(looks_named));
}

#[test]
fn named_bytes_cannot_nest_without_end() {
    let mut bytes = pack(&serde_json::json!([])).unwrap();
    let list = bytes[8];
    bytes.splice(8.., [list; 100_000]);
    assert!(unpack::<serde_json::Value>(&bytes).unwrap_err().reason().contains("nests deeper"));
}
