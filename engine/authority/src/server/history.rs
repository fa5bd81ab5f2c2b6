//! The last few captures, and which moment among them an aimed input is judged at.

use std::collections::VecDeque;
use std::time::Duration;

use super::replica::Replica;
use crate::MAX_EXTRAPOLATION;
use crate::capture::Capture;
use crate::fields::Layout;
use crate::scene::{PARTS, Source, View, parts};
use crate::settings::ticks;

/// A client may have drawn between snapshots this far apart, as when some were lost.
pub(super) const MAX_SPAN: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct History {
    captures: VecDeque<Capture>,
}

/// What the server's record of one client's scene is made from.
pub(super) struct Past<'a> {
    captures: [&'a Capture; 2],
    pub(super) view: View,
    replica: &'a Replica,
}

impl History {
    /// Has `fill` make the newest capture. Enough are kept to look back to the tick `oldest`.
    pub(super) fn push(&mut self, oldest: u64, layout: &Layout, fill: impl FnOnce(&mut Capture)) {
        let mut capture = Capture::default();
        while self.captures.get(1).is_some_and(|second| second.tick <= oldest) {
            capture = self.captures.pop_front().unwrap_or_default();
        }
        fill(&mut capture);
        self.captures.back().inspect(|before| capture.follow(before, layout));
        self.captures.push_back(capture);
    }

    pub(super) fn newest(&self) -> Option<&Capture> {
        self.captures.back()
    }

    fn at(&self, tick: u64) -> Option<&Capture> {
        self.captures.get(self.captures.binary_search_by_key(&tick, |it| it.tick).ok()?)
    }

    /// The scene that was `claimed`, if a client could have drawn it and it is no older than
    /// `oldest`, which is in parts of a tick. Otherwise, the nearest that is allowed.
    pub(super) fn recall<'a>(
        &'a self,
        claimed: View,
        oldest: u64,
        tick_rate: u32,
        replica: &'a Replica,
    ) -> Option<Past<'a>> {
        let View { from, to, at } = claimed;
        let latest = to * PARTS + parts(MAX_EXTRAPOLATION, tick_rate);
        let is_plausible =
            (oldest..=latest).contains(&at) && (to - from) as f64 <= ticks(MAX_SPAN, tick_rate);
        if let Some((from, to)) = self.at(from).zip(self.at(to)).filter(|_| is_plausible) {
            return Some(Past { captures: [from, to], view: claimed, replica });
        }
        let moment = at.max(oldest);
        let next = self.captures.partition_point(|capture| capture.tick * PARTS < moment);
        let next = next.min(self.captures.len().checked_sub(1)?);
        let captures = [next.saturating_sub(1), next].map(|index| &self.captures[index]);
        Some(Past { captures, view: View::new(captures.map(|it| it.tick), moment, 0), replica })
    }

    pub(super) fn bytes(&self) -> usize {
        self.captures.iter().map(Capture::bytes).sum()
    }
}

impl Source for Past<'_> {
    fn ids(&self) -> Box<dyn Iterator<Item = u32> + '_> {
        Box::new(self.replica.ids())
    }

    fn fill(&self, id: u32, at: u64, layout: &Layout, numbers: &mut [f64]) -> Option<()> {
        let [from, to] = self.captures.map(|capture| capture.get(id));
        let shown = if at < self.view.to * PARTS { from } else { to };
        let shown = shown.filter(|_| self.replica.has_been_sent(id))?;
        layout.blend([from.unwrap_or(shown), to.unwrap_or(shown)], self.view.fraction(), numbers);
        Some(())
    }
}
