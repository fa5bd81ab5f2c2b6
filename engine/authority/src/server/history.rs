//! The last few captures: what baselines are taken from, and which moment among them an aimed input is judged at.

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

/// A capture is kept this long for an acknowledgement. With a longer round trip there are no deltas.
pub(super) const MAX_ACK_WAIT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct History {
    captures: VecDeque<Capture>,
}

/// What the server's record of one client's scene is made from.
pub(super) struct Past<'a> {
    history: &'a History,
    captures: [&'a Capture; 2],
    pub(super) view: View,
    limit: u64,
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

    pub(super) fn at(&self, tick: u64) -> Option<&Capture> {
        self.captures.get(self.captures.binary_search_by_key(&tick, |it| it.tick).ok()?)
    }

    /// The scene that was `claimed`, if a client could have drawn it and it is no older than
    /// `oldest`. Otherwise the nearest that is allowed, or with no claim the newest. No entity is
    /// from before `limit`. Both are in parts of a tick.
    pub(super) fn recall<'a>(
        &'a self,
        claimed: Option<View>,
        [oldest, limit]: [u64; 2],
        tick_rate: u32,
        replica: &'a Replica,
    ) -> Option<Past<'a>> {
        let present = self.newest()?.tick * PARTS;
        let is_plausible = |&View { from, to, at }: &View| {
            let reach = if from < to { parts(MAX_EXTRAPOLATION, tick_rate) } else { 0 };
            (oldest..=present.min(to * PARTS + reach)).contains(&at)
                && to * PARTS >= oldest
                && (to - from) as f64 <= ticks(MAX_SPAN, tick_rate)
        };
        let as_claimed = |view: View| Some(([self.at(view.from)?, self.at(view.to)?], view));
        let nearest = || self.around(claimed.map_or(present, |view| view.at.max(oldest)));
        let (captures, view) =
            claimed.filter(is_plausible).and_then(as_claimed).or_else(nearest)?;
        Some(Past { history: self, captures, view, limit, replica })
    }

    fn around(&self, moment: u64) -> Option<([&Capture; 2], View)> {
        let next = self.captures.partition_point(|capture| capture.tick * PARTS < moment);
        let next = next.min(self.captures.len().checked_sub(1)?);
        let captures = [next.saturating_sub(1), next].map(|index| &self.captures[index]);
        Some((captures, View::new(captures.map(|it| it.tick), moment, 0)))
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
        let (captures, view) = match self.replica.lag_of(id)? {
            0 => (self.captures, self.view),
            lag => self.history.around(at.saturating_sub(lag * PARTS).max(self.limit))?,
        };
        let [from, to] = captures.map(|capture| capture.get(id));
        let shown = if view.at < view.to * PARTS { from } else { to }?;
        layout.blend([from.unwrap_or(shown), to.unwrap_or(shown)], view.fraction(), numbers);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fields::Schema;

    #[test]
    fn extrapolating_is_no_way_past_the_oldest_moment_nor_into_the_future() {
        let (mut history, replica) = (History::default(), Replica::default());
        let schema = Schema::<()>::new().expect("it has no field");
        (1..=20).for_each(|n| history.push(0, schema.layout(), |capture| capture.tick = 3 * n));
        let judged = |from, to, at: u64| {
            let claimed = Some(View { from, to, at: at * PARTS });
            let past =
                history.recall(claimed, [45 * PARTS, 0], 60, &replica).expect("there are captures");
            (past.view.from, past.view.to, past.view.at / PARTS)
        };
        assert_eq!(judged(45, 48, 53), (45, 48, 53));
        assert_eq!(judged(33, 36, 50), (48, 51, 50));
        assert_eq!(judged(48, 48, 53), (51, 54, 53));
        assert_eq!(judged(3, 60, 50), (48, 51, 50));
        assert_eq!(judged(57, 60, 70), (57, 60, 60));
    }
}
