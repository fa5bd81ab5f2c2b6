//! A server's clients as tables, which the terminal and the page each draw in their own way.

use std::collections::{BTreeMap, BTreeSet};

use lagstorm_chaos::playback::{LinkTotals, PeerTotals, ScenarioSummary};
use lagstorm_chaos::{ClientReport, DelayReport, LinkReport, PeerReport, RunReport, share};

use crate::results::story;
use crate::style::{distance, or_dash, percent, shortened, whole};

/// Of more clients than this, only so many of the worst have a row.
const MAX_ROWS: usize = 20;
const MAX_NAME_WIDTH: usize = 40;

/// One client, in one run or over several.
pub(crate) struct Client<'a> {
    name: &'a str,
    frames: u64,
    ticks: u64,
    stalled_ticks: u64,
    own: ClientReport,
    up: Leg,
    down: Leg,
    story: String,
}

/// One direction of its link.
#[derive(Clone, Copy, Default)]
struct Leg {
    delay_ms: DelayReport,
    loss: Option<f64>,
    kbit_per_second: f64,
}

impl Leg {
    fn new(delay_ms: DelayReport, [lost, packets]: [u64; 2], bits: u64) -> Self {
        Self { delay_ms, loss: share(lost, packets), kbit_per_second: bits as f64 / 1000.0 }
    }
}

/// Every link has the server at one end, so a client's name is enough to find its two.
struct Legs<'a> {
    from: BTreeMap<&'a str, Leg>,
    to: BTreeMap<&'a str, Leg>,
}

impl<'a> Legs<'a> {
    fn new(links: impl Iterator<Item = (&'a str, &'a str, Leg)>) -> Self {
        let (from, to) = links.map(|(from, to, leg)| ((from, leg), (to, leg))).unzip();
        Self { from, to }
    }

    fn of(&self, client: &str) -> [Leg; 2] {
        [&self.from, &self.to].map(|legs| legs.get(client).copied().unwrap_or_default())
    }
}

impl<'a> Client<'a> {
    pub(crate) fn all_of_run(run: &'a RunReport) -> Vec<Self> {
        let leg =
            |it: &LinkReport| Leg::new(it.delay_ms, [it.lost, it.packets], it.bits_per_second);
        let legs = Legs::new(run.links.iter().map(|it| (&*it.from, &*it.to, leg(it))));
        let client = |peer: &'a PeerReport| {
            let PeerReport { ref name, confirmed_frame: frames, ticks, stalled_ticks, .. } = *peer;
            let ([up, down], story) = (legs.of(name), story(peer).unwrap_or_default());
            Some(Self { name, frames, ticks, stalled_ticks, own: peer.client?, up, down, story })
        };
        run.peers.iter().filter_map(client).collect()
    }

    pub(crate) fn all_of_summary(summary: &'a ScenarioSummary) -> Vec<Self> {
        let leg =
            |it: &LinkTotals| Leg::new(it.delay_ms, [it.lost, it.packets], it.bits_per_second);
        let legs = Legs::new(summary.links.iter().map(|it| (&*it.from, &*it.to, leg(it))));
        let client = |peer: &'a PeerTotals| {
            let PeerTotals { ref name, confirmed_frame: frames, ticks, stalled_ticks, .. } = *peer;
            let ([up, down], story) = (legs.of(name), String::new());
            Some(Self { name, frames, ticks, stalled_ticks, own: peer.client?, up, down, story })
        };
        summary.peers.iter().filter_map(client).collect()
    }

    fn share(&self, ticks: u64) -> Option<f64> {
        share(ticks, self.ticks)
    }
}

