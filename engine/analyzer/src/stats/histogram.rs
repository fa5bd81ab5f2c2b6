//! Percentiles of times, in about a kilobyte.
//!
//! Buckets widen with their distance from the median of the first few values, not from zero. So a
//! steady 300 ms is as sharp as a steady 3 ms, and no error is over a 16th of that distance or 64 µs.

use super::{Mean, median, quantile};

const EXACT_VALUES: usize = 32;
const UNIT_SHIFT: u32 = 6;
const OCTAVE_SHIFT: u32 = 4;
const OCTAVE: u64 = 1 << OCTAVE_SHIFT;
/// In units: 18 minutes.
const MAX_DISTANCE: u64 = 1 << 24;

#[derive(Clone, Debug, Default)]
pub(crate) struct Histogram {
    mean: Mean,
    min: i64,
    max: i64,
    /// Every value, until there are enough to choose a centre by.
    first: Vec<i64>,
    centre: i64,
    /// Those below the centre, and the rest.
    sides: [Vec<u32>; 2],
}

#[inline]
fn bucket(distance: u64) -> usize {
    let units = (distance >> UNIT_SHIFT).min(MAX_DISTANCE);
    let octave = (units | OCTAVE).ilog2() - OCTAVE_SHIFT;
    (u64::from(octave) * OCTAVE + (units >> octave)) as usize
}

fn nearest_distance(bucket: usize) -> f64 {
    let octave = (bucket as u64 / OCTAVE).saturating_sub(1);
    ((bucket as u64 - octave * OCTAVE) << octave << UNIT_SHIFT) as f64
}

impl Histogram {
    #[inline]
    pub(crate) fn add(&mut self, micros: i64) {
        if self.count() < EXACT_VALUES as u64 {
            return self.add_early(micros);
        }
        (self.min, self.max) = (self.min.min(micros), self.max.max(micros));
        self.mean.add(micros as f64);
        self.place(micros);
    }

    #[cold]
    #[inline(never)]
    fn add_early(&mut self, micros: i64) {
        let (min, max) =
            if self.first.is_empty() { (micros, micros) } else { (self.min, self.max) };
        (self.min, self.max) = (min.min(micros), max.max(micros));
        self.mean.add(micros as f64);
        self.first.push(micros);
        if self.first.len() == EXACT_VALUES {
            self.centre = median(self.first.iter().map(|&it| it as f64)).unwrap_or(0.0) as i64;
            std::mem::take(&mut self.first).into_iter().for_each(|micros| self.place(micros));
        }
    }

    #[inline]
    fn place(&mut self, micros: i64) {
        let side = &mut self.sides[usize::from(micros >= self.centre)];
        let index = bucket(micros.abs_diff(self.centre));
        if index >= side.len() {
            side.resize(index + 1, 0);
        }
        side[index] = side[index].saturating_add(1);
    }

    pub(crate) fn count(&self) -> u64 {
        self.mean.count()
    }

    pub(crate) fn mean(&self) -> f64 {
        self.mean.get().unwrap_or(0.0)
    }

    /// 0 and 1 give the least and the greatest exactly. An empty one gives 0.
    pub(crate) fn quantile(&self, share: f64) -> f64 {
        if self.count() < EXACT_VALUES as u64 {
            return quantile(&mut Vec::from_iter(self.first.iter().map(|&it| it as f64)), share)
                .unwrap_or(0.0);
        } else if share <= 0.0 {
            return self.min as f64;
        }
        let below = self.sides[0]
            .iter()
            .enumerate()
            .rev()
            .map(|(index, &count)| (count, -1.0, [index + 1, index]));
        let above = self.sides[1]
            .iter()
            .enumerate()
            .map(|(index, &count)| (count, 1.0, [index, index + 1]));
        let mut rank = share * self.count() as f64;
        for (count, sign, edges) in below.chain(above) {
            if rank < f64::from(count) {
                let [from, to] = edges.map(|edge| sign * nearest_distance(edge));
                let value = self.centre as f64 + from + (to - from) * rank / f64::from(count);
                return value.clamp(self.min as f64, self.max as f64);
            }
            rank -= f64::from(count);
        }
        self.max as f64
    }
}
