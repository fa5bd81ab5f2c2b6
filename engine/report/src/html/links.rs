//! A run's links, as a table of senders and receivers.

use std::collections::BTreeMap;

use lagstorm_chaos::{LinkReport, RunReport};
use lagstorm_scenario::LOBBY;
use maud::{Markup, html};

use crate::printable;
use crate::style::{or_dash, shortened, whole};

/// With more peers than this, a cell has room for one number.
const MAX_ROOMY_PEERS: usize = 8;
const WORST_LINKS: usize = 5;
/// The classes `h0` to `h5`.
const HOTTEST: f64 = 5.0;

fn loss_percent(link: &LinkReport) -> f64 {
    link.lost as f64 * 100.0 / link.packets.max(1) as f64
}

/// `share` is from 0 to 1.
pub(super) fn shade(share: f64) -> u8 {
    (share * HOTTEST).ceil().clamp(0.0, HOTTEST) as u8
}

pub(super) fn links(run: &RunReport) -> Markup {
    if run.peers.len() <= MAX_ROOMY_PEERS {
        return matrix(run, "links", roomy_cell);
    }
    html! {
        (dense(run, "Mean delay in ms", |link| link.delay_ms.mean))
        (dense(run, "Loss in %", |link| Some(loss_percent(link))))
    }
}

fn roomy_cell(link: &LinkReport) -> Markup {
    let delay = &link.delay_ms;
    let more = format!(
        "{} packets, {} lost in {} bursts, {} duplicated, {} reordered, {} corrupted",
        link.packets, link.lost, link.loss_bursts, link.duplicated, link.reordered, link.corrupted
    );
    html! {
        td title=(more) {
            b { (or_dash(delay.mean, |mean| format!("{mean:.0} ms"))) }
            @if let (Some(min), Some(max)) = (delay.min, delay.max) { span.faint { (format!(" {min:.0}–{max:.0}")) } }
            br; (format!("{:.1}% lost", loss_percent(link)))
            br; (format!("{:.1} kbit/s", link.bits_per_second as f64 / 1000.0))
        }
    }
}

/// One figure, shaded from the lowest to the highest.
fn dense(run: &RunReport, title: &str, figure: fn(&LinkReport) -> Option<f64>) -> Markup {
    let used = run.links.iter().filter(|link| link.packets > 0);
    let mut used: Vec<(&LinkReport, f64)> = used.filter_map(|it| Some((it, figure(it)?))).collect();
    used.sort_by(|a, b| b.1.total_cmp(&a.1));
    let [most, least] = [used.first(), used.last()].map(|link| link.map_or(0.0, |it| it.1));
    // A spread of a few percent is only noise, and is not to look like a fault.
    let spread = (most - least).max(most / 2.0).max(1.0);
    let cell = |link: &LinkReport| {
        let heat = figure(link).map_or(1.0, |figure| (figure - least) / spread - 0.1);
        html! { td class=(format!("h{}", shade(heat))) { (or_dash(figure(link), whole)) } }
    };
    let worst = used.iter().take(WORST_LINKS);
    let worst = worst.map(|(it, figure)| format!("{} to {} {figure:.1}", it.from, it.to));
    html! {
        p {
            b { (title) }
            span.faint {
                @if most > 0.0 { " Highest: " (printable(&worst.collect::<Vec<_>>().join(", "))) } @else { " None." }
            }
        }
        @if most > 0.0 { (matrix(run, "links dense", cell)) }
    }
}

fn matrix(run: &RunReport, class: &str, cell: impl Fn(&LinkReport) -> Markup) -> Markup {
    let used = run.links.iter().filter(|link| link.packets > 0);
    let links: BTreeMap<(&str, &str), &LinkReport> =
        used.map(|it| ((&*it.from, &*it.to), it)).collect();
    let name = |name: &str| shortened(name, 24);
    let mut machines = Vec::from_iter(run.peers.iter().map(|peer| &*peer.name));
    let has_a_lobby = !machines.contains(&LOBBY) && links.keys().any(|ends| ends.1 == LOBBY);
    machines.extend(has_a_lobby.then_some(LOBBY));
    html! {
        div.scroll { table class=(class) {
            tr { th."text"."faint" { "from ↓ to →" } @for to in &machines { th { span { (name(to)) } } } }
            @for from in &machines {
                tr {
                    th.text { (name(from)) }
                    @for to in &machines {
                        @match links.get(&(*from, *to)) {
                            Some(link) => (cell(link)),
                            None => td {},
                        }
                    }
                }
            }
        } }
    }
}
