//! Congestion control, against a simulated bottleneck.

use std::collections::VecDeque;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::connection::congestion::Congestion;
use crate::connection::packet::Feedback;
use crate::connection::rtt::Sent;

const TICK: f64 = 1.0 / 60.0;

/// One direction. Times are in seconds, and rates in bytes a second.
#[derive(Clone, Debug, Default)]
struct Path {
    delay: f64,
    /// Each delay differs by up to this much either way.
    jitter: f64,
    loss: f64,
    /// The bottleneck's rate, and the longest wait at it.
    narrow: Option<(f64, f64)>,
}

/// What an end would like to send: so many datagrams of a payload, on every so many ticks.
#[derive(Clone, Copy, Debug)]
struct Load {
    datagrams: usize,
    bytes: usize,
    every: u64,
}

const INPUTS: Load = Load { datagrams: 1, bytes: 12, every: 1 };
const SNAPSHOTS: Load = Load { datagrams: 3, bytes: 800, every: 3 };

impl Load {
    fn rate(self) -> f64 {
        (self.datagrams * (self.bytes + 52)) as f64 / (self.every as f64 * TICK)
    }
}

/// An end, and the path away from it.
struct Sender {
    end: End,
    load: Load,
    path: Path,
    /// It heeds no limit.
    is_greedy: bool,
    clock_speed: f64,
    ticks: u64,
    next_tick: f64,
    busy_until: f64,
    under_way: VecDeque<(f64, Datagram)>,
}

/// How the first end's direction did.
#[derive(Debug, Default)]
struct Outcome {
    /// What got through the bottleneck, in bytes a second.
    carried: f64,
    mean_queue: f64,
    overflow_share: f64,
    limited_seconds: f64,
}

struct Simulation {
    senders: [Sender; 2],
    random: Xoshiro256PlusPlus,
    now: f64,
}

impl Simulation {
    fn new(load: Load, path: &Path, seed: u64) -> Self {
        let (mut random, (mut a, mut b)) = (Xoshiro256PlusPlus::seed_from_u64(seed), pair());
        let ms = (path.delay * 1000.0) as u64;
        *a.connection.budget(a.now) = Budget::new(None, 60 / load.every as u32);
        let call = a.dial();
        let proof = a.at(2 * ms).answer(&b.at(ms).answer(&call));
        b.at(3 * ms).hear(&proof).unwrap();
        let now = 3.0 * path.delay;
        let senders = [(a, load), (b, INPUTS)].map(|(end, load)| Sender {
            end,
            load,
            path: path.clone(),
            is_greedy: false,
            clock_speed: 1.0 + random.random_range(0.0..0.0002),
            ticks: 0,
            next_tick: now + random.random_range(0.0..TICK),
            busy_until: 0.0,
            under_way: VecDeque::new(),
        });
        Self { senders, random, now }
    }

    fn path(&mut self) -> &mut Path {
        &mut self.senders[0].path
    }

    fn run(&mut self, seconds: f64) -> Outcome {
        let (until, mut outcome, mut sent) = (self.now + seconds, Outcome::default(), 0.0);
        while self.now < until {
            let is_first = self.senders[0].next_tick < self.senders[1].next_tick;
            let [a, b] = &mut self.senders;
            let (own, other) = if is_first { (a, b) } else { (b, a) };
            self.now = own.next_tick;
            let mut unread = Outcome::default();
            let tally = if is_first { &mut outcome } else { &mut unread };
            let count = own.tick(other, &mut self.random, tally);
            sent += if is_first { count } else { 0.0 };
        }
        outcome.carried /= seconds;
        outcome.mean_queue /= sent - outcome.overflow_share;
        outcome.overflow_share /= sent;
        outcome
    }
}

