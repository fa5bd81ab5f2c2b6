//! A running hash of everything that makes two runs the same run.

use xxhash_rust::xxh3::Xxh3Default;

/// Bytes wait until there are this many, since the hasher is slow to take a few at a time.
const BLOCK_BYTES: usize = 2048;

#[derive(Default)]
pub(crate) struct Fingerprint {
    hasher: Xxh3Default,
    waiting: Vec<u8>,
}

impl Fingerprint {
    #[inline]
    pub(crate) fn add<const N: usize>(&mut self, numbers: [u64; N], bytes: &[u8]) {
        self.waiting.extend(numbers.into_iter().flat_map(u64::to_le_bytes));
        self.waiting.extend_from_slice(bytes);
        if self.waiting.len() >= BLOCK_BYTES {
            self.hasher.update(&self.waiting);
            self.waiting.clear();
        }
    }

    pub(crate) fn to_hex(&self) -> String {
        let mut hasher = self.hasher.clone();
        hasher.update(&self.waiting);
        format!("{:032x}", hasher.digest128())
    }
}
