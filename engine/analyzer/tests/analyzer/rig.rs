//! A small game between a client and a server, over Lagstorm's link model.

use std::net::SocketAddr;
use std::ops::Range;
use std::time::Duration;

use lagstorm_analyzer::{Analyzer, Cause, Datagram, Definition, Report, Stream};
use lagstorm_link::{Conditions, Distribution, Jitter, Link};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub const SEQUENCE: &str = "sequence: {at: 0, as: u16}\n";
pub const ACK: &str = "ack: {at: 2, as: u16}\n";
pub const ACK_DELAY: &str = "ack_delay: {at: 4, as: u16, unit: ms}\n";
pub const CLOCK: &str = "timestamp: {at: 6, as: u32, unit: ms}\n";
pub const ECHO: &str = "echo: {at: 10, as: u32}\n";
pub const INPUT: &str = "input: {at: 14, length: 1}\n";
pub const ALL: &[&str] = &[SEQUENCE, ACK, ACK_DELAY, CLOCK, INPUT];

pub fn client() -> SocketAddr {
    "192.0.2.1:5000".parse().unwrap()
}

pub fn server() -> SocketAddr {
    "192.0.2.200:7777".parse().unwrap()
}

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn jitter(millis: u64, distribution: Distribution) -> Jitter {
    let mut jitter = Jitter::uniform(ms(millis));
    jitter.distribution = distribution;
    jitter
}

#[derive(Clone, Debug)]
pub struct Packet {
    pub at: Duration,
    pub src: SocketAddr,
    pub dst: SocketAddr,
    pub payload: Vec<u8>,
}

impl Packet {
    pub fn up(at_ms: u64, payload: impl Into<Vec<u8>>) -> Self {
        Self { at: ms(at_ms), src: client(), dst: server(), payload: payload.into() }
    }

    pub fn down(at_ms: u64, payload: impl Into<Vec<u8>>) -> Self {
        Self { src: server(), dst: client(), ..Self::up(at_ms, payload) }
    }

    pub fn is_up(&self) -> bool {
        self.dst == server()
    }

    pub fn is_in(&self, millis: Range<u64>) -> bool {
        (ms(millis.start)..ms(millis.end)).contains(&self.at)
    }
}

/// What one end does on a tick, for a test to change.
pub struct Tick {
    pub at_ms: u64,
    pub is_up: bool,
    pub link: Conditions,
    pub is_skipped: bool,
    /// When its packet leaves.
    pub leaves_ms: u64,
    pub clock_ms: u64,
    pub buttons: u8,
}

impl Tick {
    pub fn is_up_in(&self, millis: Range<u64>) -> bool {
        self.is_up && millis.contains(&self.at_ms)
    }
}

pub struct Game {
    pub seconds: u64,
    pub seed: u64,
    /// The capture is the server's, rather than of each packet as it arrives.
    pub is_at_server: bool,
    /// An end takes a packet to have come when it reads it, on its tick.
    pub polls: bool,
}

impl Default for Game {
    fn default() -> Self {
        Self { seconds: 30, seed: 1, is_at_server: false, polls: false }
    }
}