impl Sender {
    /// Reads and sends, adds to the sums in `outcome`, and gives how many datagrams it sent.
    fn tick(
        &mut self,
        other: &mut Self,
        random: &mut Xoshiro256PlusPlus,
        outcome: &mut Outcome,
    ) -> f64 {
        let now = self.next_tick;
        (self.ticks, self.next_tick) = (self.ticks + 1, now + TICK / self.clock_speed);
        self.end.now = Duration::from_secs_f64(now * self.clock_speed).into();
        while let Some((_, datagram)) = other.under_way.pop_front_if(|it| it.0 <= now) {
            self.end.read(&datagram).unwrap();
        }
        outcome.limited_seconds += if self.end.link().rate().is_some() { TICK } else { 0.0 };
        let (mut sent, is_due) = (0.0, self.ticks.is_multiple_of(self.load.every));
        for _ in 0..if is_due { self.load.datagrams } else { 0 } {
            let room = self.end.connection.budget(self.end.now).room(Purse::Play);
            let room = if self.is_greedy { usize::MAX } else { room };
            // A long payload is cut down to what there is room for, as a snapshot is.
            let bytes = self.load.bytes.min(self.end.link().payload_room(room));
            if bytes >= self.load.bytes.min(100) {
                let bytes = bytes.min(self.end.link().whole_payload_bytes());
                let datagram = self.end.send(&vec![0; bytes]);
                self.carry(now, datagram, random, outcome);
                sent += 1.0;
            }
        }
        sent
    }

    fn carry(
        &mut self,
        now: f64,
        datagram: Datagram,
        random: &mut Xoshiro256PlusPlus,
        outcome: &mut Outcome,
    ) {
        let (rate, longest_wait) = self.path.narrow.unwrap_or((f64::INFINITY, f64::INFINITY));
        let (wait, bytes) =
            ((self.busy_until - now).max(0.0), datagram.bytes.len() + IP_HEADER_BYTES);
        if wait > longest_wait {
            return outcome.overflow_share += 1.0;
        }
        self.busy_until = now + wait + bytes as f64 / rate;
        outcome.mean_queue += wait;
        outcome.carried += bytes as f64;
        if !random.random_bool(self.path.loss) {
            let delay = self.path.delay + self.path.jitter * random.random_range(-1.0..1.0);
            self.under_way.push_back((self.busy_until + delay.max(0.0), datagram));
        }
    }
}

fn wide_paths() -> impl Iterator<Item = Path> {
    let kinds = [(0.02, 0.0, 0.0), (0.15, 0.0, 0.0), (0.04, 0.02, 0.0), (0.04, 0.005, 0.1)];
    kinds.into_iter().map(|(delay, jitter, loss)| Path { delay, jitter, loss, narrow: None })
}

