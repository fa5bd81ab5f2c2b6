//! Room codes, and the keys that come from them.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use data_encoding::{Encoding, Specification};
use ed25519_dalek::SigningKey;
use lagstorm_core::Key;
use sha2::{Digest, Sha256};
use siphasher::sip::SipHasher24;

const CHARACTERS: usize = 24;
const GROUP: usize = 4;
const BYTES: usize = CHARACTERS * 5 / 8;
const ID_BITS: u32 = 20;
const SECRET_BITS: u32 = 100;

/// Crockford's base 32, which has no I, L, O or U, and reads the first three as digits.
static ALPHABET: LazyLock<Encoding> = LazyLock::new(|| {
    let mut alphabet = Specification::new();
    alphabet.symbols.push_str("0123456789ABCDEFGHJKMNPQRSTVWXYZ");
    alphabet.translate.from.push_str("ILO");
    alphabet.translate.to.push_str("110");
    alphabet.encoding().expect("the 32 symbols are distinct")
});

/// What the members of a match share: a public id of 4 characters, then a secret of 20.
///
/// The secret is 100 random bits, and every key comes from it. The id is a hash of it, which also
/// catches typing mistakes. Parsing ignores case, spaces and dashes.
#[derive(Clone, PartialEq, Eq)]
pub struct RoomCode {
    secret: u128,
}

/// The public part of a [`RoomCode`]. It names a room, and admits nobody.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RoomId(pub(crate) u32);

/// Why text is not a room code. No message repeats the text, which may be nearly a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CodeError {
    /// It has this many letters and digits.
    #[error("a room code has {CHARACTERS} letters and digits, but this has {0}")]
    Length(usize),
    /// It has a character that no code has.
    #[error("character {position} of the room code is {found:?}, which no code has")]
    #[non_exhaustive]
    Character {
        /// Where, counting from 1.
        position: usize,
        /// The character.
        found: char,
    },
    /// Its id does not belong to its secret.
    #[error("the room code has a typing mistake; check each character")]
    Mistyped,
}

impl RoomCode {
    /// A new code, from random bits such as [`entropy`](crate::entropy) gives.
    pub fn new(entropy: u128) -> Self {
        Self { secret: entropy & ((1 << SECRET_BITS) - 1) }
    }

    /// The part that may be shown to anyone.
    pub fn id(&self) -> RoomId {
        let digest = self.derive("id");
        RoomId(u32::from_be_bytes([0, digest[0], digest[1], digest[2]]) >> (24 - ID_BITS))
    }

    /// The match's key, for its sessions.
    pub fn key(&self) -> Key {
        Key::from_secret(self.derive("match"))
    }

    /// Proves to a lobby that a caller has the code. The lobby sees only the public half.
    pub(crate) fn signing_key(&self) -> SigningKey {
        SigningKey::from_bytes(&self.derive("lobby"))
    }

    /// Tags what members send each other outside their sessions.
    pub(crate) fn tagger(&self) -> SipHasher24 {
        SipHasher24::new_with_key(self.derive("discovery").first_chunk().expect("it has 32 bytes"))
    }

    /// Stands for a name, so that neither a lobby nor a beacon shows it.
    pub(crate) fn alias(&self, name: &str) -> u64 {
        let digest = self.derive(&format!("name {name}"));
        u64::from_le_bytes(*digest.first_chunk().expect("it has 32 bytes"))
    }

    fn derive(&self, purpose: &str) -> [u8; 32] {
        let hasher = Sha256::new_with_prefix(b"lagstorm room");
        hasher.chain_update(self.secret.to_le_bytes()).chain_update(purpose).finalize().into()
    }
}

fn spell(id: RoomId, secret: u128) -> String {
    let bits = u128::from(id.0) << SECRET_BITS | secret;
    ALPHABET.encode(&bits.to_be_bytes()[16 - BYTES..])
}

impl fmt::Display for RoomCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = spell(self.id(), self.secret);
        let groups: Vec<_> =
            (0..CHARACTERS).step_by(GROUP).map(|start| &text[start..start + GROUP]).collect();
        f.write_str(&groups.join("-"))
    }
}

impl fmt::Debug for RoomCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RoomCode({}-..)", self.id())
    }
}

impl fmt::Display for RoomId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&spell(*self, 0)[..GROUP])
    }
}

/// Chat programs and word processors turn hyphens into dashes, and add marks that have no width.
fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, '-' | '_' | '\u{200b}'..='\u{2015}' | '\u{2212}' | '\u{feff}')
}

impl FromStr for RoomCode {
    type Err = CodeError;

    fn from_str(text: &str) -> Result<Self, CodeError> {
        let mut symbols = Vec::new();
        for (position, found) in (1..).zip(text.chars()).filter(|&(_, c)| !is_separator(c)) {
            let symbol = u8::try_from(found.to_ascii_uppercase()).ok();
            let symbol = symbol.filter(|&byte| !ALPHABET.interpret_byte(byte).is_invalid());
            symbols.push(symbol.ok_or(CodeError::Character { position, found })?);
        }
        if symbols.len() != CHARACTERS {
            return Err(CodeError::Length(symbols.len()));
        }
        let mut bytes = [0; 16];
        ALPHABET.decode_mut(&symbols, &mut bytes[16 - BYTES..]).expect("each symbol was checked");
        let bits = u128::from_be_bytes(bytes);
        let code = Self::new(bits);
        if u128::from(code.id().0) == bits >> SECRET_BITS {
            Ok(code)
        } else {
            Err(CodeError::Mistyped)
        }
    }
}
