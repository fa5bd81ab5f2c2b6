//! Under any generated network, confirmed states converge on the reference.

use lagstorm_chaos::Outcome;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::game::*;

pub fn link_settings() -> impl Strategy<Value = String> {
    let numbers = (0..800, 0..200, 0..=100, 1..30, 0..60, 8..300);
    (numbers, select(&["uniform", "normal", "pareto"]), any::<bool>()).prop_flat_map(
        |((ping, jitter, loss, burst, share, kbit), distribution, reorders)| {
            let all = vec![
                format!("ping: {ping}ms"),
                format!("jitter: {{amount: {jitter}ms, distribution: {distribution}, reorders: {reorders}}}"),
                format!("loss: {loss}%"),
                format!("burst_loss: {{rate: 20%, length: {burst}}}"),
                format!("reorder: {{rate: {share}%, by: {ping}ms}}"),
                format!("duplicate: {share}%"),
                format!("corrupt: {share}%"),
                format!("rate: {kbit}kbit"),
            ];
            subsequence(all, 0..5).prop_map(|settings| format!("{{{}}}", settings.join(", ")))
        },
    )
}

fn peer() -> impl Strategy<Value = String> {
    let predictors = select(&["repeat_last", "neutral", "markov"]);
    (1..3, 0..600, -20_000..20_000, 0..5, 0..14, predictors, 1..5).prop_map(
        |(players, start, drift, delay, window, predictor, timeout)| {
            format!(
                "{{players: {players}, start: {start}ms, clock_drift: {drift}ppm, session: {{\
                 input_delay: {delay}, max_prediction: {window}, predictor: {predictor}, \
                 disconnect_timeout: {timeout}s}}}}"
            )
        },
    )
}

fn event() -> impl Strategy<Value = String> {
    let action = prop_oneof![
        link_settings().prop_map(|settings| format!("network: {settings}")),
        link_settings().prop_map(|settings| format!("from: p1, network: {settings}")),
        Just("cut: {from: p2, to: p1}".to_owned()),
        Just("partition: [[p1], [p2]]".to_owned()),
        Just("freeze: p2".to_owned()),
        (1..60).prop_map(|rate| format!("slow: {{peer: p1, tick_rate: {rate}}}")),
    ];
    (0..8000, 0..3000, action)
        .prop_map(|(at, lasts, action)| format!("{{at: {at}ms, for: {lasts}ms, {action}}}"))
}

proptest! {
    #[test]
    fn every_check_holds(
        seed: u64,
        peers in prop::collection::vec(peer(), 2..5),
        network in link_settings(),
        events in prop::collection::vec(event(), 0..4),
    ) {
        let (peers, events) = (peers.join(", "), events.join(", "));
        let yaml = format!("duration: 8s\nseed: {seed}\npeers: [{peers}]\nnetwork: {network}\nevents: [{events}]");
        // A handshake backs off, so heavy loss may keep a peer out. `no-progress` judges that.
        let report = run(&format!("{yaml}\nexpect: {{never_played: allowed}}"));
        prop_assert_eq!(violations(&report), [""; 0], "{}", yaml);
        for a in report.peers.iter().filter(|a| a.outcome != Outcome::Hung) {
            prop_assert!(a.final_checksum.is_some());
            for b in report.peers.iter().filter(|b| !a.dropped.contains(&b.name)) {
                prop_assert_eq!((a.final_frame, &a.final_checksum), (b.final_frame, &b.final_checksum));
            }
        }
    }
}
