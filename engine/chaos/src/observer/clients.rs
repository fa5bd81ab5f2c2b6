//! What a server's clients felt, over the whole run.

use super::Observer;
use crate::report::{ClientReport, DelayReport, SizeReport, millis};

/// The least, the most and the sum of some whole numbers.
#[derive(Clone, Copy, Default)]
struct Spread {
    count: u64,
    sum: u64,
    min: u64,
    max: u64,
}

impl Spread {
    fn add(&mut self, value: u64) {
        self.min = if self.count == 0 { value } else { self.min.min(value) };
        self.max = self.max.max(value);
        self.sum = self.sum.saturating_add(value);
        self.count += 1;
    }
}

/// One client's figures so far.
#[derive(Clone, Default)]
pub(super) struct ClientTally {
    has_ticked: bool,
    corrected_ticks: u64,
    /// In millionths of the game's unit, so that no NaN or infinity reaches the JSON.
    corrections: Spread,
    underrun_ticks: u64,
    max_staleness_micros: u64,
    input_latency_micros: Spread,
    late_inputs: u64,
    snapshot_bytes: Spread,
}

impl ClientTally {
    fn report(&self) -> ClientReport {
        let Self { corrections, input_latency_micros: latency, snapshot_bytes: bytes, .. } = self;
        // Means have few digits, so that a shard's report reads back exactly.
        let mean = |spread: &Spread, scale: u64| spread.sum * scale / spread.count.max(1);
        ClientReport {
            corrected_ticks: self.corrected_ticks,
            mean_correction: (corrections.count > 0).then(|| mean(corrections, 1) as f64 / 1e6),
            max_correction: self.has_ticked.then(|| corrections.max as f64 / 1e6),
            underrun_ticks: self.underrun_ticks,
            max_staleness_ms: (self.has_ticked || self.max_staleness_micros > 0)
                .then(|| millis(self.max_staleness_micros)),
            input_latency_ms: DelayReport::of_micros(
                latency.count,
                [latency.min, mean(latency, 1), latency.max],
            ),
            late_inputs: self.late_inputs,
            snapshots: bytes.count,
            snapshot_bytes: SizeReport {
                mean: (bytes.count > 0).then(|| mean(bytes, 100) as f64 / 100.0),
                max: (bytes.count > 0).then_some(bytes.max),
            },
        }
    }
}

impl Observer {
    /// Goes with `note_tick`. `correction` is how far the prediction was moved, if beyond tolerance.
    pub(crate) fn note_client_tick(
        &mut self,
        peer: usize,
        now: u64,
        correction: Option<f64>,
        is_underrun: bool,
    ) {
        let Some(sample) = self.timeline.client_sample(peer, now) else { return };
        sample.corrected_ticks += u32::from(correction.is_some());
        sample.underrun_ticks += u32::from(is_underrun);
        let tally = &mut self.clients[peer];
        tally.has_ticked = true;
        tally.corrected_ticks += u64::from(correction.is_some());
        tally.underrun_ticks += u64::from(is_underrun);
        if let Some(distance) = correction.filter(|distance| distance.is_finite()) {
            tally.corrections.add((distance * 1e6).round() as u64);
        }
        self.windows.note_client_tick(peer, now, correction.is_some(), is_underrun);
    }

    /// By `now`, a changed entity has gone this long without an update.
    pub(crate) fn note_staleness(&mut self, peer: usize, now: u64, micros: u64) {
        let Some(sample) = self.timeline.client_sample(peer, now) else { return };
        sample.max_staleness_ms = sample.max_staleness_ms.max((micros / 1000) as u32);
        let most = &mut self.clients[peer].max_staleness_micros;
        *most = micros.max(*most);
        self.windows.note_staleness(peer, now, micros);
    }

    /// The server has applied an input that was pressed this long ago.
    pub(crate) fn note_input_latency(&mut self, peer: usize, now: u64, micros: u64) {
        let Some(sample) = self.timeline.client_sample(peer, now) else { return };
        sample.applied_inputs += 1;
        sample.input_latency_sum_micros += micros;
        self.clients[peer].input_latency_micros.add(micros);
        self.windows.note_input_latency(peer, now, micros);
    }

    pub(crate) fn note_late_input(&mut self, peer: usize, now: u64) {
        let Some(sample) = self.timeline.client_sample(peer, now) else { return };
        sample.late_inputs += 1;
        self.clients[peer].late_inputs += 1;
    }

