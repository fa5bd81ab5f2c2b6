//! The peers of the fitted scenario, and the settings that they showed.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::ops::Range;

use lagstorm_scenario::draft::Draft;
use lagstorm_scenario::{InputStyle, SERVER};

use super::{Entries, time};
use crate::track::Profile;
use crate::{Flow, Report, RoundTrips, Stream, Unknown};

/// A sender at another rate than these is not taken to tick at it.
const TICK_RATES: std::ops::RangeInclusive<f64> = 10.0..=240.0;
/// A scenario's `max_prediction`, unless it says otherwise.
const USUAL_WINDOW: u64 = 8;
/// A peer that was first heard later than this started late.
const LATE_START_SECONDS: f64 = 2.0;

/// One direction between two peers, by their positions.
#[derive(Clone, Copy)]
pub(super) struct Seen<'a> {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) stream: &'a Stream,
    pub(super) profile: &'a Profile,
    /// Its flow's.
    pub(super) rtt: Option<&'a RoundTrips>,
}

impl Seen<'_> {
    /// Whether it was captured before it had crossed the network.
    pub(super) fn is_at_sender(&self) -> bool {
        self.stream.unknown.contains(&Unknown::LossBeyondCapture)
    }
}

pub(super) struct Cast<'a> {
    pub(super) names: Vec<String>,
    addresses: Vec<SocketAddr>,
    /// With the busiest first.
    pub(super) seen: Vec<Seen<'a>>,
    /// When each was first heard, in seconds as is the next.
    starts: Vec<f64>,
    pub(super) during: Range<f64>,
    is_served: bool,
}

/// A Lagstorm peer is known by its slot, whatever its address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    Slot(usize),
    Address(SocketAddr),
}

