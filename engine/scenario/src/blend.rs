//! Numbers between two others: for a ramp on its way, and for a range that is drawn from.

use std::time::Duration;

use lagstorm_link::{BurstLoss, Conditions, Reorder};

use crate::{Action, Event, LinkSettings};

/// Says, for one number after another, how far it is from its first end to its second: 0 to 1.
pub(crate) type Fractions<'a> = &'a mut dyn FnMut() -> f64;

pub(crate) trait Blend {
    /// Moves each number back towards its like in `from`. Anything else stays as it is.
    fn blend_from(&mut self, from: &Self, fractions: Fractions);
}

impl Blend for f64 {
    fn blend_from(&mut self, from: &Self, fractions: Fractions) {
        if self != from {
            *self = from + (*self - from) * fractions();
        }
    }
}

impl Blend for u64 {
    fn blend_from(&mut self, from: &Self, fractions: Fractions) {
        let mut number = *self as f64;
        number.blend_from(&(*from as f64), fractions);
        *self = number.round() as Self;
    }
}

impl Blend for Duration {
    fn blend_from(&mut self, from: &Self, fractions: Fractions) {
        let mut micros = self.as_micros() as u64;
        micros.blend_from(&(from.as_micros() as u64), fractions);
        *self = Self::from_micros(micros);
    }
}

impl Blend for u32 {
    fn blend_from(&mut self, from: &Self, fractions: Fractions) {
        let mut number = u64::from(*self);
        number.blend_from(&u64::from(*from), fractions);
        *self = number as Self;
    }
}

impl<T: Blend> Blend for Option<T> {
    fn blend_from(&mut self, from: &Self, fractions: Fractions) {
        if let (Some(own), Some(from)) = (self, from) {
            own.blend_from(from, fractions);
        }
    }
}

impl Blend for LinkSettings {
    fn blend_from(&mut self, from: &Self, fractions: Fractions) {
        macro_rules! blend {
            ($($key:ident $([$($part:ident),*])?),*) => {$(
                blend!(@ $key $($($part)*)?);
            )*};
            (@ $key:ident) => { self.$key.blend_from(&from.$key, fractions) };
            (@ $key:ident $($part:ident)+) => {
                if let (Some(own), Some(from)) = (&mut self.$key, &from.$key) {
                    $(own.$part.blend_from(&from.$part, fractions);)+
                }
            };
        }
        blend!(delay, jitter[amount], loss, burst_loss[rate, length], reorder[rate, by]);
        blend!(duplicate, corrupt, bits_per_second, queue, mtu);
    }
}

impl LinkSettings {
    /// The numbers that a ramp to these settings starts from, on a link with `conditions`.
    pub(crate) fn start_of_ramp(&self, conditions: &Conditions) -> Self {
        let Conditions { mut burst_loss, mut reorder, .. } = *conditions;
        // A fault that is off has no present length, so only its share moves.
        if let Some(to) = self.burst_loss.filter(|_| burst_loss.rate == 0.0) {
            burst_loss = BurstLoss::new(0.0, to.length);
        }
        if let Some(to) = self.reorder.filter(|_| reorder.rate == 0.0) {
            reorder = Reorder::new(0.0, to.by);
        }
        Self {
            delay: Some(conditions.delay),
            jitter: Some(conditions.jitter),
            loss: Some(conditions.loss),
            burst_loss: Some(burst_loss),
            reorder: Some(reorder),
            duplicate: Some(conditions.duplicate),
            corrupt: Some(conditions.corrupt),
            bits_per_second: Some(conditions.bits_per_second),
            queue: Some(conditions.queue),
            mtu: Some(conditions.mtu),
            ..Self::default()
        }
    }
}

/// All but `at`, `every` and `until`, which say when its repeats are.
impl Blend for Event {
    fn blend_from(&mut self, from: &Self, fractions: Fractions) {
        self.lasts.blend_from(&from.lasts, fractions);
        self.ramp.blend_from(&from.ramp, fractions);
        match (&mut self.action, &from.action) {
            (Action::Network(own), Action::Network(from)) => {
                own.settings.blend_from(&from.settings, fractions);
            }
            (Action::Line { settings: own, .. }, Action::Line { settings: from, .. }) => {
                for (own, from) in own.all_mut().into_iter().zip(from.all()) {
                    own.blend_from(from, fractions);
                }
            }
            (Action::Traffic { rates: own, .. }, Action::Traffic { rates: from, .. }) => {
                own.iter_mut().zip(from).for_each(|(own, from)| own.blend_from(from, fractions));
            }
            (Action::ReplayPackets { age: own, .. }, Action::ReplayPackets { age: from, .. }) => {
                own.blend_from(from, fractions);
            }
            _ => {}
        }
    }
}
