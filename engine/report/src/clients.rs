//! A server's clients as tables, which the terminal and the page each draw in their own way.

use std::collections::{BTreeMap, BTreeSet};

use lagstorm_chaos::playback::{LinkTotals, PeerTotals, ScenarioSummary};
use lagstorm_chaos::{ClientReport, LinkReport, PeerReport, RunReport};

use crate::results::story;
use crate::style::{distance, percent, shortened, whole};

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
    mean_delay_ms: f64,
    max_delay_ms: f64,
    loss: f64,
    kbit_per_second: f64,
}

impl Leg {
    fn new([mean_delay_ms, max_delay_ms]: [f64; 2], [lost, packets]: [u64; 2], bits: u64) -> Self {
        let (loss, kbit_per_second) = (lost as f64 / packets.max(1) as f64, bits as f64 / 1000.0);
        Self { mean_delay_ms, max_delay_ms, loss, kbit_per_second }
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
        let leg = |it: &LinkReport| {
            Leg::new([it.delay_ms.mean, it.delay_ms.max], [it.lost, it.packets], it.bits_per_second)
        };
        let legs = Legs::new(run.links.iter().map(|it| (&*it.from, &*it.to, leg(it))));
        let client = |peer: &'a PeerReport| {
            let PeerReport { ref name, confirmed_frame: frames, ticks, stalled_ticks, .. } = *peer;
            let ([up, down], story) = (legs.of(name), story(peer).unwrap_or_default());
            Some(Self { name, frames, ticks, stalled_ticks, own: peer.client?, up, down, story })
        };
        run.peers.iter().filter_map(client).collect()
    }

    pub(crate) fn all_of_summary(summary: &'a ScenarioSummary) -> Vec<Self> {
        let leg = |it: &LinkTotals| {
            Leg::new([it.delay_ms.mean, it.delay_ms.max], [it.lost, it.packets], it.bits_per_second)
        };
        let legs = Legs::new(summary.links.iter().map(|it| (&*it.from, &*it.to, leg(it))));
        let client = |peer: &'a PeerTotals| {
            let PeerTotals { ref name, confirmed_frame: frames, ticks, stalled_ticks, .. } = *peer;
            let ([up, down], story) = (legs.of(name), String::new());
            Some(Self { name, frames, ticks, stalled_ticks, own: peer.client?, up, down, story })
        };
        summary.peers.iter().filter_map(client).collect()
    }

    fn share(&self, ticks: u64) -> f64 {
        ticks as f64 / self.ticks.max(1) as f64
    }
}

/// A heading, a figure that is worse the higher it is, and how to show that.
type Column = (&'static str, fn(&Client) -> f64, fn(f64) -> String);

const PLAY: &[Column] = &[
    ("frames", |it| -(it.frames as f64), |negated| whole(-negated)),
    ("corrected", |it| it.share(it.own.corrected_ticks), percent),
    ("mean size", |it| it.own.mean_correction, distance),
    ("furthest", |it| it.own.max_correction, distance),
    ("underrun", |it| it.share(it.own.underrun_ticks), percent),
    ("stalled", |it| it.share(it.stalled_ticks), percent),
    ("stale ms", |it| it.own.max_staleness_ms, whole),
    ("input ms", |it| it.own.input_latency_ms.mean, whole),
    ("late inputs", |it| it.own.late_inputs as f64, whole),
    ("snapshot bytes", |it| it.own.snapshot_bytes.mean, whole),
];

const LINKS: &[Column] = &[
    ("up ms", |it| it.up.mean_delay_ms, whole),
    ("up max", |it| it.up.max_delay_ms, whole),
    ("up lost", |it| it.up.loss, percent),
    ("up kbit/s", |it| it.up.kbit_per_second, |kbit| format!("{kbit:.1}")),
    ("down ms", |it| it.down.mean_delay_ms, whole),
    ("down max", |it| it.down.max_delay_ms, whole),
    ("down lost", |it| it.down.loss, percent),
    ("down kbit/s", |it| it.down.kbit_per_second, |kbit| format!("{kbit:.1}")),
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
        figures: columns.iter().map(|(_, figure, show)| show(figure(client))).collect(),
        story: client.story.clone(),
    };
    let headings = columns.iter().map(|(heading, ..)| *heading).collect();
    if clients.len() <= MAX_ROWS {
        return Table { headings, rows: clients.iter().map(row).collect(), caption: None };
    }
    let rankings: Vec<_> =
        columns.iter().map(|(_, figure, _)| worst_first(clients, *figure)).collect();
    let at_rank = |name: &str, rank: usize| Row {
        name: name.to_owned(),
        figures: columns.iter().zip(&rankings).map(|((.., show), it)| show(it[rank].0)).collect(),
        story: String::new(),
    };
    let (median, shown) = (clients.len() / 2, worst_by_turns(&rankings));
    let caption = format!(
        "Of {} clients: each column's median and worst, and {} of the worst by name.",
        clients.len(),
        shown.len()
    );
    let rows = [at_rank("median", median), at_rank("worst", 0)].into_iter();
    let rows = rows.chain(shown.into_iter().map(|position| row(&clients[position])));
    Table { headings, rows: rows.collect(), caption: Some(caption) }
}

/// Each client's figure, and its position.
type Ranking = Vec<(f64, usize)>;

fn worst_first(clients: &[Client], figure: fn(&Client) -> f64) -> Ranking {
    let mut ranking: Ranking = clients.iter().map(figure).zip(0..).collect();
    ranking.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranking
}

/// The worst in each column, then the next worst in each, and so on, while worse than its median.
fn worst_by_turns(rankings: &[Ranking]) -> BTreeSet<usize> {
    let mut shown = BTreeSet::new();
    for rank in 0..MAX_ROWS {
        for ranking in rankings {
            let ((figure, position), (median, _)) = (ranking[rank], ranking[ranking.len() / 2]);
            if figure > median && shown.len() < MAX_ROWS {
                shown.insert(position);
            }
        }
    }
    shown
}
