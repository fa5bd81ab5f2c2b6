//! Lagstorm's encrypted traffic, from real sessions, with and without their key logs.

use std::io::{self, Read};
use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_analyzer::{Analyzer, Datagram, Fit, Report, Unknown};
use lagstorm_core::{Key, PlainGame, Step, Time};
use lagstorm_rollback::{Peer, SessionBuilder};
use lagstorm_scenario::GameInfo;

use crate::files::{BIG, LITTLE, RAW, Writer, datagram, ipv4, udp};

const TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
struct Sum(u8);

impl PlainGame for Sum {
    type Input = u8;

    fn advance(&mut self, step: &Step<'_, u8>) {
        self.0 = step.inputs().iter().fold(self.0, |sum, it| sum.wrapping_add(*it.value()));
    }
}

/// Two peers' traffic, two ticks each way, with every 50th datagram of the second one lost.
#[derive(Default)]
struct Match {
    /// As each arrived: when, from which peer, and its bytes.
    datagrams: Vec<(Duration, usize, Vec<u8>)>,
    key_logs: [String; 2],
}

impl Match {
    fn of(seed: u128, ticks: u32) -> Self {
        Self::with_builds(seed, ticks, ["same"; 2])
    }

    fn with_builds(seed: u128, ticks: u32, builds: [&str; 2]) -> Self {
        let mut peers = [0, 1].map(|me: usize| {
            let peer = |slot| if slot == me { Peer::local() } else { Peer::remote(slot) };
            let builder = SessionBuilder::new("sum", Key::from_secret("secret")).tick_rate(50);
            let builder = builder.peers([0, 1].map(peer)).build_id(builds[me]).log_keys();
            (builder.build(2 * seed + me as u128).unwrap(), Sum(0))
        });
        let (mut played, mut delivered, mut sent) = (Self::default(), 0, 0);
        for now in (0..ticks).map(|tick| TICK * tick) {
            let time = Time::from(now);
            for (_, from, bytes) in played.datagrams[delivered..].iter().filter(|it| it.0 <= now) {
                peers[1 - from].0.handle_datagram(time, from, bytes);
                delivered += 1;
            }
            for (me, (session, game)) in peers.iter_mut().enumerate() {
                while session.next_tick() <= time {
                    session.tick(time, |_| now.as_millis().isqrt() as u8).unwrap();
                    session.drive(game).unwrap();
                }
                while let Some((_, bytes)) = session.poll_transmit(time) {
                    sent += me;
                    if me == 0 || sent % 50 != 0 {
                        played.datagrams.push((now + 2 * TICK, me, bytes.to_vec()));
                    }
                }
                played.key_logs[me].extend(std::iter::from_fn(|| session.poll_key_log()));
                while session.poll_event().is_some() {}
            }
        }
        played
    }

    /// Leaves only its last so many datagrams.
    fn end(mut self, count: usize) -> Self {
        self.datagrams.drain(..self.datagrams.len() - count);
        self
    }

    fn push(&self, port: u16, analyzer: &mut Analyzer) {
        let ends = [1, 2].map(|host| SocketAddr::from(([192, 0, 2, host], port)));
        for (at, from, bytes) in &self.datagrams {
            analyzer.push(&Datagram::new(*at, ends[*from], ends[1 - from], bytes));
        }
    }

    fn report(&self, key_log: &str) -> Report {
        let mut analyzer = keyed(key_log);
        self.push(7000, &mut analyzer);
        analyzer.report()
    }

    fn pcapng(&self, writer: Writer, secrets: &[(&[u8; 4], &str)]) -> Vec<u8> {
        let secrets = secrets.iter().map(|(kind, text)| {
            let header = [u32::from_be_bytes(**kind).into(), text.len() as u64];
            writer.block(10, &[header.map(|it| writer.number(it, 4)).concat(), (*text).into()])
        });
        let packets = self.datagrams.iter().map(|(at, from, bytes)| {
            let mut frame = ipv4(17, 0, &udp([7000; 2], bytes));
            frame[12..20].rotate_left(4 * from);
            writer.packet(0, at.as_micros() as u64, &frame)
        });
        let head = [writer.section(), writer.interface(RAW, &[])];
        head.into_iter().chain(secrets).chain(packets).flatten().collect()
    }
}

fn keyed(key_log: &str) -> Analyzer {
    let mut analyzer = Analyzer::default();
    if !key_log.is_empty() {
        analyzer.read_key_log(key_log.as_bytes()).unwrap();
    }
    analyzer
}