    /// The server has sent `peer` a snapshot with this much UDP payload.
    pub(crate) fn note_snapshot(&mut self, peer: usize, now: u64, bytes: usize) {
        let Some(sample) = self.timeline.client_sample(peer, now) else { return };
        sample.snapshot_bytes = sample.snapshot_bytes.saturating_add(bytes as u32);
        self.clients[peer].snapshot_bytes.add(bytes as u64);
    }

    /// One snapshot can confirm several frames.
    pub(crate) fn note_confirmed_frames(&mut self, peer: usize, now: u64, frames: u64) {
        self.participation.note_in_match(peer);
        self.participation.note_confirmed(peer, now);
        self.windows.note_confirmed(peer, now, frames);
    }

    /// `None` for the server, and in rollback mode.
    pub(crate) fn client_report(&self, peer: usize) -> Option<ClientReport> {
        self.clients.get(peer).map(ClientTally::report)
    }
}

#[cfg(test)]
mod tests {
    use lagstorm_scenario::{GameInfo, Scenario};
    use serde_json::json;

    use super::*;
    use crate::report::Timeline;

    const SECOND: u64 = 1_000_000;

    fn scenario(keys: &str) -> Scenario {
        let (yaml, games) =
            (format!("{{duration: 10s, {keys}}}"), [GameInfo::new("a").with_authority()]);
        Scenario::parse("a".as_ref(), yaml.as_bytes(), &games).expect("it is valid")
    }

    #[test]
    fn a_clients_figures_stop_at_the_duration() {
        let mut observer = Observer::new(&scenario("mode: authority"));
        for (now, size) in [(0, 1), (SECOND, 2), (10 * SECOND, 90)] {
            observer.note_client_tick(1, now, Some(size as f64), size == 2);
            observer.note_staleness(1, now, size * 1500);
            observer.note_input_latency(1, now, size * 10_000);
            observer.note_late_input(1, now);
            observer.note_snapshot(1, now, size as usize * 101);
        }
        observer.note_client_tick(1, 0, Some(f64::NAN), false);
        let expected = json!({
            "corrected_ticks": 3, "mean_correction": 1.5, "max_correction": 2.0,
            "underrun_ticks": 1, "max_staleness_ms": 3.0, "late_inputs": 2,
            "input_latency_ms": {"min": 10.0, "mean": 15.0, "max": 20.0},
            "snapshots": 2, "snapshot_bytes": {"mean": 151.5, "max": 202},
        });
        assert_eq!(json!(observer.client_report(1)), expected);
        assert_eq!(observer.client_report(0), Some(ClientReport::default()));
        assert_eq!(observer.client_report(2), None);

        let stored = json!(observer.timeline);
        assert_eq!(stored["tracks"][1]["client_samples"][10], json!([1, 1, 3, 1, 1, 202, 20_000]));
        assert_eq!(serde_json::from_value::<Timeline>(stored).ok(), Some(observer.timeline));
    }

    #[test]
    fn a_rollback_run_stores_nothing_of_clients() {
        let observer = Observer::new(&scenario("mode: rollback"));
        assert_eq!(observer.client_report(0), None);
        assert!(!json!(observer.timeline).to_string().contains("client"));
    }

    #[test]
    fn a_window_judges_only_what_falls_within_it() {
        let limits = "max_corrected: 25%, max_underrun: 50%, max_staleness: 400ms, min_frames: 7";
        let scenario = scenario(&format!(
            "mode: authority, expect: {{during: [{{from: 2s, to: 4s, {limits}}}]}}"
        ));
        let mut observer = Observer::new(&scenario);
        for second in 0..10 {
            observer.note_tick(1, second * SECOND, false);
            observer.note_client_tick(1, second * SECOND, (second < 3).then_some(1.0), second != 2);
            observer.note_confirmed_frames(0, second * SECOND, 4);
            observer.note_confirmed_frames(2, second * SECOND, 4);
            observer.note_confirmed_frames(1, second * SECOND, 3);
        }
        observer.note_staleness(1, 5 * SECOND / 2, 2 * SECOND);
        let messages: Vec<_> = observer.unmet(&scenario).into_iter().map(|it| it.message).collect();
        let expected = [
            "p2 confirmed 6 frames, expected at least 7",
            "p2 was corrected on 50.00% of its ticks (1 of 2), expected at most 25%",
            "p2 waited 500ms for an update of a changed entity, expected at most 400ms",
        ];
        assert_eq!(messages, expected.map(|message| format!("from 2s to 4s, {message}")));
    }
}