/// Runs `trial` for each load, path and seed, and fails with all that it complains of.
fn for_each_kind(trial: impl Fn(&mut Simulation, Load) -> Vec<String>) {
    let mut complaints = Vec::new();
    for (load, path) in wide_paths().flat_map(|path| [(INPUTS, path.clone()), (SNAPSHOTS, path)]) {
        for seed in 0..3 {
            let found = trial(&mut Simulation::new(load, &path, seed), load);
            complaints
                .extend(found.iter().map(|it| format!("{} B {path:?} {seed}: {it}", load.bytes)));
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn a_narrow_path_is_kept_busy_with_a_short_queue_and_is_let_go_when_it_widens() {
    for_each_kind(|simulation, load| {
        let mut complaints = Vec::new();
        for share in [0.2, 0.5, 0.8, 0.95] {
            for longest_wait in [0.1, 0.2, 2.0] {
                let rate = load.rate() * share;
                simulation.run(3.0);
                simulation.path().narrow = Some((rate, longest_wait));
                simulation.run(10.0);
                let narrow = simulation.run(30.0);
                simulation.path().narrow = None;
                simulation.run(13.0);
                let wide = simulation.run(2.0);
                // Jitter hides a queue of a few times its own size, and loss hides a little overflow.
                let Path { jitter, loss, .. } = *simulation.path();
                let is_good = narrow.carried > 0.7 * rate
                    && narrow.mean_queue < if jitter > 0.0 { 0.2 } else { 0.1 }
                    && narrow.overflow_share < 0.1 + 1.5 * loss
                    && wide.limited_seconds == 0.0;
                if !is_good {
                    complaints.push(format!(
                        "{share} {longest_wait} {rate:.0}: {narrow:.2?} {:.1}",
                        wide.limited_seconds
                    ));
                }
            }
        }
        complaints
    });
}

#[test]
fn a_path_that_is_narrow_from_the_start_and_narrows_again_is_followed() {
    for_each_kind(|simulation, load| {
        let shares = [(0.7, 1.0), (0.35, 15.0), (0.2, 15.0)];
        let outcomes = shares.into_iter().filter_map(|(share, seconds)| {
            simulation.path().narrow = Some((load.rate() * share, 1.0));
            simulation.run(seconds);
            (seconds > 1.0).then(|| (share, simulation.run(20.0)))
        });
        let is_bad = |(share, it): &(f64, Outcome)| {
            it.mean_queue > 0.15 || it.carried < 0.7 * share * load.rate()
        };
        outcomes.filter(is_bad).map(|it| format!("{it:.2?}")).collect()
    });
}

#[test]
fn a_queue_that_gathers_speed_is_not_taken_for_a_longer_route() {
    let is_cut = |queues_ms: [u64; 9]| {
        let time = |ms| Time::from(Duration::from_millis(ms));
        let mut congestion = Congestion::new(Duration::from_secs_f64(TICK));
        for (span, queue) in (1..).zip(queues_ms) {
            let (sent, round_trip) = (Sent { at: time(span * 200), bytes: span * 800 }, 60 + queue);
            let (arrived_at_ms, received) = ((span * 200 + queue) as u16, span as u16 * 100);
            let feedback = Feedback { arrived_at_ms, received, longest: 0 };
            congestion.delivery.note_round_trip(round_trip * 1_000_000);
            congestion.handle_feedback(time(span * 200 + round_trip), span * 4, sent, feedback);
        }
        congestion.rate().is_some()
    };
    assert!(is_cut([0, 0, 0, 30, 30, 30, 45, 80, 105]));
    assert!(!is_cut([0, 0, 0, 30, 30, 30, 30, 80, 105]));
}

/// Asserts that the first end is never limited, while `change` is made every few seconds.
fn is_never_limited(change: impl Fn(&mut Simulation, usize)) {
    for_each_kind(|simulation, _| {
        let limited = (0..20).filter_map(|turn| {
            change(simulation, turn);
            let seconds = simulation.run(if turn % 4 == 1 { 0.5 } else { 7.0 }).limited_seconds;
            (seconds > 0.0).then(|| format!("limited for {seconds:.1} s in turn {turn}"))
        });
        limited.collect()
    });
}

#[test]
fn loss_sets_no_limit() {
    is_never_limited(|simulation, turn| {
        simulation.path().loss = [0.0, 1.0, 0.3, 0.05, 0.5][turn % 5]
    });
}

#[test]
fn steps_and_spikes_of_the_ping_set_no_limit() {
    is_never_limited(|simulation, turn| {
        for sender in &mut simulation.senders {
            let spike = if turn % 4 == 1 { 0.4 } else { 0.0 };
            sender.path.delay = [0.02, 0.3, 0.02, 0.06, 0.15, 0.5, 0.25][turn % 7] + spike;
        }
    });
}

#[test]
fn jitter_sets_no_limit() {
    is_never_limited(|simulation, turn| {
        for sender in &mut simulation.senders {
            (sender.path.delay, sender.path.jitter) = (0.1, [0.0, 0.1, 0.03, 0.06, 0.01][turn % 5]);
        }
    });
}

#[test]
fn a_drifting_clock_and_a_queue_in_the_other_direction_set_no_limit() {
    for speed in [0.98, 1.0, 1.02] {
        is_never_limited(|simulation, turn| {
            let other = &mut simulation.senders[1];
            (other.clock_speed, other.is_greedy) = (speed, true);
            other.path.narrow = (turn % 5 > 1).then_some((INPUTS.rate() * 0.7, 1.0));
        });
    }
}

#[test]
fn a_cut_for_a_longer_and_lossier_route_is_soon_taken_back() {
    for_each_kind(|simulation, _| {
        simulation.run(5.0);
        (simulation.path().delay, simulation.path().loss) = (0.3, 0.3);
        let seconds = simulation.run(60.0).limited_seconds;
        Vec::from_iter((seconds > 2.0).then(|| format!("limited for {seconds:.1} s")))
    });
}
