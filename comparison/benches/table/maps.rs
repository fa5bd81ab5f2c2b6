//! The checksum of a state's maps and tagged enums, beside bincode and a CRC of the same value.

#![expect(clippy::disallowed_types, reason = "games have hash maps, and their cost is measured")]

use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;

use lagstorm_bench::timing::{best_times, nanos_each};
use lagstorm_core::{ChecksumKind, Snapshot, canonical};
use lagstorm_report::short_time;
use serde::{Deserialize, Serialize};

use crate::table::Bound::AtMost;
use crate::table::{Score, Table};

const ENTRIES: u32 = 1000;

/// Each is summed once a round, so that the processor cannot learn one sort by heart.
const STATES: u32 = 64;

#[derive(Serialize, Deserialize)]
struct Unit {
    position: [f32; 2],
    health: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Soldier(Unit),
}

fn unit(id: u32) -> Unit {
    Unit { position: [id as f32, 0.5], health: id % 100 }
}

fn random_id(id: u32) -> u64 {
    lagstorm_link::derive_seed(id.into(), "id")
}

fn add<S: Snapshot + FromIterator<T>, T>(
    table: &mut Table,
    name: &str,
    entry: fn(u32) -> T,
    most: Option<f64>,
) {
    let state = |nth: u32| (0..ENTRIES).map(|at| entry(nth * 4099 + at * (nth % 3 + 1))).collect();
    let states: Vec<S> = (0..STATES).map(state).collect();
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    let times = best_times([
        &mut || {
            for state in &states {
                theirs.clear();
                bincode::serialize_into(&mut theirs, state).expect("it is plain data");
                black_box(crc32fast::hash(&theirs));
            }
        },
        &mut || {
            for state in &states {
                canonical::encode_state(state, &mut ours).expect("it is plain data");
                black_box(ChecksumKind::Crc32.sum(&ours));
            }
        },
    ]);
    let nanos = times.map(|time| nanos_each(time, STATES.into()));
    let score = Score { required: most.map(AtMost), ..Score::new(nanos[1] / nanos[0], "x") };
    table.add(name, nanos.map(short_time), score);
}

pub(crate) fn table() -> Table {
    let mut table = Table::new("A checksum of 1,000 entries", &["bincode and CRC", "Lagstorm"]);
    let (to, most) = (&mut table, Some(3.0));
    add::<HashMap<_, _>, _>(to, "HashMap: number to unit", |id| (id, unit(id)), most);
    add::<HashMap<_, _>, _>(to, "HashMap: number to number", |id| (id, id / 3), most);
    add::<HashMap<_, _>, _>(
        to,
        "HashMap: cell to byte",
        |id| ((id as i32 % 40 - 20, id as i32 / 40), 1_u8),
        most,
    );
    add::<HashMap<_, _>, _>(
        to,
        "HashMap: name to unit",
        |id| (format!("soldier {id}"), unit(id)),
        most,
    );
    add::<HashMap<_, _>, _>(
        to,
        "HashMap: random id to number",
        |id| (random_id(id), u64::from(id)),
        most,
    );
    add::<BTreeMap<_, _>, _>(to, "BTreeMap: number to unit", |id| (id, unit(id)), None);
    add::<Vec<_>, _>(to, "Vec of tagged enums", |id| Tagged::Soldier(unit(id)), None);
    table
}
