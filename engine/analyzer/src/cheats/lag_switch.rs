//! Tells a lag switch from a bad connection.
//!
//! A switch stops only what its player sends, again and again, for about as long each time. A bad
//! connection also stops both ways, or the other way, and has many short breaks for each long one.

use super::{Cheat, Suspicion};
use crate::latency::{Incident, Shape};
use crate::stats::MILLI;

/// Silences are sorted by which of these they reach. Each is twice the one two before it.
const LENGTHS_MS: [u16; 10] = [150, 212, 300, 424, 600, 850, 1200, 1700, 2400, 3400];
/// The least that a switch is used for; and where there is periodic interference, which is short.
const SHORTEST: [usize; 2] = [2, 4];
/// The long silences must outnumber the others by this many.
const LEAST_MARGIN: f64 = 3.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Silences {
    /// Those of this sender alone, and those of both directions or of the other.
    own: [u32; LENGTHS_MS.len()],
    shared: [u32; LENGTHS_MS.len()],
    /// When the first long one of its own began.
    first_at: Option<i64>,
    /// When it last showed that it had heard something new.
    heard_at: Option<i64>,
}

fn class(micros: f64) -> Option<usize> {
    LENGTHS_MS.iter().rposition(|&length| micros >= f64::from(length) * MILLI as f64)
}

impl Silences {
    pub(crate) fn note_incident(&mut self, incident: &Incident) {
        let is_break = matches!(incident.shape, Shape::Hold | Shape::Outage);
        let Some(class) = class(incident.silence).filter(|_| is_break) else { return };
        let count =
            if incident.is_one_way { &mut self.own[class] } else { &mut self.shared[class] };
        *count = count.saturating_add(1);
        let is_long = incident.is_one_way && class >= SHORTEST[0];
        self.first_at = self.first_at.or(is_long.then_some(incident.during.start));
    }

    /// A long time without news, while its own packets keep coming, is a break the other way.
    #[inline]
    pub(crate) fn note_packet(&mut self, at: i64, has_news: bool, follows_silence: bool) {
        if !has_news && !follows_silence {
            return;
        }
        let since =
            self.heard_at.replace(at).filter(|since| !follows_silence && at - since > 150 * MILLI);
        if let Some(class) = since.and_then(|since| class((at - since) as f64)) {
            self.shared[class] = self.shared[class].saturating_add(1);
        }
    }

    pub(crate) fn suspicion(&self, has_interference: bool) -> Option<Suspicion> {
        let sum = |counts: &[u32]| counts.iter().map(|&count| f64::from(count)).sum::<f64>();
        let from = |class: usize| {
            let [long, shorter, shared] =
                [&self.own[class..], &self.own[class - 2..class], &self.shared[class - 1..]]
                    .map(sum);
            let strength = Some((long - shorter - shared / 2.0) / LEAST_MARGIN)
                .filter(|&it| it >= 1.0 && long > shared)?;
            let evidence = format!(
                "its packets stopped {long} times for {} ms or more while it went on hearing the other end, \
                 against {shorter} times for half as long, and {shared} such breaks both ways or the other way",
                LENGTHS_MS[class]
            );
            Some(Suspicion { cheat: Cheat::LagSwitch, strength, at: self.first_at?, evidence })
        };
        let classes = SHORTEST[usize::from(has_interference)]..LENGTHS_MS.len();
        classes.filter_map(from).max_by(|a, b| a.strength.total_cmp(&b.strength))
    }
}
