//! What the bytes at each offset do, over payloads of one type and length.

/// Games' positions, speeds and angles are within this, if they are not 0.
const PLAUSIBLE: std::ops::Range<f32> = 1e-7..1e6;
/// Fewer payloads than this could pass for floats by chance.
pub(super) const LEAST_PAYLOADS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Float {
    pub(super) at: usize,
    is_big_endian: bool,
    pub(super) least: f64,
    most: f64,
}

impl Float {
    pub(super) fn read(&self, payload: &[u8]) -> f32 {
        let bytes = [0, 1, 2, 3].map(|index| payload[self.at + index]);
        if self.is_big_endian { f32::from_be_bytes(bytes) } else { f32::from_le_bytes(bytes) }
    }

    pub(super) fn step(&self) -> f64 {
        (self.most - self.least) / f64::from(u16::MAX)
    }
}

/// How often the byte at each offset differs from the payload before.
pub(super) fn changes(payloads: &[&[u8]]) -> Vec<u16> {
    let mut changes = vec![0; payloads[0].len()];
    for pair in payloads.windows(2) {
        changes
            .iter_mut()
            .zip(pair[0].iter().zip(pair[1]))
            .for_each(|(count, (a, b))| *count += u16::from(a != b));
    }
    changes
}

/// The places that hold 32-bit floats which move, in the byte order that finds more.
pub(super) fn floats(payloads: &[&[u8]], changes: &[u16]) -> Vec<Float> {
    let in_order = |is_big_endian: bool| {
        let (mut floats, mut at) = (Vec::new(), 0);
        while let Some(&[a, b, c, d]) = changes.get(at..at + 4) {
            // The lower a byte is in a number that moves, the more often it changes.
            let [low, middle, high, top] = if is_big_endian { [d, c, b, a] } else { [a, b, c, d] };
            let moves = middle > 0 && 2 * low >= middle && middle >= high && high >= top;
            let float = moves
                .then(|| float_at(payloads, Float { at, is_big_endian, least: 0.0, most: 0.0 }))
                .flatten();
            at += if float.is_some() { 4 } else { 1 };
            floats.extend(float);
        }
        floats
    };
    let [little, big] = [false, true].map(in_order);
    let mut floats = if big.len() > little.len() { big } else { little };
    // A game could not know each entity's own range beforehand, so all share the widest.
    let reach =
        floats.iter().fold(0.0, |reach: f64, float| reach.max(float.most).max(-float.least));
    floats.iter_mut().for_each(|float| (float.least, float.most) = (-reach, reach));
    floats
}

fn float_at(payloads: &[&[u8]], float: Float) -> Option<Float> {
    let (mut least, mut most) = (f32::INFINITY, f32::NEG_INFINITY);
    for value in payloads.iter().map(|payload| float.read(payload)) {
        if value != 0.0 && !PLAUSIBLE.contains(&value.abs()) {
            return None;
        }
        (least, most) = (least.min(value), most.max(value));
    }
    // Noise that happens to end in a plausible byte moves by a third of its range at each step.
    let moved: f32 =
        payloads.windows(2).map(|pair| (float.read(pair[1]) - float.read(pair[0])).abs()).sum();
    (moved < 0.2 * (most - least) * payloads.len() as f32).then_some(Float {
        least: least.into(),
        most: most.into(),
        ..float
    })
}