/// For each stream, whether its inputs and clock were read. The report must say so if not.
fn opened(report: &Report) -> Vec<bool> {
    let is_open = |stream: &lagstorm_analyzer::Stream| {
        assert_eq!(stream.unknown.contains(&Unknown::Payload), stream.recovery.is_none());
        stream.recovery.is_some() && stream.max_jitter_ms.is_some()
    };
    report.streams.iter().map(is_open).collect()
}

fn refusal(key_log: impl Read) -> String {
    Analyzer::default().read_key_log(key_log).unwrap_err().to_string()
}

#[test]
fn headers_give_loss_round_trips_and_bytes_and_either_ends_log_gives_the_rest() {
    let played = Match::of(1, 1100);
    let figures = |report: &Report| {
        let lost = Vec::from_iter(report.streams.iter().map(|it| it.lost.unwrap()));
        (lost, report.flows[0].rtt.as_ref().unwrap().p50_ms.round(), report.udp_payload_bytes)
    };
    let fit = |report| Fit::new("it").to(report, &["other", "sum"].map(GameInfo::new)).unwrap();
    let locked = played.report("");
    let (lost, rtt_ms, _) = figures(&locked);
    assert!(lost[0] == 0 && (20..=22).contains(&lost[1]) && rtt_ms == 80.0, "{lost:?} {rtt_ms}");
    assert_eq!((opened(&locked), locked.warnings.len()), (vec![false; 2], 0));
    assert!(locked.bandwidth.types.iter().any(|it| it.name == "brief" && it.bytes.packets > 2000));
    assert!(fit(&locked).notes.iter().any(|note| note.contains("a key log")));
    assert!(Unknown::Payload.explanation().contains("--key-log"));
    for key_log in [&played.key_logs[0], &played.key_logs[1], &played.key_logs.concat()] {
        let report = played.report(key_log);
        assert_eq!((opened(&report), figures(&report)), (vec![true; 2], figures(&locked)));
        let scenario = Fit::new("it").to(&report, &["other", "sum"].map(GameInfo::new));
        assert_eq!(scenario.unwrap().scenario.game, "sum");
    }
}

#[test]
fn a_capture_that_begins_long_after_its_link_is_opened() {
    let played = Match::of(1, 140_000).end(400);
    let report = played.report(&played.key_logs[0]);
    assert_eq!((opened(&report), &report.warnings[..]), (vec![true; 2], &[][..]));
    assert!(report.streams.iter().all(|it| it.recovery.as_ref().unwrap().updates > 190));
}

/// Keys of other links whose sender has the first slot.
fn other_keys(count: u32) -> String {
    (0..count).map(|it| format!("LAGSTORM_DATA {it:x} 0 0 100000000 {it:032x}\n")).collect()
}

#[test]
fn each_of_many_matches_finds_its_own_keys_with_or_without_its_hellos() {
    let matches = Vec::from_iter((0..40).map(|seed| Match::of(seed, 100)));
    let logs: String = matches.iter().map(|it| &*it.key_logs[0]).collect();
    let mut analyzer = keyed(&(logs + &other_keys(5000)));
    for (port, played) in (7000..).zip(matches) {
        if port % 2 == 0 { played } else { played.end(150) }.push(port, &mut analyzer);
    }
    assert_eq!(opened(&analyzer.report()), [true; 80]);
}

#[test]
fn hellos_lead_to_a_key_that_is_too_far_to_search_for() {
    let played = Match::of(1, 100);
    let mut analyzer = keyed(&played.key_logs[0]);
    let error = analyzer.read_key_log(other_keys(400_000).as_bytes()).unwrap_err().to_string();
    assert!(error.starts_with("line 399999: there are over 400,000 keys"), "{error}");
    played.push(7000, &mut analyzer);
    assert_eq!(opened(&analyzer.report()), [true; 2]);
}

#[test]
fn a_second_match_between_the_same_addresses_has_its_own_keys() {
    let (mut played, mut second) = (Match::of(1, 100), Match::of(2, 300));
    second.datagrams.iter_mut().for_each(|it| it.0 += Duration::from_secs(3));
    played.datagrams.append(&mut second.datagrams);
    let report = played.report(&(second.key_logs[1].clone() + &played.key_logs[0]));
    assert_eq!(opened(&report), [true; 2]);
    assert!(report.streams.iter().all(|it| it.sessions == 2));
    assert!(report.streams.iter().all(|it| it.recovery.as_ref().unwrap().updates > 370));
}

#[test]
fn another_matchs_log_opens_nothing_and_that_is_said() {
    let report = Match::of(1, 100).report(&Match::of(2, 20).key_logs[0]);
    assert_eq!(opened(&report), [false; 2]);
    assert!(
        matches!(&report.warnings[..], [it] if it.contains("does not open") && it.ends_with('2'))
    );
}

