use std::sync::Arc;

use lagstorm_analyzer::{Analyzer, Cause, Datagram, Fit, Fitted, Message, Report};
use lagstorm_link::{BurstLoss, Conditions, Distribution, Reorder};
use lagstorm_scenario::GameInfo;

use crate::rig::*;

fn fit(report: &Report) -> Fitted {
    Fit::new("fitted").to(report, &[GameInfo::new("game")]).unwrap()
}

fn fit_to(change: impl Fn(&mut Tick)) -> Fitted {
    let fitted = fit(&analyze(ALL, &Game { seconds: 200, ..Game::default() }.play(change)));
    assert_eq!(fitted.differences, [""; 0], "{}", fitted.scenario.to_yaml());
    fitted
}

fn millis(conditions: &Conditions) -> [f64; 2] {
    [conditions.delay, conditions.jitter.amount].map(|time| time.as_secs_f64() * 1e3)
}

fn events(fitted: &Fitted) -> Vec<String> {
    let event = |it: &lagstorm_scenario::Event| {
        format!(
            "{:.1} {:?} {}",
            it.at.as_secs_f64(),
            it.lasts.map(|it| it.as_millis() / 50 * 50),
            it.describe()
        )
    };
    fitted.scenario.events.iter().map(event).collect()
}

#[test]
fn a_clean_path_is_only_its_ping() {
    let Fitted { scenario, notes, .. } = fit(&analyze(ALL, &play(|_| {})));
    assert!(
        scenario.to_yaml().ends_with(
            "duration: 30s\ntick_rate: 50\nseed: 0\ninputs: hold\npeers: 2\nnetwork: {ping: 60ms}\n"
        ),
        "{}",
        scenario.to_yaml()
    );
    assert!(notes.is_empty());
}

#[test]
fn jitter_comes_back_with_its_shape_despite_order_and_polling() {
    for (amount, distribution) in
        [(25, Distribution::Uniform), (12, Distribution::Normal), (15, Distribution::Pareto)]
    {
        let packets = Game { seconds: 200, polls: true, ..Game::default() }.play(|tick| {
            (tick.link.delay, tick.link.jitter) = (ms(75), jitter(amount, distribution))
        });
        let fitted = fit(&analyze(ALL, &packets));
        let conditions = fitted.scenario.conditions(0, 1);
        assert_eq!(conditions.jitter.distribution, distribution);
        assert_near(millis(&conditions)[0], 75.0, 2.5);
        assert_near(millis(&conditions)[1], amount as f64, 1.5);
        assert!(
            fitted.scenario.links.is_empty() && fitted.scenario.events.len() <= 2,
            "{}",
            fitted.scenario.to_yaml()
        );
    }
}

#[test]
fn each_kind_of_loss_comes_back() {
    let conditions = |change: &dyn Fn(&mut Conditions)| {
        let scenario = fit_to(|tick| change(&mut tick.link)).scenario;
        assert!(scenario.events.is_empty() && scenario.links.is_empty(), "{}", scenario.to_yaml());
        scenario.conditions(0, 1)
    };
    let random = conditions(&|link| (link.loss, link.duplicate) = (0.05, 0.02));
    assert_near(random.loss, 0.05, 0.005);
    assert_near(random.duplicate + random.burst_loss.rate, 0.02, 0.004);
    for alone in [0.0, 0.03] {
        let bursty =
            conditions(&|link| (link.loss, link.burst_loss) = (alone, BurstLoss::new(0.06, 6.0)));
        assert_near(bursty.loss, alone, 0.005);
        assert_near(bursty.burst_loss.rate, 0.06, 0.012);
        assert_near(bursty.burst_loss.length, 6.0, 1.0);
    }
    for marks in ["...x", "..................xxxxxxx"] {
        let marks: Arc<[bool]> = marks.chars().map(|mark| mark == 'x').collect();
        let patterned = conditions(&|link| link.loss_pattern = marks.clone());
        assert_eq!((patterned.loss_pattern, patterned.loss), (marks, 0.0));
    }
}

#[test]
fn reordering_comes_back_as_holding_or_as_overtaking() {
    let held =
        fit_to(|tick| tick.link.reorder = Reorder::new(0.05, ms(70))).scenario.conditions(0, 1);
    assert_near(held.reorder.rate, 0.05, 0.006);
    assert_near(held.reorder.by.as_secs_f64(), 0.07, 0.002);
    let overtaking = fit_to(|tick| {
        tick.link.jitter = jitter(25, Distribution::Uniform);
        tick.link.jitter.reorders = true;
    });
    assert!(
        overtaking.scenario.conditions(0, 1).jitter.reorders,
        "{}",
        overtaking.scenario.to_yaml()
    );
}

