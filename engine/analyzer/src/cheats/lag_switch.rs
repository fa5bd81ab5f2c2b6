//! Tells a lag switch from a bad connection.
//!
//! A switch stops only what its player sends, again and again, for about as long each time. A bad
//! connection also stops both ways, or the other way, and has many short breaks for each long one.

use super::{Cheat, Suspicion};
use crate::latency::{Incident, Shape};
use crate::stats::{MILLI, Mean};

/// Silences are sorted by which of these they reach.
const LENGTHS_MS: [i64; 4] = [100, 300, 900, 2700];
const LEAST_SILENCES: u32 = 3;

#[derive(Clone, Debug, Default)]
pub(crate) struct Silences {
    /// Those of this sender alone, and when the first of them was.
    own: [(Mean, Option<i64>); LENGTHS_MS.len()],
    /// Those of both directions, or of the other.
    shared: [u32; LENGTHS_MS.len()],
    /// When it last showed that it had heard something new.
    heard_at: Option<i64>,
}

fn class(micros: f64) -> Option<usize> {
    LENGTHS_MS.iter().rposition(|&length| micros >= (length * MILLI) as f64)
}

impl Silences {
    pub(crate) fn note_incident(&mut self, incident: &Incident) {
        match class(incident.silence)
            .filter(|_| matches!(incident.shape, Shape::Hold | Shape::Outage))
        {
            Some(class) if incident.is_one_way => {
                self.own[class].0.add(incident.silence);
                self.own[class].1.get_or_insert(incident.during.start);
            }
            Some(class) => self.shared[class] += 1,
            None => {}
        }
    }

    /// A long time without news, while its own packets keep coming, is a break the other way.
    #[inline]
    pub(crate) fn note_packet(&mut self, at: i64, has_news: bool, follows_silence: bool) {
        if has_news || follows_silence {
            let since = self.heard_at.replace(at).filter(|_| !follows_silence);
            let class = since
                .filter(|since| at - since >= LENGTHS_MS[1] * MILLI)
                .and_then(|since| class((at - since) as f64));
            class.into_iter().for_each(|class| self.shared[class] += 1);
        }
    }

    /// Short silences at a steady period are interference, whichever way they go.
    pub(crate) fn suspicion(&self, has_interference: bool) -> Option<Suspicion> {
        let from = |class: usize| {
            let mut long = Mean::default();
            self.own[class..].iter().for_each(|(lengths, _)| long.join(*lengths));
            let (count, shared) = (long.count() as u32, self.shared[class..].iter().sum::<u32>());
            let shorter = self.own[class - 1].0.count() as u32 + self.shared[class - 1];
            let margin = count
                .checked_sub(2 * shared + shorter)
                .filter(|&margin| margin >= LEAST_SILENCES)?;
            let evidence = format!(
                "its packets stopped {count} times, for {:.0} ms on average, while it went on hearing the other end; \
                 it had {shared} such breaks both ways or the other way, and {shorter} a little shorter",
                long.get()? / 1e3
            );
            let at = self.own[class..].iter().filter_map(|(_, first)| *first).min()?;
            Some(Suspicion {
                cheat: Cheat::LagSwitch,
                strength: f64::from(margin) / f64::from(LEAST_SILENCES),
                at,
                evidence,
            })
        };
        let classes = 1 + usize::from(has_interference)..LENGTHS_MS.len();
        classes.filter_map(from).max_by(|a, b| a.strength.total_cmp(&b.strength))
    }
}
