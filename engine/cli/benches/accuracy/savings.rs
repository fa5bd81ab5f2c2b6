//! What the suggestions save on a synthetic protocol that sends its whole state, as floats, on every tick.

use std::io;

use lagstorm_analyzer::{Analyzer, Definition, Named};

use crate::dice::{Dice, Set};
use crate::rig::{self, Packet, Traffic};

const GAMES: usize = 12;
const TARGET: f64 = 0.15;
const DEFINITION: &str =
    "{byte_order: little, sequence: {at: 0, as: u32}, timestamp: {at: 4, as: u32, unit: ms}}";

/// Each entity is an id, a place, a velocity, a heading and its health.
fn game(dice: &mut Dice) -> Vec<Packet> {
    let (count, rate) =
        (dice.held_out(&[8, 20], &[4, 12, 30]), dice.held_out(&[30], &[20, 30, 60]));
    let moving = dice.within(0.2..1.001);
    let mut entities =
        Vec::from_iter((0..count).map(|_| [(); 7].map(|()| dice.within(-500.0..500.0) as f32)));
    let packet = |tick: u32| {
        let mut payload = [tick.to_le_bytes(), (tick * 1000 / rate).to_le_bytes()].concat();
        for (id, entity) in (0_u32..).zip(&mut entities) {
            for axis in (0..3).filter(|_| f64::from(id) < moving * f64::from(count)) {
                entity[3 + axis] = entity[3 + axis] * 0.95 + dice.within(-1.0..1.0) as f32;
                entity[axis] += entity[3 + axis] / rate as f32;
                entity[6] = entity[3] / 7.0;
            }
            payload.extend(
                id.to_le_bytes().into_iter().chain(entity.iter().flat_map(|it| it.to_le_bytes())),
            );
            payload.extend((100 - (tick + 37 * id) / 200).to_le_bytes());
        }
        let [from, to] = [7777, 50_000].map(|port| ([192, 0, 2, 1], port).into());
        Packet { at_micros: u64::from(tick) * 1_000_000 / u64::from(rate), from, to, payload }
    };
    (0..60 * rate).map(packet).collect()
}

pub(crate) fn measure(set: Set) -> io::Result<Vec<String>> {
    println!("Savings, on {GAMES} synthetic full-state games");
    let definition =
        Definition::parse("naive".as_ref(), DEFINITION.as_bytes()).map_err(io::Error::other)?;
    let mut misses = Vec::new();
    for index in 0..GAMES {
        let report = rig::analyze(
            &Traffic { packets: game(&mut Dice::new(set, "savings", index)), ..Traffic::default() },
            Analyzer::default().with_protocol(definition.clone()),
        );
        let suggestions = &report.bandwidth.suggestions;
        let listed = Vec::from_iter(
            suggestions
                .iter()
                .map(|it| format!("{} {:.1}%", it.technique.name(), it.saved_share * 100.0)),
        );
        println!(
            "  {} bytes a packet: {}",
            report.udp_payload_bytes / report.udp_datagrams,
            listed.join(", ")
        );
        misses.extend(
            suggestions
                .first()
                .is_none_or(|best| best.saved_share < TARGET)
                .then(|| format!("game {index} saves under 15%")),
        );
    }
    Ok(misses)
}