#[test]
fn directions_that_differ_get_rules_of_their_own() {
    let scenario = fit_to(|tick| {
        if tick.is_up {
            (tick.link.delay, tick.link.jitter, tick.link.loss) =
                (ms(90), jitter(8, Distribution::Uniform), 0.05);
        }
    })
    .scenario;
    let [up, down] = [scenario.conditions(0, 1), scenario.conditions(1, 0)];
    assert_eq!((millis(&down)[1], down.loss), (0.0, 0.0));
    // The game rounds the times of arrival up to a millisecond.
    assert_near(millis(&down)[0], 30.5, 0.1);
    assert_near(millis(&up)[0] + millis(&up)[1], 98.0, 1.0);
    assert_near(up.loss, 0.05, 0.007);
}

#[test]
fn a_servers_capture_mirrors_the_direction_that_it_saw() {
    let fitted = fit(&analyze(
        ALL,
        &Game { is_at_server: true, ..Game::default() }.play(|tick| tick.link.loss = 0.05),
    ));
    assert!(fitted.scenario.links.is_empty() && fitted.notes[0].contains("only one direction"));
    assert_eq!(millis(&fitted.scenario.conditions(1, 0)), [30.0, 0.0]);
    assert_near(fitted.scenario.conditions(1, 0).loss, 0.05, 0.015);
}

#[test]
fn spikes_become_labelled_events() {
    let fitted = fit_to(|tick| {
        tick.link.is_cut = tick.is_up_in(10_000..11_020);
        tick.is_skipped = !tick.is_up && (20_000..20_500).contains(&tick.at_ms);
        let extra = [(30_000..32_020, 100), (40_000..40_020, 300), (50_000..60_000, 70)];
        tick.link.delay += ms(extra
            .into_iter()
            .find(|(during, _)| tick.is_up_in(during.clone()))
            .map_or(0, |it| it.1));
    });
    let expected = [
        "10.0 Some(1000) cut: {from: p1, to: p2}, label: loss-burst",
        "20.0 Some(500) freeze: p2, label: sender-stall",
        "30.0 Some(2000) from: p1, to: p2, network: {delay: 130ms}, label: route-change",
        "40.0 Some(0) from: p1, to: p2, network: {delay: 330ms}, label: unknown",
        "50.0 None from: p1, to: p2, network: {delay: 100ms}, label: route-change",
        "60.0 None from: p1, to: p2, network: {delay: 30ms}, label: route-change",
    ];
    assert_eq!(events(&fitted), expected);
    assert_eq!(fitted.scenario.conditions(0, 1).loss, 0.0);
}

#[test]
fn a_queue_becomes_steps_and_interference_keeps_its_beat() {
    let queue =
        fit_to(|tick| tick.link.bits_per_second = tick.is_up_in(10_000..16_000).then_some(20_000));
    assert!(
        events(&queue).len() == 4
            && events(&queue)
                .iter()
                .all(|it| it.contains("loss: ") && it.ends_with("queue-build-up")),
        "{:?}",
        events(&queue)
    );
    assert_eq!(queue.scenario.conditions(0, 1).loss, 0.0);
    let beats = fit_to(|tick| tick.link.is_cut = tick.is_up && tick.at_ms % 10_000 >= 9700);
    assert!(
        events(&beats).len() == 19
            && events(&beats).iter().all(|it| it.ends_with("periodic-interference"))
    );
}

#[test]
fn what_cannot_be_known_is_noted() {
    let mut packets = play(|tick| tick.link.jitter = jitter(5, Distribution::Uniform));
    packets.extend(
        numbered(0..100).into_iter().map(|it| Packet { src: (client().ip(), 9).into(), ..it }),
    );
    let report = report_of(Analyzer::default(), &packets);
    let notes = fit(&report).notes.join("\n");
    for what in ["other streams too", "give the real ping", "loss is unknown", "no sender's clock"]
    {
        assert!(notes.contains(what), "{notes}");
    }
    let told = Fit::new(" ").with_ping(ms(200)).to(&report, &[GameInfo::new("game")]).unwrap();
    assert_near(millis(&told.scenario.conditions(0, 1))[0], 100.0, 0.5);
    assert_near(millis(&told.scenario.conditions(0, 1))[1], 5.0, 0.5);
    assert!(told.scenario.name == "capture" && !told.notes.join("").contains("real ping"));
    assert!(
        Fit::new("short")
            .to(&analyze(&[SEQUENCE], &numbered(0..20)), &[])
            .unwrap_err()
            .contains("32 timed packets")
    );
}

