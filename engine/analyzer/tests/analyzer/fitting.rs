use std::sync::Arc;

use lagstorm_analyzer::{Analyzer, Fit, Fitted, Report};
use lagstorm_link::{BurstLoss, Conditions, Distribution, Reorder};
use lagstorm_scenario::GameInfo;

use crate::rig::*;

fn fit(report: &Report) -> Fitted {
    Fit::new("fitted").to(report, &[GameInfo::new("game")]).unwrap()
}

fn fit_to(change: impl Fn(&mut Tick)) -> Fitted {
    fit(&analyze(ALL, &Game { seconds: 200, ..Game::default() }.play(change)))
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
