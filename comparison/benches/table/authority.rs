//! The server-authoritative mode: how its server scales, and what lag compensation is worth.

use std::time::Duration;

use lagstorm_bench::timing::{ROUNDS, best_times, nanos_each};
use lagstorm_comparison::arena::{Host, Room, shots};
use lagstorm_link::{Conditions, Jitter};

use crate::table::Bound::{AtLeast, AtMost};
use crate::table::{Score, Table};

const SIZES: [usize; 2] = [100, 1000];
const WARM_UP_TICKS: usize = 180;
const TICKS_IN_A_ROUND: usize = 30;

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
    // Each match is played with real clients, and then timed on a server that has the process to itself.
    let ticks = WARM_UP_TICKS + ROUNDS * TICKS_IN_A_ROUND;
    let mut matches = SIZES.map(|clients| {
        let mut room = Room::new(clients, &link, |ticket| ticket);
        room.recording = Some(Vec::new());
        room.run(Duration::from_secs(ticks as u64) / 60);
        let (turns, mut host) =
            (room.recording.take().unwrap_or_default(), Host::new(clients, |it| it));
        turns[..WARM_UP_TICKS].iter().for_each(|turn| host.turn(turn, |_, _| {}));
        (host, turns, room.circles_in_sight(), room.host)
    });
    let [mut small, mut large] = matches.each_mut().map(|(host, turns, ..)| {
        let mut turns = turns[WARM_UP_TICKS..].iter();
        move || turns.by_ref().take(TICKS_IN_A_ROUND).for_each(|turn| host.turn(turn, |_, _| {}))
    });
    let best = best_times([&mut small, &mut large]);
    for (host, turns, _, original) in &matches {
        assert!(turns.len() == ticks && host.arena().bout() == original.arena().bout());
    }
    let nanos = [0, 1].map(|it| nanos_each(best[it], (TICKS_IN_A_ROUND * SIZES[it]) as u64));
    let figures = [0, 1].map(|it| format!("{:.0} ns, {:.0} in sight", nanos[it], matches[it].2));
    let growth = Score::new(nanos[1] / nanos[0], "x").required(AtMost(2.0));
    table.add("Per client and tick: 100 clients, 1,000", figures, growth);
}

fn add_shots(table: &mut Table, name: &str, link: &Conditions) {
    let both = [0, 600].map(|ms| shots(link, Duration::from_millis(ms), Duration::from_secs(1800)));
    let figures = both.map(|it| format!("{:.2}% of {}", it.percent(), it.on_screen));
    let score = Score::new(both[1].percent(), "%").required(AtLeast(99.0));
    table.add(&format!("Hits that count at {name}: compensation off, on"), figures, score);
}