#[test]
fn only_the_largest_of_very_many_events_are_kept() {
    let queue = |tick: &mut Tick| {
        tick.link.delay += ms((tick.at_ms % 2000).min(1500_u64.saturating_sub(tick.at_ms % 2000))
            / 5
            * u64::from(tick.at_ms > 4000))
    };
    let fitted = fit(&analyze(ALL, &Game { seconds: 1500, ..Game::default() }.play(queue)));
    assert!(
        fitted.scenario.events.len() == 4000 && fitted.notes[0].contains("only the largest 4000"),
        "{:?}",
        fitted.notes
    );
}

#[test]
fn a_sender_that_stalls_again_and_again_is_slow() {
    let packets =
        play(|tick| tick.is_skipped = tick.is_up_in(5000..15_000) && tick.at_ms % 200 != 0);
    let report = analyze(ALL, &packets);
    assert!(up(&report).spikes[0].evidence.starts_with("nothing came 50 times"));
    let yaml = fit(&report).scenario.to_yaml();
    assert!(yaml.contains("for: 9.98s, slow: {peer: p1, tick_rate: 5}"), "{yaml}");
}

#[test]
fn a_queue_that_only_drains_lowers_the_delay() {
    let fitted = fit_to(|tick| tick.link.delay += ms(5000_u64.saturating_sub(tick.at_ms) / 25));
    let yaml = fitted.scenario.to_yaml();
    assert!(yaml.contains("queue-build-up") && !yaml.contains("route-change"), "{yaml}");
}

#[test]
fn a_reconnect_is_noted() {
    let fitted = fit(&analyze(&[SEQUENCE], &numbered((0..500).chain(0..500))));
    assert!(fitted.notes.iter().any(|note| note.contains("connected anew")));
}

fn ping_ms(fitted: &Fitted) -> f64 {
    millis(&fitted.scenario.conditions(0, 1))[0] + millis(&fitted.scenario.conditions(1, 0))[0]
}

/// A sender that keeps no pace: 200 packets, with gaps of up to `longest` ms.
fn uneven(longest: u64) -> Vec<Packet> {
    let (mut random, mut at) = (random(3), 0);
    let next = |_| {
        at += rand::RngExt::random_range(&mut random, longest / 20..longest);
        Packet::up(at, [0; 9])
    };
    (0..200).map(next).collect()
}

/// As a game logs them, some with the round trip that it measured.
fn logged(packets: &[Packet], round_trip_ms: impl Fn(&Packet) -> Option<u64>) -> Report {
    let mut analyzer = Analyzer::default();
    for it in packets {
        let mut message = Message::default();
        message.round_trip = round_trip_ms(it).map(ms);
        analyzer.push_message(&Datagram::new(it.at, it.src, it.dst, &it.payload), &message);
    }
    analyzer.report()
}

#[test]
fn a_measured_round_trip_is_kept_whoever_logged_it_and_at_whatever_pace() {
    let both = play(|_| {});
    let few_replies =
        Vec::from_iter(both.iter().filter(|it| it.is_up() || it.is_in(0..200)).cloned());
    for report in [
        logged(&uneven(400), |_| Some(50)),
        logged(&uneven(60), |_| Some(50)),
        logged(&both, |_| Some(50)),
        logged(&both, |it| it.is_up().then_some(50)),
        logged(&few_replies, |it| (!it.is_up()).then_some(50)),
    ] {
        let fitted = fit(&report);
        let yaml = fitted.scenario.to_yaml();
        assert!(
            yaml.ends_with("network: {ping: 50ms}\n") && fitted.differences.is_empty(),
            "{yaml}"
        );
    }
}

#[test]
fn a_rise_that_both_ends_logged_counts_once() {
    let fitted =
        fit(&logged(&play(|_| {}), |it| Some(if it.is_in(9000..11_000) { 250 } else { 50 })));
    let events = events(&fitted);
    assert!(
        events.len() == 2 && events.iter().all(|it| it.contains("{delay: 125ms}")),
        "{events:?}"
    );
}

#[test]
fn a_given_ping_is_kept_and_compared_with_a_measured_one() {
    let given = |report: &Report| {
        Fit::new("it").with_ping(ms(20)).to(report, &[GameInfo::new("game")]).unwrap()
    };
    for longest in [60, 400] {
        let fitted = given(&report_of(Analyzer::default(), &uneven(longest)));
        assert_eq!((ping_ms(&fitted), fitted.differences.len()), (20.0, 0), "{fitted:?}");
        assert_eq!(fitted.notes.iter().any(|it| it.contains("jitter is unknown")), longest == 400);
    }
    let fitted = given(&analyze(ALL, &play(|_| {})));
    assert_eq!(ping_ms(&fitted), 20.0);
    let expected =
        "between p1 and p2, the median round trip is 20 ms here and 60 ms in the capture";
    assert_eq!(fitted.differences, [expected]);
}