impl<'a> Cast<'a> {
    pub(super) fn of(report: &'a Report, notes: &mut Vec<String>) -> Option<Self> {
        let profiled = |streams: &'a [Stream]| {
            Vec::from_iter(streams.iter().filter_map(|it| Some((it, it.profile.as_deref()?))))
        };
        let mut all = Some(profiled(&report.streams))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| profiled(&report.undecoded));
        all.sort_by_key(|(stream, _)| std::cmp::Reverse(stream.packets));
        let (&(busiest, first), count) = (all.first()?, all.len());
        let slot =
            |profile: &Profile| profile.settings.get("peer").and_then(|slot| slot.parse().ok());
        let slots: BTreeMap<SocketAddr, usize> =
            all.iter().filter_map(|(stream, it)| Some((stream.src, slot(it)?))).collect();
        let mut members = BTreeSet::from([busiest.src, busiest.dst]);
        let joins = |members: &BTreeSet<_>, it: &Stream| {
            members.contains(&it.src) != members.contains(&it.dst)
        };
        let is_of_a_match = |it: &Stream| {
            [it.src, it.dst, busiest.src, busiest.dst].iter().all(|end| slots.contains_key(end))
        };
        while let Some((stream, _)) =
            all.iter().find(|(it, _)| is_of_a_match(it) && joins(&members, it))
        {
            members.extend([stream.src, stream.dst]);
        }
        all.retain(|(it, _)| members.contains(&it.src) && members.contains(&it.dst));
        let is_short = |it: &&Stream| {
            it.profile.is_none() && members.contains(&it.src) && members.contains(&it.dst)
        };
        let short = report.streams.iter().chain(&report.undecoded).filter(is_short);
        notes.extend(short.filter(|it| it.spike_count > 0 || it.lost > Some(0)).take(8).map(|it| {
            let [src, dst] = [it.src, it.dst].map(|end| report.name_of(end));
            format!("the stream from {src} to {dst} is too short to fit, so its loss and spikes are left out")
        }));
        if all.len() < count {
            let [a, b] = [busiest.src, busiest.dst].map(|end| report.name_of(end));
            notes.push(format!(
                "the capture has other streams too; this is the match of {a} and {b}"
            ));
        }
        notes.extend(busiest.unknown.contains(&Unknown::Payload).then(|| {
            "the game, its settings and its inputs are encrypted; a key log (--key-log) would show them".to_owned()
        }));
        let identity = |address| {
            slots.get(&address).map_or(Identity::Address(address), |&slot| Identity::Slot(slot))
        };
        let peers = Vec::from_iter(BTreeSet::from_iter(members.iter().copied().map(identity)));
        let is_served = first.settings.get("mode").is_some_and(|mode| mode == "authority")
            && peers[0] == Identity::Slot(0);
        let position = |address| peers.partition_point(|&peer| peer < identity(address));
        let mut seen = Vec::from_iter(all.iter().map(|&(stream, profile)| Seen {
            from: position(stream.src),
            to: position(stream.dst),
            stream,
            profile,
            rtt: round_trips_of(report, stream),
        }));
        // A peer with a new address has a stream for each, of which only the busiest is fitted.
        let mut starts = vec![f64::INFINITY; peers.len()];
        seen.iter().for_each(|it| starts[it.from] = starts[it.from].min(it.stream.start_s));
        let end =
            seen.iter().map(|it| it.stream.start_s + it.stream.duration_s).reduce(f64::max)?;
        let (mut taken, streams) = (BTreeSet::new(), seen.len());
        seen.retain(|it| {
            it.from != it.to
                && (!is_served || it.from.min(it.to) == 0)
                && taken.insert((it.from, it.to))
        });
        notes.extend((seen.len() < streams).then(|| {
            "of several streams from one peer to another, only the busiest is fitted".to_owned()
        }));
        let address = |&peer: &Identity| members.iter().copied().find(|&it| identity(it) == peer);
        let addresses = Vec::from_iter(peers.iter().filter_map(address));
        let names = names(report, &addresses, is_served);
        let during = starts.iter().copied().fold(end, f64::min)..end;
        (!seen.is_empty()).then_some(Self { names, addresses, seen, starts, during, is_served })
    }

    /// Every key but the network's. A capture's game may be unknown here, or its settings beyond the limits.
    pub(super) fn keys(&self, as_declared: bool) -> Entries {
        let Seen { profile, .. } = self.seen[0];
        let declared = |name: &str| profile.settings.get(name).filter(|_| as_declared);
        let options = declared("setup.options")
            .and_then(|json| serde_json::from_str::<BTreeMap<String, String>>(json).ok());
        let options = options.map(|all| {
            Draft::Map(all.into_iter().map(|(key, value)| (key, Draft::Text(value))).collect())
        });
        let measured = Some((1e6 / profile.spacing).round())
            .filter(|rate| TICK_RATES.contains(rate) && !self.is_served);
        let tick_rate = profile
            .settings
            .get("tick_rate")
            .and_then(|rate| rate.parse().ok())
            .filter(|rate| (1..=1000).contains(rate));
        let whose = Vec::from_iter(
            self.names
                .iter()
                .zip(&self.addresses)
                .map(|(name, address)| format!("{name} at {address}")),
        );
        let keys = [
            (
                "description",
                Some(Draft::Text(format!("Fitted to a capture of {}.", whose.join(", ")))),
            ),
            ("mode", self.is_served.then(|| Draft::Text("authority".to_owned()))),
            ("game", declared("game").cloned().map(Draft::Text)),
            ("game_options", options),
            ("tick_rate", tick_rate.or(measured.map(|rate| rate as u64)).map(Draft::Count)),
            (
                "peers",
                Some(Draft::List(
                    (usize::from(self.is_served)..self.names.len())
                        .map(|peer| self.peer(peer, as_declared))
                        .collect(),
                )),
            ),
        ];
        keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// It fills on a peer's worst link. One that never filled is only known to be wider than was used.
    fn window(&self, peer: usize) -> Option<u64> {
        let used = |Seen { profile, .. }: &Seen| {
            let frames: u64 = profile.settings.get("prediction")?.parse().ok()?;
            Some((frames, profile.settings.contains_key("window")))
        };
        match self.seen.iter().filter(|it| it.from == peer).filter_map(used).max()? {
            (frames, true) => Some(frames),
            (frames, false) => (frames > USUAL_WINDOW).then_some(frames.saturating_add(1)),
        }
    }

    fn peer(&self, peer: usize, as_declared: bool) -> Draft {
        let own = self.seen.iter().find(|it| it.from == peer).map(|it| it.profile);
        let served =
            self.seen.iter().find(|it| it.to == peer && self.is_served).map(|it| it.profile);
        let setting = |profile: Option<&Profile>, name: &'static str| {
            Some((name, Draft::Text(profile?.settings.get(name).filter(|_| as_declared)?.clone())))
        };
        let role = own.and_then(role_of).filter(|_| as_declared && !self.is_served);
        let is_player = role.is_none_or(|role| role.starts_with(|c: char| c.is_ascii_digit()));
        let window = self.window(peer).filter(|_| is_player && as_declared && !self.is_served);
        let own_settings = [
            setting(own.filter(|_| is_player), "input_delay"),
            window.map(|frames| ("max_prediction", Draft::Count(frames))),
        ];
        let session = own_settings
            .into_iter()
            .chain(["snapshot_rate", "interpolation_delay"].map(|name| setting(served, name)));
        let start = own.map(|_| self.starts[peer] - self.during.start);
        let keys = [
            ("name", Some(Draft::Peer(self.names[peer].clone()))),
            ("role", role.filter(|_| !is_player).map(|role| Draft::Text(role.to_owned()))),
            (
                "players",
                role.and_then(|role| role.split(' ').next()?.parse().ok()).map(Draft::Count),
            ),
            ("open", role.filter(|role| role.ends_with("open")).map(|_| Draft::Flag(true))),
            (
                "inputs",
                own.and_then(|it| it.input_changes)
                    .filter(|_| is_player)
                    .map(|changes| Draft::named(style_of(changes))),
            ),
            (
                "start",
                start
                    .filter(|&start| as_declared && start > LATE_START_SECONDS)
                    .map(|start| time(start * 1e6)),
            ),
            ("session", Some(Draft::map(session.flatten()))),
        ];
        Draft::map(keys.into_iter().filter_map(|(key, value)| Some((key, value?))))
    }
}

