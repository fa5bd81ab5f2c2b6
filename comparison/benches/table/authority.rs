//! The server-authoritative mode: how its server scales, and what lag compensation is worth.

use std::time::Duration;

use lagstorm_bench::timing::{ROUNDS, nanos_each};
use lagstorm_comparison::arena::{Room, shots};
use lagstorm_link::{Conditions, Jitter};

use crate::table::Bound::{AtLeast, AtMost};
use crate::table::{Score, Table};

const SIZES: [usize; 2] = [100, 1000];
const ROUND: Duration = Duration::from_millis(500);
const TICKS_IN_A_ROUND: u64 = 30;

pub(crate) fn table() -> Table {
    let mut table = Table::new("A server", &["Baseline", "Measured"]);
    add_scaling(&mut table);
    let mut link = Conditions::default();
    link.delay = Duration::from_millis(150);
    add_shots(&mut table, "300 ms", &link);
    (link.jitter, link.loss) = (Jitter::uniform(Duration::from_millis(20)), 0.02);
    add_shots(&mut table, "300 ms, 20 ms jitter, 2% loss", &link);
    table
}

fn add_scaling(table: &mut Table) {
    let mut link = Conditions::default();
    link.delay = Duration::from_millis(40);
    let mut rooms = SIZES.map(|clients| Room::new(clients, &link, |ticket| ticket));
    rooms.iter_mut().for_each(|room| room.run(Duration::from_secs(3)));
    let mut nanos = [f64::MAX; 2];
    for _ in 0..ROUNDS {
        for ((room, least), clients) in rooms.iter_mut().zip(&mut nanos).zip(SIZES) {
            room.server_time = Duration::ZERO;
            room.run(ROUND);
            *least = least.min(nanos_each(room.server_time, TICKS_IN_A_ROUND * clients as u64));
        }
    }
    let figures = [0, 1]
        .map(|it| format!("{:.0} ns, {:.0} in sight", nanos[it], rooms[it].circles_in_sight()));
    let growth = Score::new(nanos[1] / nanos[0], "x").required(AtMost(2.0));
    table.add("Per client and tick: 100 clients, 1,000", figures, growth);
}

fn add_shots(table: &mut Table, name: &str, link: &Conditions) {
    let both = [0, 600].map(|ms| shots(link, Duration::from_millis(ms), Duration::from_secs(1800)));
    let figures = both.map(|it| format!("{:.2}% of {}", it.percent(), it.on_screen));
    let score = Score::new(both[1].percent(), "%").required(AtLeast(99.0));
    table.add(&format!("Hits that count at {name}: compensation off, on"), figures, score);
}
