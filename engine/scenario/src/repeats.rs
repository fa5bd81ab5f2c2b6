//! From events that repeat or have ranges to those that one run has.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_link::Stream;

use crate::blend::{Blend, Fractions};
use crate::{Event, Scenario};

impl Event {
    /// Whether it happens once, at the same time and in the same way with every seed.
    pub fn is_plain(&self) -> bool {
        self.every.is_none() && self.upper.is_none()
    }

    /// The same event, with each range at its upper end.
    pub(crate) fn upper(&self) -> &Self {
        self.upper.as_deref().unwrap_or(self)
    }

    /// When each repeat begins, if `fractions` picks from the ranges.
    pub(crate) fn starts(&self, duration: Duration, fractions: Fractions) -> Vec<Duration> {
        let mut draw = |of: fn(&Self) -> Option<Duration>| {
            let mut time = of(self.upper());
            time.blend_from(&of(self), fractions);
            time
        };
        let (mut next, mut starts) = (draw(|it| Some(it.at)), Vec::new());
        let end = draw(|it| it.until).map_or(duration, |until| until.min(duration));
        while let Some(at) = next.filter(|&at| at < end) {
            starts.push(at);
            next = draw(|it| it.every).map(|every| at + every);
        }
        starts
    }

    /// The most times that it can happen.
    pub(crate) fn most_repeats(&self, duration: Duration) -> u128 {
        let end = self.upper().until.map_or(duration, |until| until.min(duration));
        self.every.map_or(1, |every| (end - self.at).as_micros().div_ceil(every.as_micros()))
    }

    fn repeats(&self, duration: Duration, fractions: Fractions) -> Vec<Self> {
        let once = Self { every: None, until: None, upper: None, ..self.upper().clone() };
        let starts = self.starts(duration, fractions);
        let repeat = |at| {
            let mut event = Self { at, ..once.clone() };
            event.blend_from(self, fractions);
            event.action.settings_mut().for_each(|settings| settings.start_trace_at(at));
            event
        };
        starts.into_iter().map(repeat).collect()
    }
}

impl Scenario {
    /// The scenario as one seed plays it: each repeat is an event of its own, and each range is a value.
    #[doc(hidden)]
    pub fn for_seed(&self, seed: u64) -> Cow<'_, Self> {
        if self.events.iter().all(Event::is_plain) {
            return Cow::Borrowed(self);
        }
        // A stream's name has no position in it, so that removing an event leaves the others as they were.
        let mut namesakes = BTreeMap::new();
        let repeats = |event: &Event| {
            let name = format!("event/{}/{}", event.action.key(), event.at.as_micros());
            let count = namesakes.entry(name.clone()).or_insert(0);
            *count += u64::from(!event.is_plain());
            let mut stream = Stream::new(seed, &format!("{name}/{count}"));
            // A thousand steps are enough, and give round numbers for a round range.
            event.repeats(self.duration, &mut || (stream.fraction() * 1001.0).floor() / 1000.0)
        };
        Cow::Owned(Self { events: self.events.iter().flat_map(repeats).collect(), ..self.clone() })
    }

    /// The scenario with each repeat an event of its own, and each range at its upper end or its lower.
    pub(crate) fn at_extreme(&self, is_upper: bool) -> Cow<'_, Self> {
        if self.events.iter().all(Event::is_plain) {
            return Cow::Borrowed(self);
        }
        let repeats = |it: &Event| it.repeats(self.duration, &mut || f64::from(u8::from(is_upper)));
        Cow::Owned(Self { events: self.events.iter().flat_map(repeats).collect(), ..self.clone() })
    }
}
