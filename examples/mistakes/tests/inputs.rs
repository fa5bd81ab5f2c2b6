use std::marker::PhantomData;

use arbitrary::Arbitrary;
use lagstorm_chaos::{Catalog, SimpleGame};
use lagstorm_core::{Input, PlainGame, Step};
use serde::{Deserialize, Serialize};

use crate::rig::*;

trait Press: Input + for<'a> Arbitrary<'a> {
    fn strength(&self) -> u8 {
        1
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Total<I> {
    sum: u64,
    input: PhantomData<I>,
}

impl<I: Press> PlainGame for Total<I> {
    type Input = I;

    fn advance(&mut self, step: &Step<'_, I>) {
        self.sum += u64::from(step.inputs()[0].value().strength());
    }
}

fn game_of<I: Press>() -> Catalog {
    catalog(SimpleGame::new("total", |_| Total::<I> { sum: 0, input: PhantomData }))
}

#[track_caller]
fn assert_flaw<I: Press>(part: &str) {
    assert_unsound(&game_of::<I>(), PLAIN, "unsound-input", &[part]);
}

#[derive(Arbitrary, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Pad<const READS_THE_TRIGGER: bool> {
    stick: f32,
    #[serde(skip)]
    trigger: u8,
}

impl<const READS_THE_TRIGGER: bool> Press for Pad<READS_THE_TRIGGER> {
    fn strength(&self) -> u8 {
        if READS_THE_TRIGGER { self.trigger } else { self.stick as u8 }
    }
}

#[test]
fn a_field_that_is_not_sent_is_a_flaw_only_if_the_game_reads_it() {
    assert_sound(&game_of::<Pad<false>>());
    assert_flaw::<Pad<true>>("the input leaves out a field that matters: /sum becomes");
}

#[test]
fn an_input_over_its_share_of_a_datagram_is_told_its_limit() {
    #[derive(Arbitrary, Clone, Default, PartialEq, Serialize, Deserialize)]
    struct Sketchpad([[u8; 30]; 20]);
    impl Press for Sketchpad {}
    assert_flaw::<Sketchpad>("one takes 600 bytes, and each of 2 players may use 512.");
}

#[test]
fn an_input_with_a_tag_is_sent() {
    #[derive(Arbitrary, Clone, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Order {
        March { steps: u8 },
    }
    #[derive(Arbitrary, Clone, Default, PartialEq, Serialize, Deserialize)]
    struct Turn {
        order: Option<Order>,
    }
    impl Press for Turn {}
    assert_sound(&game_of::<Turn>());
}

#[test]
fn a_skipped_variant_does_not_shift_those_after_it() {
    #[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
    enum Act {
        #[default]
        Idle,
        #[serde(skip)]
        #[expect(dead_code)]
        Debug,
        Jump,
        Punch,
    }
    impl<'a> Arbitrary<'a> for Act {
        fn arbitrary(from: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
            from.choose(&[Self::Idle, Self::Jump, Self::Punch]).cloned()
        }
    }
    impl Press for Act {
        fn strength(&self) -> u8 {
            self.clone() as u8
        }
    }
    assert_sound(&game_of::<Act>());
}

#[test]
fn an_input_that_is_read_as_another_is_placed() {
    #[derive(Arbitrary, Clone, Default, PartialEq, Serialize, Deserialize)]
    struct Stick {
        #[serde(deserialize_with = "halved")]
        tilt: u8,
    }
    fn halved<'de, D: serde::Deserializer<'de>>(field: D) -> Result<u8, D::Error> {
        Ok(u8::deserialize(field)? / 2)
    }
    impl Press for Stick {}
    assert_flaw::<Stick>("the input changes when it is read back at /tilt:");
}