#[test]
fn both_ends_logs_name_a_mismatch() {
    let played = Match::with_builds(1, 50, ["old", "new"]);
    let mismatches = |key_log: &str| played.report(key_log).flows.remove(0).mismatches;
    assert_eq!(
        mismatches(&played.key_logs.concat()),
        ["build is old at one end and new at the other"]
    );
    assert!(mismatches("").is_empty());
}

#[test]
fn damage_and_a_rooms_pings_cost_only_their_own_packets() {
    let mut played = Match::of(1, 300);
    let ping = [&b"\xd7LGN\x01\x07"[..], &[0; 28]].concat();
    let at = played.datagrams[300].0;
    played.datagrams.insert(300, (at, 0, ping));
    // One becomes a packet of wire 1, and others fail their tags.
    played.datagrams[200].2[0] = 0x72;
    played.datagrams.iter_mut().skip(100).step_by(7).for_each(|it| *it.2.last_mut().unwrap() ^= 1);
    let report = played.report(&played.key_logs[0]);
    assert_eq!((opened(&report), report.flows[0].undecoded_packets), (vec![true; 2], 2));
}

#[test]
fn a_pcapng_carries_its_keys_in_either_byte_order() {
    let played = Match::of(1, 100);
    let read = |file: Vec<u8>| crate::files::read(&file).unwrap();
    for writer in [LITTLE, BIG] {
        let report = read(played.pcapng(writer, &[(b"TLSK", "?"), (b"LGST", &played.key_logs[0])]));
        assert_eq!((opened(&report), report.warnings.len()), (vec![true; 2], 0));
    }
    let damaged = format!("LAGSTORM_DATA 1\n{}", played.key_logs[0]);
    let report = read(played.pcapng(LITTLE, &[(b"LGST", &damaged)]));
    let warning = "in the keys that it carries, line 1: LAGSTORM_DATA must be followed by 5 words";
    assert_eq!((opened(&report), &report.warnings[0][..]), (vec![true; 2], warning));

    let too_long = LITTLE.block(10, &[b"TSGL".into(), LITTLE.number(99, 4)]);
    let head = [LITTLE.section(), LITTLE.interface(RAW, &[]), LITTLE.packet(0, 0, &datagram(b"a"))];
    assert!(read([head.concat(), too_long].concat()).warnings[0].contains("a block is malformed"));
}

#[test]
fn a_log_is_read_as_editors_and_crashes_leave_it() {
    let played = Match::of(1, 100);
    let (log, long) = (&played.key_logs[0], "x".repeat(10_000));
    for text in [
        format!("\u{feff}{}", log.replace('\n', "\r\n")),
        format!("# a comment\n\nCLIENT_RANDOM 00 11\n{long}\n\u{feff}{}", log.trim_end()),
        format!("{log}LAGSTORM_DATA 12ab"),
    ] {
        assert_eq!(opened(&played.report(&text)), [true; 2]);
    }
}

#[test]
fn a_bad_line_is_named_but_not_quoted_and_the_others_are_kept() {
    let played = Match::of(1, 100);
    let key = "0123456789abcdef0123456789abcdef";
    for (line, cause) in [
        (format!("LAGSTORM_DATA 1 2 0 {key}"), "LAGSTORM_DATA must be followed by 5 words"),
        (format!("LAGSTORM_DATA 1 z 0 0 {key}"), "a process is not in hexadecimal"),
        (format!("LAGSTORM_DATA 1 2 65536 0 {key}"), "the slot is not a number up to 65535"),
        (format!("LAGSTORM_DATA 1 2 0 -1 {key}"), "the sequence number is not in hexadecimal"),
        (format!("LAGSTORM_DATA 1 2 0 0 {key}00"), "the key is not 32 hexadecimal digits"),
        ("LAGSTORM_TERMS 1".to_owned(), "LAGSTORM_TERMS must be followed by 2 words"),
        ("LAGSTORM_TERMS 1 05".to_owned(), "the terms are damaged"),
    ] {
        let (mut analyzer, text) = (keyed(""), format!("\n{line}\n{line}\n{}", played.key_logs[0]));
        let error = analyzer.read_key_log(text.as_bytes()).unwrap_err();
        assert_eq!(error.to_string(), format!("line 2: {cause}"));
        played.push(7000, &mut analyzer);
        assert_eq!(opened(&analyzer.report()), [true; 2]);
    }
}

#[test]
fn what_is_no_key_log_is_refused() {
    for bytes in [&b""[..], b"CLIENT_RANDOM 00 11\n", &Match::of(1, 9).pcapng(LITTLE, &[])] {
        assert!(refusal(bytes).starts_with("it is no key log"));
    }
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("the disk is gone"))
        }
    }
    assert_eq!(refusal(Broken), "it cannot be read: the disk is gone");
}
