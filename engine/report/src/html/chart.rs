//! A run's figures over time: panels on one axis, with the scripted events across them.

use std::fmt::Write;
use std::time::Duration;

use lagstorm_chaos::{Mark, Timeline, Track};
use lagstorm_scenario::Mode;
use maud::{Markup, html};

use super::panels::{Panel, Step, panels};
use crate::style::shortened;
use crate::{counted, printable};

const WIDTH: f64 = 1000.0;
const LEFT: f64 = 52.0;
const PLOT_WIDTH: f64 = WIDTH - LEFT - 20.0;
/// Above the first panel, for the events' numbers.
const TOP: f64 = 16.0;
const TITLE_HEIGHT: f64 = 24.0;
const PLOT_HEIGHT: f64 = 56.0;
const AXIS_HEIGHT: f64 = 22.0;

/// With more peers than there are colours, the lines are the highest and the median.
const COLOURS: usize = 6;
/// An event's number is left out where it would cover the one before.
const MIN_NUMBER_GAP: f64 = 16.0;

/// A value, or a gap, for each step.
type Line = Vec<Option<f64>>;

fn x_of(timeline: &Timeline, micros: u64) -> f64 {
    let share = micros as f64 / timeline.duration_micros.max(1) as f64;
    (LEFT + PLOT_WIDTH * share.min(1.0)).round()
}

/// The tracks that are many of a kind, and any server's, which is like none of them.
fn crowd_and_server(timeline: &Timeline, mode: Mode) -> (&[Track], &[Track]) {
    let servers = usize::from(mode == Mode::Authority);
    timeline.tracks.split_at(timeline.tracks.len().saturating_sub(servers))
}

pub(super) fn chart(timeline: &Timeline, mode: Mode) -> Markup {
    let (crowd, server) = crowd_and_server(timeline, mode);
    let name = |track: &Track| shortened(&track.peer, 40);
    let names: Vec<String> = match timeline.tracks.len() {
        ..=COLOURS => timeline.tracks.iter().map(name).collect(),
        _ => {
            let kind = if server.is_empty() { "peers" } else { "clients" };
            let of_crowd = [format!("median of {} {kind}", crowd.len()), "highest".to_owned()];
            of_crowd.into_iter().chain(server.iter().map(name)).collect()
        }
    };
    let (label, panels) = panels(mode);
    let plots_end = TOP + panels.len() as f64 * (TITLE_HEIGHT + PLOT_HEIGHT);
    let step = Duration::from_micros(timeline.step_micros);
    html! {
        p.legend {
            @for (index, name) in names.iter().enumerate() { span class=(format!("key c{index}")) { (name) } " " }
            span.faint { "in steps of " (format!("{step:?}")) }
        }
        div.wide {
            svg role="img" aria-label=(label)
                viewBox=(format!("0 0 {WIDTH} {}", plots_end + AXIS_HEIGHT)) {
                (time_axis(timeline, plots_end))
                (bands(timeline, plots_end))
                @for (index, it) in panels.iter().enumerate() { (panel(timeline, mode, index, it)) }
            }
        }
        (events(timeline))
    }
}

fn lines_of(timeline: &Timeline, mode: Mode, panel: &Panel) -> Vec<Line> {
    let line = |track: &Track| -> Line {
        let step = |(index, sample)| Step {
            timeline,
            index,
            sample,
            client: track.client_samples.get(index),
        };
        track.samples.iter().enumerate().map(step).map(panel.figure).collect()
    };
    if timeline.tracks.len() <= COLOURS {
        return timeline.tracks.iter().map(line).collect();
    }
    let (crowd, server) = crowd_and_server(timeline, mode);
    let lines: Vec<Line> = crowd.iter().map(line).collect();
    let median_and_highest = |step: usize| {
        let mut values: Vec<f64> = lines.iter().filter_map(|line| *line.get(step)?).collect();
        values.sort_by(f64::total_cmp);
        (values.get(values.len() / 2).copied(), values.last().copied())
    };
    let (medians, highest) = (0..lines[0].len()).map(median_and_highest).unzip();
    [medians, highest].into_iter().chain(server.iter().map(line)).collect()
}

/// The first round number that is no less, and whose half is round too.
fn round_up(value: f64) -> f64 {
    let decades = std::iter::successors(Some(1.0), |decade| Some(decade * 10.0)).take(20);
    let mut round = decades.flat_map(|decade| [2.0, 4.0, 6.0, 8.0, 10.0].map(|it| it * decade));
    round.find(|&round| round >= value).unwrap_or(value)
}