#[test]
fn with_no_round_trip_each_direction_keeps_its_own_loss_and_outages() {
    let packets = play(|tick| {
        tick.link.is_cut = !tick.is_up && (10_000..12_000).contains(&tick.at_ms);
        tick.link.loss = if tick.is_up { 0.0 } else { 0.1 };
    });
    let fitted = fit(&analyze(&[SEQUENCE, CLOCK], &packets));
    let events = events(&fitted);
    assert!(
        events.len() == 1 && events[0].contains("Some(2000) cut: {from: p2, to: p1}"),
        "{events:?}"
    );
    assert_near(fitted.scenario.conditions(1, 0).loss, 0.1, 0.02);
    assert_eq!((fitted.scenario.conditions(0, 1).loss, fitted.differences.len()), (0.0, 0));
    assert!(fitted.notes.iter().any(|note| note.contains("looks perfect")), "{:?}", fitted.notes);
}

#[test]
fn a_stall_of_the_capturing_end_is_kept() {
    let game = Game { is_at_server: true, ..Game::default() };
    let packets =
        game.play(|tick| tick.is_skipped = !tick.is_up && (9000..9500).contains(&tick.at_ms));
    let events = events(&fit(&analyze(ALL, &packets)));
    assert!(events.len() == 1 && events[0].contains("freeze: p2"), "{events:?}");
}

#[test]
fn a_sender_that_pauses_and_then_hurries_is_not_delayed() {
    for gap in [0, 1, 20] {
        let times = (0..40).map(|it| it * 80).chain((0..60).map(|it| 4200 + it * gap));
        let report =
            report_of(Analyzer::default(), &Vec::from_iter(times.map(|at| Packet::up(at, [0; 9]))));
        assert_eq!(causes(up(&report)), [Cause::Unknown]);
        assert!(up(&report).spikes[0].evidence.starts_with("nothing came for 1000 ms"));
        let yaml = fit(&report).scenario.to_yaml();
        assert!(yaml.contains("network: {ping: 0s}") && !yaml.contains("delay"), "{gap}: {yaml}");
    }
}

#[test]
fn crowds_on_a_beat_are_held_back_even_with_no_protocol() {
    let packets = play(|tick| tick.link.delay += ms(300_u64.saturating_sub(tick.at_ms % 4000)));
    let events = events(&fit(&report_of(Analyzer::default(), &packets)));
    let is_held = |it: &String| it.contains("delay: ") && it.ends_with("periodic-interference");
    assert!(events.len() >= 14 && events.iter().all(is_held), "{events:?}");
}

#[test]
fn a_clock_that_is_read_at_odd_moments_is_not_jitter_and_the_difference_is_said() {
    let fitted = fit(&analyze(ALL, &play(|tick| tick.clock_ms += tick.at_ms / 20 % 2 * 90)));
    assert!(fitted.scenario.to_yaml().ends_with("network: {ping: 60ms}\n"));
    assert_eq!(
        fitted.differences[0],
        "from p1 to p2, jitter is 0 ms here and 89 ms in the capture"
    );
}

#[test]
fn loss_and_spikes_that_the_scenario_lacks_are_said() {
    // The capture ends two days on, and a scenario lasts a day at most.
    let packet = |it: u16| Packet::up(u64::from(it) * 5000, it.to_be_bytes());
    let packets = Vec::from_iter((0..20_000).chain(34_000..34_500).map(packet));
    let differences = fit(&analyze(&[SEQUENCE], &packets)).differences;
    let expected = [
        "from p1 to p2, loss is 0.0% here and 40.6% in the capture",
        "from p1 to p2, the worst spike is 0 ms here and 70000000 ms in the capture",
    ];
    assert_eq!(differences, expected);
}

#[test]
fn streams_that_are_left_out_are_noted() {
    let replies = [0, 1, 2, 9].map(|it: u16| Packet::down(u64::from(it) * 20, it.to_be_bytes()));
    let notes = fit(&analyze(&[SEQUENCE], &[numbered(0..100), replies.to_vec()].concat())).notes;
    assert!(notes[0].contains("from 192.0.2.200:7777 to 192.0.2.1:5000 is too short"), "{notes:?}");
    let two = (0..200).map(|it: u8| Packet::up(u64::from(it) * 10, [0, it / 2, it % 2]));
    let notes = fit(&analyze(&[SEQUENCE, "stream: {at: 2, as: u8}"], &Vec::from_iter(two))).notes;
    assert!(notes[0].contains("only the busiest is fitted"), "{notes:?}");
}
