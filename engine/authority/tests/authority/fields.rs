//! Quantisation, and declarations that cannot work.

use std::f32::consts::{PI, TAU};

use lagstorm_authority::inspect::Schema;
use lagstorm_authority::*;
use proptest::prelude::*;

use crate::game::{Drone, Thing};

fn sent(drone: Drone) -> Drone {
    let schema = Schema::<Thing>::new().unwrap();
    let Thing::Drone(drone) = schema.restore(&schema.row_of(Thing::Drone(drone))) else { panic!() };
    drone
}

proptest! {
    #[test]
    fn a_value_arrives_within_half_a_step(
        at in prop::array::uniform3(-1e4_f32..1e4),
        heading in -20_f32..20.0,
        attitude in prop::array::uniform4(-1_f32..1.0),
        (is_lit, lives) in (any::<bool>(), 0..=9_u8),
    ) {
        let got = sent(Drone { at, heading, attitude, is_lit, lives });
        prop_assert_eq!((got.is_lit, got.lives), (is_lit, lives));
        prop_assert!(at.iter().zip(got.at).all(|(a, b)| (a - b).abs() <= 1.0 / 128.0));
        let turn = (got.heading - heading + PI).rem_euclid(TAU) - PI;
        prop_assert!(turn.abs() <= TAU / 8000.0 && got.heading.abs() <= PI);
        let dot = |a: [f32; 4], b: [f32; 4]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        prop_assert!(dot(attitude, got.attitude).abs() / dot(attitude, attitude).sqrt() > 0.999_999);
    }
}

#[test]
fn a_value_outside_its_range_is_sent_as_the_nearest_and_is_named() {
    let wild = Drone { at: [f32::INFINITY, f32::NAN, -2e4], lives: 200, ..sent(Drone::default()) };
    assert_eq!((sent(wild).at, sent(wild).lives), ([1e4, -1e4, -1e4], 9));
    let schema = Schema::<Thing>::new().unwrap();
    let mut row = schema.row_of(Thing::default());
    assert_eq!(schema.quantise(Thing::Drone(wild), &mut row), Some("at"));
    assert_eq!(schema.quantise(Thing::default(), &mut row), None);
}

#[derive(Clone, Default)]
struct Declares<const WAY: u8>([f32; 4]);

impl<const WAY: u8> Replicated for Declares<WAY> {
    fn fields(&mut self, fields: &mut Fields<'_>) {
        let (low, high) = (0, 1);
        match WAY {
            0 => fields.latest("x", &mut self.0, Coding::number(high..=low, 1)),
            1 => fields.latest("x", &mut self.0, Coding::number(0..=1, 0)),
            2 => fields.latest("x", &mut self.0, Coding::position(0.0..=1e9, 0.01)),
            3 => fields.latest("x", &mut self.0, Coding::rotation(40)),
            4 => fields.latest("x", &mut self.0, Coding::choice(&[])),
            _ => (0..26).for_each(|_| fields.latest("x", &mut self.0, Coding::angle(8))),
        }
    }
}

#[test]
fn a_field_that_cannot_be_coded_is_refused_by_name() {
    fn refusal<const WAY: u8>() -> String {
        Schema::<Declares<WAY>>::new().err().unwrap().to_string()
    }
    assert_eq!(refusal::<0>(), "the field `x` cannot be sent: its range is empty");
    assert!(refusal::<1>().ends_with("a step above zero, or from 2 to 32 bits"));
    assert!(refusal::<2>().ends_with("over 2^32 steps"));
    assert!(refusal::<3>().ends_with("from 2 to 32 bits"));
    assert!(refusal::<4>().ends_with("its range is empty"));
    assert!(refusal::<5>().ends_with("at most 100 numbers"));
}