fn panel(timeline: &Timeline, mode: Mode, index: usize, panel: &Panel) -> Markup {
    let lines = lines_of(timeline, mode, panel);
    let peak = lines.iter().flatten().flatten().fold(0.0, |peak: f64, &value| peak.max(value));
    let top = round_up(peak.max(panel.least_top));
    let bottom = TOP + (index + 1) as f64 * (TITLE_HEIGHT + PLOT_HEIGHT);
    let y_of = |value: f64| (bottom - PLOT_HEIGHT * value / top).round();
    let path = |line: &Line| {
        let (mut path, mut last_y) = (String::new(), None);
        for (step, value) in line.iter().enumerate() {
            let ([from, to], y) =
                (timeline.span_micros(step).map(|it| x_of(timeline, it)), value.map(y_of));
            let _ = match (std::mem::replace(&mut last_y, y), y) {
                (_, None) => Ok(()),
                (None, Some(y)) => write!(path, "M{from} {y}H{to}"),
                (Some(last), Some(y)) if last == y => write!(path, "H{to}"),
                (Some(_), Some(y)) => write!(path, "V{y}H{to}"),
            };
        }
        path
    };
    html! {
        g.panel {
            text.title x=(LEFT) y=(bottom - PLOT_HEIGHT - 6.0) { (panel.title) }
            text.end x=(LEFT + PLOT_WIDTH) y=(bottom - PLOT_HEIGHT - 6.0) { (format!("peak {peak:.0}")) }
            @for value in [0.0, top / 2.0, top] {
                path.grid d=(format!("M{LEFT} {}h{PLOT_WIDTH}", y_of(value))) {}
                text.end x=(LEFT - 6.0) y=(y_of(value) + 4.0) { (value) }
            }
            @for (index, line) in lines.iter().enumerate() {
                path class=(format!("series c{index}")) d=(path(line)) {}
            }
        }
    }
}

fn clock(micros: u64) -> String {
    match (micros / 1_000_000, micros as f64 / 1e6) {
        (whole @ 3600.., _) if micros.is_multiple_of(3_600_000_000) => format!("{}h", whole / 3600),
        (whole @ 60.., _) if micros.is_multiple_of(60_000_000) => format!("{}m", whole / 60),
        (whole @ 120.., _) if micros.is_multiple_of(1_000_000) => {
            format!("{}m{}s", whole / 60, whole % 60)
        }
        (_, seconds) => format!("{seconds}s"),
    }
}

fn time_axis(timeline: &Timeline, plots_end: f64) -> Markup {
    const TICKS_MS: [u64; 17] = [
        1, 10, 100, 500, 1000, 2000, 5000, 10_000, 15_000, 30_000, 60_000, 120_000, 300_000,
        600_000, 1_800_000, 3_600_000, 7_200_000,
    ];
    let mut gaps = TICKS_MS.iter().map(|ms| ms * 1000);
    let gap =
        gaps.find(|gap| timeline.duration_micros / gap <= 12).unwrap_or(timeline.duration_micros);
    html! {
        @for micros in (0..=timeline.duration_micros / gap).map(|tick| tick * gap) {
            @let x = x_of(timeline, micros);
            path.grid d=(format!("M{x} {plots_end}v4")) {}
            text.middle x=(x) y=(plots_end + 17.0) { (clock(micros)) }
        }
    }
}

fn when(mark: &Mark) -> String {
    let lasts = mark.for_micros.map(|micros| format!(" for {}", clock(micros)));
    clock(mark.at_micros) + &lasts.unwrap_or_default()
}

fn bands(timeline: &Timeline, plots_end: f64) -> Markup {
    let mut last_number_x = f64::MIN;
    let mut has_room =
        |x: f64| (x - last_number_x >= MIN_NUMBER_GAP).then(|| last_number_x = x).is_some();
    html! {
        @for (mark, number) in timeline.marks.iter().zip(1..) {
            @let x = x_of(timeline, mark.at_micros);
            @let end = x_of(timeline, mark.at_micros.saturating_add(mark.for_micros.unwrap_or(0)));
            g.event {
                title { (when(mark)) ": " (printable(&mark.label)) }
                rect x=(x) y=(TOP) width=((end - x).max(2.0)) height=(plots_end - TOP) {}
                path d=(format!("M{x} {TOP}V{plots_end}")) {}
                @if has_room(x) { text.middle x=(x) y=(TOP - 4.0) { (number) } }
            }
        }
    }
}

fn events(timeline: &Timeline) -> Markup {
    html! {
        @if !timeline.marks.is_empty() {
            ol."events"."scroll" {
                @for mark in &timeline.marks { li { b { (when(mark)) } " " code { (printable(&mark.label)) } } }
            }
        }
        @if let Some(more @ 1..) = timeline.events.checked_sub(timeline.marks.len()) {
            p.faint { "Not marked: " (counted(more, "later event")) "." }
        }
    }
}
