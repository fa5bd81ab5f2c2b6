//! The few figures that stand for a scenario's runs. Each mode has its own.

use lagstorm_chaos::{PeerReport, RunReport, highest};
use lagstorm_scenario::{Mode, Named};

use crate::Group;
use crate::digest::has_gone;
use crate::style::{distance, or_dash, percent, whole};

pub(crate) fn headings(mode: Mode) -> &'static [&'static str] {
    match mode {
        Mode::Authority => {
            &["frames", "corrected", "furthest", "underrun", "stale ms", "input ms", "kbit/s"]
        }
        _ => &["frames", "rollbacks", "deepest", "stalled", "kbit/s"],
    }
}

/// The groups of each mode that has any, since they cannot share a table.
pub(crate) fn by_mode<'a, 'b>(groups: &[&'a Group<'b>]) -> Vec<(Mode, Vec<&'a Group<'b>>)> {
    let of_mode = |mode| groups.iter().copied().filter(|group| group.mode() == mode).collect();
    let all = Mode::ALL.iter().map(|&(_, mode)| (mode, of_mode(mode)));
    all.filter(|(_, groups): &(_, Vec<_>)| !groups.is_empty()).collect()
}

/// The worst of any peer or link in any of the runs, for each of their mode's [`headings`].
pub(crate) fn figures(runs: &[RunReport]) -> Vec<String> {
    let peers = || runs.iter().flat_map(|run| &run.peers);
    let most = |figure: fn(&PeerReport) -> Option<f64>, show: fn(f64) -> String| {
        or_dash(highest(peers().map(figure)), show)
    };
    let own = match runs.first().map(RunReport::mode) {
        Some(Mode::Authority) => vec![
            most(PeerReport::corrected_share, percent),
            most(|peer| peer.client?.max_correction, distance),
            most(PeerReport::underrun_share, percent),
            most(|peer| peer.client?.max_staleness_ms, whole),
            most(|peer| peer.client?.input_latency_ms.mean, whole),
        ],
        _ => vec![
            most(|peer| Some(peer.rollbacks as f64), whole),
            most(|peer| Some(peer.deepest_rollback()? as f64), whole),
            most(PeerReport::stall_share, percent),
        ],
    };
    let frames = runs.iter().map(fewest_frames).min().unwrap_or(0).to_string();
    let bits = runs.iter().flat_map(|run| &run.links).map(|link| link.bits_per_second).max();
    [vec![frames], own, vec![format!("{:.1}", bits.unwrap_or(0) as f64 / 1000.0)]].concat()
}

/// Those who crashed or left count only if all did.
fn fewest_frames(run: &RunReport) -> u64 {
    let least = run.peers.iter().map(|peer| (has_gone(peer), peer.confirmed_frame)).min();
    least.map_or(0, |(_, frame)| frame)
}
