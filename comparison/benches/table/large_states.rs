//! One tick of a real session that rolls `crowd` back by 8 frames, beside plain copies and sums.

use std::hint::black_box;
use std::time::Duration;

use lagstorm_bench::timing::time;
use lagstorm_core::canonical;
use lagstorm_games::crowd::{Battle, Crowd, Orders, players};
use lagstorm_report::short_time;
use lagstorm_rollback::{
    ChecksumKind, ConfirmedFrame, Game, Key, Peer, Session, SessionBuilder, Step, Time,
};
use sha2::{Digest, Sha256};

use crate::table::Bound::AtMost;
use crate::table::{Score, Table};

const DEPTH: usize = 8;

/// The tick loads once, steps and saves for each frame and for a new one, and sums the old frames.
const CALLS: Calls = Calls { loads: 1, steps: DEPTH + 1, saves: DEPTH + 1, sums: DEPTH };

/// The armies have met by this many rollbacks.
const WARM_UP_ROLLBACKS: usize = 75;

/// The rollbacks that are timed, times the units. It comes to a few seconds of play.
const TIMED_UNIT_ROLLBACKS: u32 = 2_000_000;

#[derive(Clone, Copy, Default, PartialEq)]
struct Calls {
    loads: usize,
    steps: usize,
    saves: usize,
    sums: usize,
}

/// The game, with a stopwatch on its steps.
struct Watched {
    crowd: Crowd,
    calls: Calls,
    in_steps: Duration,
}

impl Game for Watched {
    type Input = Orders;
    type Snapshot = Battle;

    fn advance(&mut self, step: &Step<'_, Orders>) {
        self.calls.steps += 1;
        self.in_steps += time(|| self.crowd.advance(step));
    }

    fn save(&mut self) -> Battle {
        self.crowd.save()
    }

    fn save_over(&mut self, old: &mut Battle) {
        self.calls.saves += 1;
        self.crowd.save_over(old);
    }

    fn load(&mut self, snapshot: &Battle) {
        self.calls.loads += 1;
        self.crowd.load(snapshot);
    }

    fn confirm(&mut self, _: &ConfirmedFrame<'_, Orders, Battle>) {
        self.calls.sums += 1;
    }
}

struct End {
    session: Session<Orders, Battle, usize>,
    game: Watched,
    presses: Box<dyn Iterator<Item = Orders>>,
    now: Time,
    outbox: Vec<Vec<u8>>,
}

impl End {
    fn new(me: usize, units: u32, checksum: ChecksumKind) -> Self {
        let peers = (0..2).map(|peer| if peer == me { Peer::local() } else { Peer::remote(peer) });
        let builder = SessionBuilder::new("crowd", Key::from_secret("bench")).peers(peers);
        let builder = builder.input_delay(0).max_prediction(DEPTH as u32).checksum(checksum);
        let crowd = Crowd::new(2, units, 0);
        Self {
            session: builder.build(me as u128).expect("the settings are within the limits"),
            game: Watched { crowd, calls: Calls::default(), in_steps: Duration::ZERO },
            presses: Box::new(players::mash(me as u64)),
            now: Time::ZERO,
            outbox: Vec::new(),
        }
    }

    /// Gives how long the tick took, and how much of that was not the game's steps.
    fn tick(&mut self) -> [Duration; 2] {
        self.now = self.now + Duration::from_secs(1) / 60;
        (self.game.calls, self.game.in_steps) = Default::default();
        let whole = time(|| {
            let press = |_| self.presses.next().unwrap_or_default();
            self.session.tick(self.now, press).expect("orders can be sent");
            self.session.drive(&mut self.game).expect("a battle can be serialised");
        });
        while let Some((_, datagram)) = self.session.poll_transmit(self.now) {
            self.outbox.push(datagram.to_vec());
        }
        [whole, whole - self.game.in_steps]
    }
}

/// The same copies and sums of `bytes` with nothing in between, and so with warm caches.
fn plain_cost(bytes: &[u8], copies: &mut [Vec<u8>], checksum: ChecksumKind) -> Duration {
    let mut copy_and_sum = || {
        copies.iter_mut().for_each(|copy| black_box(bytes).clone_into(copy));
        for copy in &black_box(&*copies)[..CALLS.sums] {
            match checksum {
                ChecksumKind::Sha256 => _ = black_box(Sha256::digest(copy)),
                _ => _ = black_box(crc32fast::hash(copy)),
            }
        }
    };
    copy_and_sum();
    time(copy_and_sum)
}

struct Nanos {
    best: f64,
    median: f64,
}

/// The whole tick, the engine's share of it, and the plain cost.
fn measure(units: u32, checksum: ChecksumKind) -> [Nanos; 3] {
    let mut ends = [0, 1].map(|me| End::new(me, units, checksum));
    let (mut samples, mut copies) = (Vec::new(), vec![Vec::new(); CALLS.loads + CALLS.saves]);
    let wanted = WARM_UP_ROLLBACKS + (TIMED_UNIT_ROLLBACKS / units) as usize;
    for turn in 0.. {
        assert!(turn < 10 * wanted, "too few rollbacks were {DEPTH} frames deep");
        // Each end hears nothing for a window of frames, and then all of it at once.
        for (from, to) in [(0, 1), (1, 0)] {
            for datagram in std::mem::take(&mut ends[from].outbox) {
                ends[to].session.handle_datagram(ends[to].now, &from, &datagram);
            }
        }
        let [whole, share] = ends[0].tick();
        if ends[0].game.calls == CALLS {
            let mut bytes = Vec::new();
            canonical::encode(&ends[0].game.save(), &mut bytes).expect("it was serialised before");
            samples.push([whole, share, plain_cost(&bytes, &mut copies, checksum)]);
        }
        if samples.len() == wanted {
            break;
        }
        // The timed end goes last, since real peers do not push each other out of one cache.
        (0..DEPTH).for_each(|_| _ = ends[1].tick());
        (1..DEPTH).for_each(|_| _ = ends[0].tick());
    }
    let timed = &mut samples[WARM_UP_ROLLBACKS..];
    [0, 1, 2].map(|at| {
        timed.sort_unstable_by_key(|sample| sample[at]);
        let [best, median] = [0, timed.len() / 2].map(|rank| timed[rank][at].as_nanos() as f64);
        Nanos { best, median }
    })
}

pub(crate) fn table() -> Table {
    let mut table =
        Table::new("crowd, rolled back 8 frames", &["Plain copies and sums", "Measured"]);
    for (units, checksum) in
        [(1000, ChecksumKind::Crc32), (10_000, ChecksumKind::Crc32), (1000, ChecksumKind::Sha256)]
    {
        let [whole, share, plain] = measure(units, checksum);
        let mut millis = Score::new(whole.median / 1e6, " ms");
        let [mut best, median] =
            [share.best / plain.best, share.median / plain.median].map(|it| Score::new(it, "x"));
        if (units, checksum) == (1000, ChecksumKind::Crc32) {
            (millis, best) = (millis.required(AtMost(1.0)), best.required(AtMost(2.0)));
        }
        let name = |what: &str| format!("{units} units, {checksum}: {what}");
        table.add(&name("whole tick, median"), [String::new(), short_time(whole.median)], millis);
        table.add(&name("engine's share, best"), [plain.best, share.best].map(short_time), best);
        table.add(
            &name("engine's share, median"),
            [plain.median, share.median].map(short_time),
            median,
        );
    }
    table
}