fn round_trips_of<'a>(report: &'a Report, stream: &Stream) -> Option<&'a RoundTrips> {
    let has_it =
        |flow: &&Flow| [(flow.a, flow.b), (flow.b, flow.a)].contains(&(stream.src, stream.dst));
    report.flows.iter().find(has_it)?.rtt.as_ref()
}

/// The capture's own, if it gives each peer a plain one.
fn names(report: &Report, addresses: &[SocketAddr], is_served: bool) -> Vec<String> {
    let name = |index: usize, own: Option<&String>| match own {
        _ if is_served && index == 0 => SERVER.to_owned(),
        Some(name) => name.clone(),
        None => format!("p{}", index + usize::from(!is_served)),
    };
    let is_plain = |name: &&String| {
        name.len() <= 32
            && name.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'_')
    };
    let own = Vec::from_iter(
        addresses
            .iter()
            .enumerate()
            .map(|(index, it)| name(index, report.names.get(&it.ip()).filter(is_plain))),
    );
    let are_distinct =
        BTreeSet::from_iter(own.iter().map(|name| name.replace('_', ""))).len() == own.len();
    if are_distinct { own } else { (0..own.len()).map(|index| name(index, None)).collect() }
}

/// Its entry in the roster, whose spectators come last among the slots.
fn role_of(profile: &Profile) -> Option<&str> {
    let roster = profile.settings.get("roster")?.strip_prefix('[')?.strip_suffix(']')?;
    let members = roster.split(", ").filter(|&entry| entry != "spectator");
    members
        .chain(std::iter::repeat("spectator"))
        .take(1024)
        .nth(profile.settings.get("peer")?.parse().ok()?)
}

/// The style that is most like input that changes on these shares of ticks, and of changes at once again.
fn style_of([changes, at_once]: [f64; 2]) -> InputStyle {
    match changes {
        ..0.005 => InputStyle::Idle,
        0.4.. => InputStyle::Mash,
        0.09..0.16 if (0.065..0.22).contains(&at_once) => InputStyle::Hold,
        _ => InputStyle::Combos,
    }
}
