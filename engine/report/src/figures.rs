//! The few figures that stand for a scenario's runs. Each mode has its own.

use lagstorm_chaos::{ClientReport, PeerReport, RunReport};
use lagstorm_scenario::{Mode, Named};

use crate::Group;
use crate::digest::has_gone;
use crate::style::{distance, percent, whole};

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
    let most = |figure: fn(&PeerReport) -> f64| peers().map(figure).fold(0.0, f64::max);
    let of_clients = |figure: fn(ClientReport) -> f64| {
        peers().filter_map(|peer| peer.client).map(figure).fold(0.0, f64::max)
    };
    let own = match runs.first().map(RunReport::mode) {
        Some(Mode::Authority) => vec![
            percent(most(PeerReport::corrected_share)),
            distance(of_clients(|it| it.max_correction)),
            percent(most(PeerReport::underrun_share)),
            whole(of_clients(|it| it.max_staleness_ms)),
            whole(of_clients(|it| it.input_latency_ms.mean)),
        ],
        _ => vec![
            whole(most(|peer| peer.rollbacks as f64)),
            whole(most(|peer| peer.max_rollback as f64)),
            percent(most(PeerReport::stall_share)),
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
