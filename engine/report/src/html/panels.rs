//! What a chart's panels show, in each mode.

use lagstorm_chaos::{ClientSample, Sample, Timeline};
use lagstorm_scenario::Mode;

/// One peer in one step of time.
pub(super) struct Step<'a> {
    pub(super) timeline: &'a Timeline,
    pub(super) index: usize,
    pub(super) sample: &'a Sample,
    pub(super) client: Option<&'a ClientSample>,
}

pub(super) struct Panel {
    pub(super) title: &'static str,
    /// The top of its scale is never lower, so that a calm run looks calm.
    pub(super) least_top: f64,
    pub(super) figure: fn(Step) -> Option<f64>,
}

/// What they show, in words, and the panels from the top down.
pub(super) fn panels(mode: Mode) -> (&'static str, &'static [Panel]) {
    match mode {
        Mode::Authority => (
            "Delay, loss, corrections, underruns, staleness, input latency and bandwidth over time",
            &[DELAY, LOSS, CORRECTED, UNDERRUN, STALENESS, INPUT_LATENCY, SNAPSHOTS, BANDWIDTH],
        ),
        _ => (
            "Delay, loss, rollbacks, stalls and bandwidth over time",
            &[DELAY, LOSS, ROLLBACK, STALLED, BANDWIDTH],
        ),
    }
}

fn percent(part: u32, whole: u32) -> Option<f64> {
    (whole > 0).then(|| f64::from(part) * 100.0 / f64::from(whole))
}

const DELAY: Panel = Panel {
    title: "Delay of sent packets, one way (ms)",
    least_top: 10.0,
    figure: |it| it.sample.delay_ms(),
};
const LOSS: Panel = Panel {
    title: "Loss of sent packets (%)",
    least_top: 10.0,
    figure: |it| percent(it.sample.lost, it.sample.packets),
};
const BANDWIDTH: Panel = Panel {
    title: "Bandwidth sent (kbit/s)",
    least_top: 10.0,
    figure: |it| Some(it.timeline.kbit_per_second(it.index, it.sample)),
};
const ROLLBACK: Panel = Panel {
    title: "Deepest rollback (frames)",
    least_top: 4.0,
    figure: |it| (it.sample.ticks > 0).then_some(it.sample.max_rollback.into()),
};
const STALLED: Panel = Panel {
    title: "Stalled ticks (%)",
    least_top: 10.0,
    figure: |it| percent(it.sample.stalled_ticks, it.sample.ticks),
};
const CORRECTED: Panel = Panel {
    title: "Corrected ticks (%)",
    least_top: 10.0,
    figure: |it| percent(it.client?.corrected_ticks, it.sample.ticks),
};
const UNDERRUN: Panel = Panel {
    title: "Ticks with nothing to interpolate towards (%)",
    least_top: 10.0,
    figure: |it| percent(it.client?.underrun_ticks, it.sample.ticks),
};
const STALENESS: Panel = Panel {
    title: "Longest wait of a changed entity for an update (ms)",
    least_top: 100.0,
    figure: |it| Some(it.client?.max_staleness_ms.into()),
};
const INPUT_LATENCY: Panel = Panel {
    title: "From a press to the server (ms)",
    least_top: 100.0,
    figure: |it| it.client?.input_latency_ms(),
};
const SNAPSHOTS: Panel = Panel {
    title: "Snapshots to each client, without headers (kbit/s)",
    least_top: 10.0,
    figure: |it| {
        let [from, to] = it.timeline.span_micros(it.index);
        Some(f64::from(it.client?.snapshot_bytes) * 8000.0 / (to - from).max(1) as f64)
    },
};
