//! The encodings that savings are measured with. Each replaces what is in `out`.

use super::columns::Float;

/// The length, then for every 64 bytes a byte that says which eights of them changed, then for each of
/// those a byte that says which of its bytes did, and those bytes.
pub(super) fn delta(payload: &[u8], baseline: &[u8], out: &mut Vec<u8>) {
    out.clear();
    out.extend((payload.len() as u16).to_le_bytes());
    for (block, bytes) in payload.chunks(64).enumerate() {
        let groups = out.len();
        out.push(0);
        for (group, bytes) in bytes.chunks(8).enumerate() {
            let (before, mask) =
                (baseline.get(block * 64 + group * 8..).unwrap_or_default(), out.len());
            if before.starts_with(bytes) {
                continue;
            }
            out[groups] |= 1 << group;
            out.push(0);
            for (index, &byte) in
                bytes.iter().enumerate().filter(|&(index, byte)| before.get(index) != Some(byte))
            {
                out[mask] |= 1 << index;
                out.push(byte);
            }
        }
    }
}

/// Each of `floats`, which are in order, becomes 16 bits across its range. Gives the largest error.
pub(super) fn quantised(payload: &[u8], floats: &[Float], out: &mut Vec<u8>) -> f64 {
    out.clear();
    let (mut done, mut error) = (0, 0.0_f64);
    for float in floats {
        let (value, step) = (f64::from(float.read(payload)), float.step());
        let steps = ((value - float.least) / step).round() as u16;
        error = error.max((float.least + f64::from(steps) * step - value).abs());
        out.extend(&payload[done..float.at]);
        out.extend(steps.to_le_bytes());
        done = float.at + 4;
    }
    out.extend(&payload[done..]);
    error
}

/// A byte that says whether the cold bytes are there, and then the others, and then perhaps those.
pub(super) fn split(payload: &[u8], is_cold: &[bool], has_cold: bool, out: &mut Vec<u8>) {
    out.clear();
    out.push(has_cold.into());
    for cold in [false, true].into_iter().take(1 + usize::from(has_cold)) {
        out.extend(
            payload
                .iter()
                .zip(is_cold)
                .filter(|(_, is_cold)| **is_cold == cold)
                .map(|(byte, _)| byte),
        );
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn undo_delta(mut bytes: &[u8], baseline: &[u8]) -> Vec<u8> {
        let mut next = || *bytes.split_off_first().unwrap();
        let mut payload = baseline.to_vec();
        payload.resize(u16::from_le_bytes([next(), next()]).into(), 0);
        for block in payload.chunks_mut(64) {
            let groups = next();
            for (_, group) in
                block.chunks_mut(8).enumerate().filter(|(index, _)| groups >> index & 1 == 1)
            {
                let mask = next();
                group
                    .iter_mut()
                    .enumerate()
                    .filter(|(index, _)| mask >> index & 1 == 1)
                    .for_each(|(_, byte)| *byte = next());
            }
        }
        assert!(bytes.is_empty());
        payload
    }

    #[test]
    fn a_delta_gives_its_payload_back() {
        let (mut random, mut out) =
            (rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1), Vec::new());
        for _ in 0..500 {
            let [payload, baseline] = [(); 2].map(|()| {
                Vec::from_iter(
                    (0..random.random_range(0..200)).map(|_| u8::from(random.random_ratio(1, 20))),
                )
            });
            delta(&payload, &baseline, &mut out);
            assert_eq!(undo_delta(&out, &baseline), payload);
        }
    }

    #[test]
    fn a_split_has_the_cold_bytes_only_when_asked() {
        let mut out = Vec::new();
        split(b"abcd", &[true, false, true, false], false, &mut out);
        assert_eq!(out, b"\0bd");
        split(b"abcd", &[true, false, true, false], true, &mut out);
        assert_eq!(out, b"\x01bdac");
    }
}
