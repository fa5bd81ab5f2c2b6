//! AEGIS-128L, the fastest standard AEAD on payloads of a few dozen bytes.

use aegis::aegis128l::Aegis128L;

pub const TAG_BYTES: usize = 16;

/// One key. No nonce may be used twice with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cipher(pub(super) [u8; 16]);

impl Cipher {
    /// Encrypts `packet` from `start` on, and appends a tag that covers all of it.
    #[inline(always)]
    pub(super) fn seal(&self, nonce: u128, packet: &mut Vec<u8>, start: usize) {
        let (header, body) = packet.split_at_mut(start);
        let aead = Aegis128L::<TAG_BYTES>::new(&self.0, &nonce.to_le_bytes());
        let tag = aead.encrypt_in_place(body, header);
        packet.extend_from_slice(&tag);
    }

    /// Replaces `plain` with what [`seal`](Self::seal) encrypted, and says whether it is authentic.
    #[inline]
    pub(super) fn open(
        &self,
        nonce: u128,
        packet: &[u8],
        start: usize,
        plain: &mut Vec<u8>,
    ) -> bool {
        let parts = packet.split_last_chunk::<TAG_BYTES>().and_then(|(rest, tag)| {
            rest.split_at_checked(start).map(|(header, body)| (header, body, tag))
        });
        let Some((header, body, tag)) = parts else { return false };
        plain.clear();
        plain.extend_from_slice(body);
        let aead = Aegis128L::<TAG_BYTES>::new(&self.0, &nonce.to_le_bytes());
        aead.decrypt_in_place(plain, tag, header).is_ok()
    }
}