impl Game {
    /// Both ends tick every 20 ms, and are 30 ms apart unless `change` says otherwise.
    pub fn play(&self, change: impl Fn(&mut Tick)) -> Vec<Packet> {
        let mut links = [0, 1].map(|end| Link::new(self.seed * 2 + end, Conditions::default()));
        // They wrap within the first seconds.
        let (mut sequences, mut heard) = ([65_400_u16, 65_000], [(0_u16, 0, 0_u32); 2]);
        let mut inboxes: [Vec<(u64, u16, u32)>; 2] = Default::default();
        let (mut packets, mut random, mut buttons) = (Vec::new(), random(self.seed), 0);
        for (at_ms, end) in
            (0..self.seconds * 50).flat_map(|tick| [(tick * 20, 0), (tick * 20 + 7, 1)])
        {
            buttons = if end == 0 && random.random_ratio(1, 8) { random.random() } else { buttons };
            let (link, clock_ms) = (Conditions::default(), at_ms + 5000);
            let mut tick = Tick {
                at_ms,
                is_up: end == 0,
                link,
                is_skipped: false,
                leaves_ms: at_ms,
                clock_ms,
                buttons,
            };
            tick.link.delay = ms(30);
            change(&mut tick);
            for (arrived, sequence, clock) in inboxes[end].extract_if(.., |it| it.0 <= at_ms) {
                if heard[end].1 == 0 || sequence.wrapping_sub(heard[end].0) as i16 > 0 {
                    heard[end] = (sequence, if self.polls { at_ms } else { arrived }, clock);
                }
            }
            if tick.is_skipped {
                continue;
            }
            sequences[end] = sequences[end].wrapping_add(1);
            let ((ack, heard_at, echo), clock) = (heard[end], tick.clock_ms as u32);
            let header =
                [sequences[end], ack, (at_ms - heard_at) as u16].map(u16::to_be_bytes).concat();
            let payload =
                [&header[..], &clock.to_be_bytes(), &echo.to_be_bytes(), &[tick.buttons; 18]]
                    .concat();
            let packet =
                if end == 0 { Packet::up(at_ms, payload) } else { Packet::down(at_ms, payload) };
            let is_seen_leaving = self.is_at_server && end == 1;
            packets.extend(is_seen_leaving.then(|| packet.clone()));
            links[end].set_conditions(tick.link);
            if let Some(arrival) =
                links[end].send(tick.leaves_ms * 1000, packet.payload.len()).arrival()
            {
                inboxes[1 - end].push((arrival.at_micros.div_ceil(1000), sequences[end], clock));
                let copies =
                    if is_seen_leaving { 0 } else { 1 + usize::from(arrival.is_duplicated) };
                packets.extend(vec![
                    Packet {
                        at: Duration::from_micros(arrival.at_micros),
                        ..packet
                    };
                    copies
                ]);
            }
        }
        packets.sort_by_key(|packet| packet.at);
        packets
    }
}

pub fn play(change: impl Fn(&mut Tick)) -> Vec<Packet> {
    Game::default().play(change)
}

pub fn defined(fields: &[&str]) -> Analyzer {
    let definition = Definition::parse("game.yaml".as_ref(), fields.concat().as_bytes());
    Analyzer::default().with_protocol(definition.unwrap())
}

pub fn push(analyzer: &mut Analyzer, packets: &[Packet]) {
    packets.iter().for_each(|it| analyzer.push(&Datagram::new(it.at, it.src, it.dst, &it.payload)));
}

pub fn report_of(mut analyzer: Analyzer, packets: &[Packet]) -> Report {
    let mut packets = packets.to_vec();
    packets.sort_by_key(|packet| packet.at);
    push(&mut analyzer, &packets);
    analyzer.report()
}

pub fn analyze(fields: &[&str], packets: &[Packet]) -> Report {
    report_of(defined(fields), packets)
}

fn from(report: &Report, src: SocketAddr) -> &Stream {
    report.streams.iter().chain(&report.undecoded).find(|stream| stream.src == src).unwrap()
}

pub fn up(report: &Report) -> &Stream {
    from(report, client())
}

pub fn down(report: &Report) -> &Stream {
    from(report, server())
}

pub fn causes(stream: &Stream) -> Vec<Cause> {
    stream.spikes.iter().map(|spike| spike.cause).collect()
}

/// Packets with only a sequence number, 20 ms apart.
pub fn numbered(numbers: impl IntoIterator<Item = u16>) -> Vec<Packet> {
    (0..).zip(numbers).map(|(index, number)| Packet::up(index * 20, number.to_be_bytes())).collect()
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not {expected} ± {tolerance}");
}
