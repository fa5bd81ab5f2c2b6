use lagstorm_analyzer::Cheat::{self, *};
use lagstorm_analyzer::{Analyzer, Report};
use lagstorm_link::{BurstLoss, Distribution};
use rand::RngExt;

use crate::rig::*;

fn found(report: &Report) -> Vec<Cheat> {
    assert!(
        report.cheats.iter().all(|it| it.src == client() && (0.5..1.0).contains(&it.confidence)),
        "{:?}",
        report.cheats
    );
    report.cheats.iter().map(|finding| finding.cheat).collect()
}

fn cheats(packets: &[Packet]) -> Vec<Cheat> {
    found(&analyze(ALL, packets))
}

/// For a second at a time, at no steady period.
fn switched_until(at_ms: u64) -> Option<u64> {
    [3000, 8200, 12_900, 19_500, 25_000]
        .into_iter()
        .map(|from| from..from + 1000)
        .find(|on| on.contains(&at_ms))
        .map(|on| on.end)
}

#[test]
fn a_fast_clock_is_found_and_more_surely_the_faster_it_is() {
    let fast = |percent: u64| {
        play(move |tick| {
            tick.link.jitter = jitter(10, Distribution::Pareto);
            tick.clock_ms += if tick.is_up { tick.at_ms * percent / 100 } else { 0 };
        })
    };
    let [slightly, very] = [2, 10].map(|percent| analyze(ALL, &fast(percent)));
    assert_eq!(
        (found(&slightly), found(&very), cheats(&fast(0))),
        (vec![FastClock], vec![FastClock], vec![])
    );
    assert!(slightly.cheats[0].confidence < very.cheats[0].confidence);
    assert!(very.cheats[0].evidence.contains("10.0% fast"), "{:?}", very.cheats);
    assert_eq!(found(&analyze(&[SEQUENCE, CLOCK], &fast(10))), [FastClock]);
}

#[test]
fn a_draining_queue_is_no_fast_clock() {
    let packets = play(|tick| {
        tick.link.delay +=
            ms(if tick.is_up { 20_000_u64.saturating_sub(tick.at_ms) / 45 } else { 0 })
    });
    assert_eq!((cheats(&packets), found(&analyze(&[SEQUENCE, CLOCK], &packets))), (vec![], vec![]));
}

#[test]
fn a_lag_switch_is_found_whether_it_holds_or_drops() {
    for is_at_server in [false, true] {
        let game = Game { is_at_server, ..Game::default() };
        let holds = game.play(|tick| {
            tick.leaves_ms = switched_until(tick.at_ms).filter(|_| tick.is_up).unwrap_or(tick.at_ms)
        });
        let drops =
            game.play(|tick| tick.link.is_cut = tick.is_up && switched_until(tick.at_ms).is_some());
        assert_eq!([cheats(&holds), cheats(&drops)], [[LagSwitch]; 2]);
        assert_near(analyze(ALL, &holds).cheats[0].at_s, 3.0, 0.1);
    }
}

#[test]
fn a_bad_connection_is_no_lag_switch() {
    let game = Game { is_at_server: true, ..Game::default() };
    let fields = [SEQUENCE, ACK, CLOCK];
    let troubles: [&dyn Fn(&mut Tick); 6] = [
        &|tick| tick.link.is_cut = switched_until(tick.at_ms).is_some(),
        &|tick| tick.leaves_ms = switched_until(tick.at_ms).unwrap_or(tick.at_ms),
        &|tick| tick.is_skipped = tick.is_up && switched_until(tick.at_ms).is_some(),
        &|tick| {
            tick.link.is_cut =
                switched_until(tick.at_ms + if tick.is_up { 0 } else { 2000 }).is_some()
        },
        &|tick| tick.link.is_cut = tick.is_up && tick.at_ms % 4000 >= 3600,
        &|tick| {
            (tick.link.burst_loss, tick.link.jitter) =
                (BurstLoss::new(0.15, 10.0), jitter(30, Distribution::Pareto))
        },
    ];
    for (index, trouble) in troubles.into_iter().enumerate() {
        assert_eq!(found(&analyze(&fields, &game.play(trouble))), [], "{index}");
    }
}

fn with_copies(
    mut packets: Vec<Packet>,
    millis: std::ops::Range<u64>,
    ages: impl Iterator<Item = u64>,
) -> Vec<Packet> {
    let originals =
        Vec::from_iter(packets.iter().filter(|it| it.is_up() && it.is_in(millis.clone())).cloned());
    packets.extend(ages.flat_map(|age| {
        originals.iter().map(move |it| Packet { at: it.at + ms(age), ..it.clone() })
    }));
    packets
}

#[test]
fn a_flood_must_be_kept_up() {
    assert_eq!(cheats(&with_copies(play(|_| {}), 10_000..15_000, 1..10)), [Flood]);
    assert_eq!(cheats(&with_copies(play(|_| {}), 10_000..11_000, 1..10)), []);
    assert_eq!(cheats(&with_copies(play(|_| {}), 0..30_000, 1..2)), []);
}

#[test]
fn an_undecoded_flood_is_known_only_beside_other_senders() {
    let flood = with_copies(numbered(0..500), 0..10_000, 1..10);
    let others = (1..4).flat_map(|port| {
        numbered(0..500)
            .into_iter()
            .map(move |it| Packet { src: (client().ip(), port).into(), ..it })
    });
    assert_eq!(found(&report_of(Analyzer::default(), &flood)), []);
    assert_eq!(
        found(&report_of(Analyzer::default(), &Vec::from_iter(others.chain(flood)))),
        [Flood]
    );
}

