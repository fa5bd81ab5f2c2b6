//! Summaries that take bounded memory, however much is added to them.

mod histogram;
mod period;
mod series;

pub(crate) use histogram::Histogram;
pub(crate) use period::{Beat, Chain, longest_chain};
pub use series::Point;
pub(crate) use series::{Bin, Series};

pub(crate) const MILLI: i64 = 1000;
pub(crate) const SECOND: i64 = 1_000_000;
/// Packets this close together were sent on one tick.
pub(crate) const ONE_MOMENT: i64 = 2 * MILLI;

/// Reports have no more digits than mean anything.
pub(crate) fn rounded(number: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (number * scale).round() / scale + 0.0
}

pub(crate) fn millis(micros: f64) -> f64 {
    rounded(micros / 1e3, 3)
}

pub(crate) fn seconds(micros: i64) -> f64 {
    micros as f64 / 1e6
}

/// 0 if there is no whole.
pub(crate) fn share(part: u64, whole: u64) -> f64 {
    rounded(part as f64 / whole.max(1) as f64, 6)
}

/// By linear interpolation; `None` of no numbers. It sorts them.
pub(crate) fn quantile(numbers: &mut [f64], share: f64) -> Option<f64> {
    numbers.sort_unstable_by(f64::total_cmp);
    let place = numbers.len().checked_sub(1)? as f64 * share;
    let [below, above] = [place.floor(), place.ceil()].map(|index| numbers[index as usize]);
    Some(below + (above - below) * place.fract())
}

pub(crate) fn median(numbers: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(&mut Vec::from_iter(numbers), 0.5)
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    #[inline]
    pub(crate) fn add(&mut self, number: f64) {
        self.sum += number;
        self.count += 1;
    }

    pub(crate) fn join(&mut self, other: Self) {
        self.sum += other.sum;
        self.count += other.count;
    }

    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn get(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }

    pub(crate) fn of(numbers: impl IntoIterator<Item = f64>) -> Option<f64> {
        let mut mean = Self::default();
        numbers.into_iter().for_each(|number| mean.add(number));
        mean.get()
    }
}