/// A heading, a figure that is worse the higher it is, and how to show that.
type Column = (&'static str, fn(&Client) -> Option<f64>, fn(f64) -> String);

const PLAY: &[Column] = &[
    ("frames", |it| Some(-(it.frames as f64)), |negated| whole(-negated)),
    ("corrected", |it| it.share(it.own.corrected_ticks), percent),
    ("mean size", |it| it.own.mean_correction, distance),
    ("furthest", |it| it.own.max_correction, distance),
    ("underrun", |it| it.share(it.own.underrun_ticks), percent),
    ("stalled", |it| it.share(it.stalled_ticks), percent),
    ("stale ms", |it| it.own.max_staleness_ms, whole),
    ("input ms", |it| it.own.input_latency_ms.mean, whole),
    ("late inputs", |it| Some(it.own.late_inputs as f64), whole),
    ("snapshot bytes", |it| it.own.snapshot_bytes.mean, whole),
];

const LINKS: &[Column] = &[
    ("up ms", |it| it.up.delay_ms.mean, whole),
    ("up max", |it| it.up.delay_ms.max, whole),
    ("up lost", |it| it.up.loss, percent),
    ("up kbit/s", |it| Some(it.up.kbit_per_second), |kbit| format!("{kbit:.1}")),
    ("down ms", |it| it.down.delay_ms.mean, whole),
    ("down max", |it| it.down.delay_ms.max, whole),
    ("down lost", |it| it.down.loss, percent),
    ("down kbit/s", |it| Some(it.down.kbit_per_second), |kbit| format!("{kbit:.1}")),
];

pub(crate) struct Table {
    /// Those of the figures.
    pub(crate) headings: Vec<&'static str>,
    pub(crate) rows: Vec<Row>,
    /// Says which clients are left out, if any are.
    pub(crate) caption: Option<String>,
}

pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) figures: Vec<String>,
    /// Its drops and joins, and how it ended.
    pub(crate) story: String,
}

/// What each client's player felt.
pub(crate) fn play(clients: &[Client]) -> Table {
    table(clients, PLAY)
}

/// Each client's link: up to the server, and down from it.
pub(crate) fn links(clients: &[Client]) -> Table {
    let mut table = table(clients, LINKS);
    table.rows.iter_mut().for_each(|row| row.story.clear());
    table
}

fn table(clients: &[Client], columns: &[Column]) -> Table {
    let row = |client: &Client| Row {
        name: shortened(client.name, MAX_NAME_WIDTH),
        figures: columns.iter().map(|(_, figure, show)| or_dash(figure(client), show)).collect(),
        story: client.story.clone(),
    };
    let headings = columns.iter().map(|(heading, ..)| *heading).collect();
    if clients.len() <= MAX_ROWS {
        return Table { headings, rows: clients.iter().map(row).collect(), caption: None };
    }
    let rankings: Vec<_> =
        columns.iter().map(|(_, figure, _)| worst_first(clients, *figure)).collect();
    let at_rank = |name: &str, figure: fn(&Ranking) -> Option<f64>| Row {
        name: name.to_owned(),
        figures: columns
            .iter()
            .zip(&rankings)
            .map(|((.., show), it)| or_dash(figure(it), show))
            .collect(),
        story: String::new(),
    };
    let shown = worst_by_turns(&rankings);
    let caption = format!(
        "Of {} clients: each column's median and worst, and {} of the worst by name.",
        clients.len(),
        shown.len()
    );
    let rows = [at_rank("median", median), at_rank("worst", |it| Some(it.first()?.0))].into_iter();
    let rows = rows.chain(shown.into_iter().map(|position| row(&clients[position])));
    Table { headings, rows: rows.collect(), caption: Some(caption) }
}

/// The figure of each client that has one, and its position.
type Ranking = Vec<(f64, usize)>;

fn worst_first(clients: &[Client], figure: fn(&Client) -> Option<f64>) -> Ranking {
    let mut ranking: Ranking = clients
        .iter()
        .zip(0..)
        .filter_map(|(it, position)| Some((figure(it)?, position)))
        .collect();
    ranking.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranking
}

fn median(ranking: &Ranking) -> Option<f64> {
    Some(ranking.get(ranking.len() / 2)?.0)
}

/// The worst in each column, then the next worst in each, and so on, while worse than its median.
fn worst_by_turns(rankings: &[Ranking]) -> BTreeSet<usize> {
    let mut shown = BTreeSet::new();
    for rank in 0..MAX_ROWS {
        for ranking in rankings {
            let Some(&(figure, position)) = ranking.get(rank) else { continue };
            if Some(figure) > median(ranking) && shown.len() < MAX_ROWS {
                shown.insert(position);
            }
        }
    }
    shown
}