#[test]
fn replays_are_old_and_copies_are_not() {
    for age in [3000, 12_000] {
        let report = analyze(ALL, &with_copies(play(|_| {}), 5000..6000, std::iter::once(age)));
        assert_eq!(
            (found(&report), up(&report).duplicates, up(&report).sessions),
            (vec![Replay], Some(50), 1)
        );
    }
    assert_eq!(cheats(&with_copies(play(|_| {}), 5000..6000, std::iter::once(300))), []);
}

#[test]
fn a_server_is_not_judged() {
    let packets = with_copies(play(|_| {}), 5000..6000, std::iter::once(3000));
    let report = report_of(defined(ALL).with_server(":5000".parse().unwrap()), &packets);
    assert_eq!((report.cheats.len(), report.flows[0].server), (0, Some(client())));
}

#[test]
fn false_acks_and_false_waits_are_impossible_unless_they_are_rare() {
    for (byte, what) in [(2, "acknowledged a packet"), (4, "claimed to have held")] {
        let edited = |every: usize| {
            let mut packets = play(|_| {});
            let own = packets.iter_mut().filter(|it| it.is_up() && it.is_in(10_000..12_000));
            own.step_by(every).for_each(|it| it.payload[byte] = it.payload[byte].wrapping_add(8));
            analyze(ALL, &packets)
        };
        assert_eq!((found(&edited(1)), found(&edited(3))), (vec![ImpossibleValues], vec![]));
        assert!(edited(1).cheats[0].evidence.contains(what));
    }
}

#[test]
fn values_are_held_to_their_definition() {
    let values = "values: [{name: x, at: 14, as: f32, min: -500, max: 500, max_change: 10}, {name: hp, at: 18, as: i8, min: 0}]";
    let run = |fields: &[&str], x: &dyn Fn(u64) -> f32, hp: i8| {
        let mut packets = play(|tick| tick.link.jitter = jitter(20, Distribution::Uniform));
        for packet in packets.iter_mut() {
            let clock = u32::from_be_bytes(packet.payload[6..10].try_into().unwrap());
            let (x, hp) = if packet.is_up() { (x(clock.into()), hp) } else { (0.0, 1) };
            packet.payload.splice(14..19, x.to_be_bytes().into_iter().chain([hp as u8]));
        }
        let report = analyze(&[fields, &[values]].concat(), &packets);
        found(&report).iter().map(|_| report.cheats[0].evidence.clone()).collect::<String>()
    };
    for fields in [&[SEQUENCE, CLOCK][..], &[SEQUENCE]] {
        assert_eq!(run(fields, &|clock| clock as f32 / 100.0, 1), "");
        assert!(run(fields, &|clock| (clock / 5000 * 50) as f32, 1).contains("x changed by 50.00"));
        assert!(run(fields, &|_| f32::NAN, 1).contains("x was NaN, outside -500 to 500"));
        assert!(run(fields, &|_| 0.0, -3).contains("hp was -3"));
    }
    assert!(
        run(&[SEQUENCE, CLOCK], &|clock| (clock % 4000) as f32 / 50.0, 1).contains("x changed")
    );
}

#[test]
fn a_macro_is_more_regular_than_a_person_who_keeps_time() {
    let pressing = |buttons: &dyn Fn(u64) -> u8| {
        cheats(&play(|tick| tick.buttons = if tick.is_up { buttons(tick.at_ms / 20) } else { 0 }))
    };
    assert_eq!(
        pressing(&|tick| [0, 0, 0, 0, 1, 1, 2, 2, 2, 2, 2, 2, 2, 3][tick as usize % 14]),
        [RegularInput]
    );
    let mut random = random(3);
    let person =
        Vec::from_iter((0..400).flat_map(|press| {
            vec![press as u8 % 2; [5, 6, 6, 6, 6, 7][random.random_range(0..6)]]
        }));
    assert_eq!(pressing(&|tick| person[tick as usize]), []);
    assert_eq!(
        pressing(&|tick| (tick / 2 % 2) as u8),
        [],
        "a stick that is read on every other tick"
    );
}

#[test]
fn a_change_is_not_judged_with_no_time() {
    use crate::files::{LITTLE, RAW, datagram};
    let packet = |value: u8| LITTLE.block(3, &[LITTLE.number(29, 4), datagram(&[value])]);
    let found = |values: [u8; 2]| {
        let packets = values.map(packet).concat().repeat(20);
        let mut analyzer =
            defined(&["values: [{name: x, at: 0, as: u8, max: 200, max_change: 1}]"]);
        analyzer
            .read(&[LITTLE.section(), LITTLE.interface(RAW, &[]), packets].concat()[..])
            .unwrap();
        analyzer.report().cheats.len()
    };
    assert_eq!([found([0, 200]), found([0, 201])], [0, 1]);
}

#[test]
fn a_macro_is_found_with_no_sequence_numbers() {
    let packets = play(|tick| tick.buttons = u8::from(tick.is_up && tick.at_ms % 280 < 180));
    assert_eq!(found(&analyze(&[INPUT], &packets)), [RegularInput]);
}
