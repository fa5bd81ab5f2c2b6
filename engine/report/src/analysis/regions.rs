//! A comparison of regions, for the terminal.

use std::collections::BTreeSet;
use std::fmt::Write;

use lagstorm_analyzer::{Comparison, Difference, Estimate, Forecast, Measure, Placement};

use super::{UNKNOWN, add_rest, add_table, heading};
use crate::counted;
use crate::style::shortened;

const DIFFERENCES_SHOWN: usize = 12;
const SERVERS_SHOWN: usize = 8;

fn name(name: &str) -> String {
    shortened(name, 32)
}

fn estimate(estimate: Option<Estimate>, decimals: usize) -> String {
    match estimate {
        Some(Estimate { mean, margin: Some(margin), .. }) => {
            format!("{mean:.decimals$} ± {margin:.decimals$}")
        }
        Some(Estimate { mean, .. }) => format!("{mean:.decimals$}"),
        None => UNKNOWN.to_owned(),
    }
}

/// The regions, their differences, their paths to servers, the best placements and the forecasts.
pub fn regions_summary(comparison: &Comparison) -> String {
    let Comparison { regions, differences, .. } = comparison;
    let players = regions.iter().map(|region| region.players as usize).sum();
    let mut out = format!(
        "{} in {}. Each ± is a 95% interval over players.\n\n",
        counted(players, "player"),
        counted(regions.len(), "region")
    );
    let rows = regions.iter().map(|it| {
        vec![
            name(&it.name),
            it.players.to_string(),
            estimate(it.rtt_ms, 1),
            estimate(it.jitter_ms, 1),
            estimate(it.loss_percent, 2),
        ]
    });
    add_table(&mut out, &["region", "players", "round trip ms", "jitter ms", "loss %"], 1, rows);

    let mut real = Vec::from_iter(differences.iter().filter(|it| it.is_significant));
    real.sort_by(|a, b| a.measure.cmp(&b.measure).then(b.by.mean.total_cmp(&a.by.mean)));
    heading(
        &mut out,
        &match differences.len() {
            0 => "Differences: none can be tested, which takes two regions of 5 players".to_owned(),
            tested => {
                format!("Differences: {} of the {tested} tested are more than chance", real.len())
            }
        },
    );
    out.extend(real.iter().copied().take(DIFFERENCES_SHOWN).map(difference_line));
    add_rest(&mut out, real.len(), DIFFERENCES_SHOWN);

    add_paths(&mut out, comparison);
    heading(&mut out, "Forecasts of the round trip");
    out.extend(regions.iter().map(|region| {
        format!("  {}: {}\n", name(&region.name), forecast_line(region.forecast.as_ref()))
    }));
    out
}

fn difference_line(difference: &Difference) -> String {
    let what = match difference.measure {
        Measure::RoundTrip => format!("{} ms more round trip", estimate(Some(difference.by), 1)),
        Measure::Jitter => format!("{} ms more jitter", estimate(Some(difference.by), 1)),
        _ => format!("{} points more loss", estimate(Some(difference.by), 2)),
    };
    format!("  {} has {what} than {}\n", name(&difference.worse), name(&difference.better))
}

fn add_paths(out: &mut String, Comparison { regions, paths, placements, .. }: &Comparison) {
    let servers =
        Vec::from_iter(BTreeSet::from_iter(paths.iter().map(|path| path.server.as_str())));
    if servers.is_empty() {
        return heading(out, "Paths: no server is known; name one with --server");
    }
    heading(out, "Round trips to servers in ms, and how many players took each path");
    let shown = &servers[..servers.len().min(SERVERS_SHOWN)];
    let cell = |region: &str, server: &str| {
        let path = paths.iter().find(|path| path.region == region && path.server == server);
        path.map_or(UNKNOWN.to_owned(), |path| {
            format!("{} ({})", estimate(path.rtt_ms, 1), path.players)
        })
    };
    let rows = regions.iter().map(|region| {
        std::iter::once(name(&region.name))
            .chain(shown.iter().map(|server| cell(&region.name, server)))
            .collect()
    });
    let headings = Vec::from_iter(["region"].iter().chain(shown).map(|it| name(it)));
    add_table(out, &Vec::from_iter(headings.iter().map(String::as_str)), 1, rows);
    add_rest(out, servers.len(), SERVERS_SHOWN);
    heading(out, "Best placement, among the paths that were measured");
    for Placement { servers, rtt_ms, unserved, .. } in placements {
        let list = |names: &[String]| Vec::from_iter(names.iter().map(|it| name(it))).join(", ");
        let without = if unserved.is_empty() {
            String::new()
        } else {
            format!(", with no path from {}", list(unserved))
        };
        let _ = writeln!(
            out,
            "  {}: {} gives {rtt_ms:.1} ms on average{without}",
            counted(servers.len(), "server"),
            list(servers)
        );
    }
}

fn forecast_line(forecast: Option<&Forecast>) -> String {
    let Some(Forecast {
        ahead_s,
        rtt_ms,
        margin_ms,
        ms_per_hour,
        held_out_error_ms,
        flat_error_ms,
        ..
    }) = forecast
    else {
        return "it was not seen for long enough".to_owned();
    };
    let (ahead, unit, hours) = match *ahead_s {
        ..120.0 => (*ahead_s, "s", 1.0 / 3600.0),
        ..7200.0 => (ahead_s / 60.0, "min", 1.0 / 60.0),
        ..172_800.0 => (ahead_s / 3600.0, "h", 1.0),
        _ => (ahead_s / 86_400.0, "days", 24.0),
    };
    let trend = ms_per_hour.map_or("no trend".to_owned(), |slope| {
        format!("a trend of {:+.1} ms in that time", slope * hours * ahead)
    });
    format!(
        "{rtt_ms:.1} ± {margin_ms:.1} ms in {ahead:.0} {unit}, with {trend}; on held-out time a trend was off by {held_out_error_ms:.1} ms, and none by {flat_error_ms:.1}"
    )
}
