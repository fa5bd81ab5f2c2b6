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
/// A spectator's code has this before the 24 characters, and a group of check characters after them.
const SPECTATOR_PREFIX: &str = "WATCH";
const SPECTATOR_CHARACTERS: usize = SPECTATOR_PREFIX.len() + CHARACTERS + GROUP;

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
///
/// [`for_spectators`](Self::for_spectators) gives a code that can only watch.
#[derive(Clone, PartialEq, Eq)]
pub struct RoomCode {
    secret: u128,
    /// The room that a spectator's code is for. Its own secret does not give the room's id.
    watches: Option<RoomId>,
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
    /// It starts as a spectator's code does, and has this many letters and digits.
    #[error("a spectator's code has {SPECTATOR_CHARACTERS} letters and digits, but this has {0}")]
    SpectatorLength(usize),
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
        Self { secret: entropy & ((1 << SECRET_BITS) - 1), watches: None }
    }

    /// A code that finds this room and watches its match, and cannot take a player's or host's slot.
    /// It starts with `WATCH`, and this code cannot be worked out from it.
    #[must_use]
    pub fn for_spectators(&self) -> Self {
        if !self.can_take_a_seat() {
            return self.clone();
        }
        let bits = *self.derive("spectators").first_chunk().expect("it has 32 bytes");
        Self { watches: Some(self.id()), ..Self::new(u128::from_le_bytes(bits)) }
    }

    /// Whether a player or host can use it, which is so unless it is a spectator's code.
    pub fn can_take_a_seat(&self) -> bool {
        self.watches.is_none()
    }

    /// The part that may be shown to anyone. A room's two codes have the same.
    pub fn id(&self) -> RoomId {
        self.watches.unwrap_or_else(|| self.short_hash("id"))
    }

    /// The match's key, for its sessions.
    pub fn key(&self) -> Key {
        let spectators = self.for_spectators().derive("match");
        match self.watches {
            None => Key::from_secret(self.derive("match")).with_spectators(spectators),
            Some(_) => Key::for_spectators(spectators),
        }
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

    /// The characters that catch typing mistakes in a spectator's code.
    fn check(&self) -> RoomId {
        self.short_hash(&format!("check {}", self.id()))
    }

    fn short_hash(&self, purpose: &str) -> RoomId {
        let digest = self.derive(purpose);
        RoomId(u32::from_be_bytes([0, digest[0], digest[1], digest[2]]) >> (24 - ID_BITS))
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
        match self.watches {
            None => f.write_str(&groups.join("-")),
            Some(_) => write!(f, "{SPECTATOR_PREFIX}-{}-{}", groups.join("-"), self.check()),
        }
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
        match (symbols.len(), symbols.strip_prefix(SPECTATOR_PREFIX.as_bytes())) {
            (CHARACTERS, _) => {
                let (id, code) = read(&symbols);
                (code.id() == id).then_some(code).ok_or(CodeError::Mistyped)
            }
            (SPECTATOR_CHARACTERS, Some(rest)) => {
                let ((id, code), (check, _)) =
                    (read(&rest[..CHARACTERS]), read(&rest[CHARACTERS..]));
                let code = Self { watches: Some(id), ..code };
                (code.check() == check).then_some(code).ok_or(CodeError::Mistyped)
            }
            (SPECTATOR_CHARACTERS, None) => Err(CodeError::Mistyped),
            (length, Some(_)) => Err(CodeError::SpectatorLength(length)),
            (length, None) => Err(CodeError::Length(length)),
        }
    }
}

/// The id and the secret in up to 24 valid symbols. Missing ones are zeros.
fn read(symbols: &[u8]) -> (RoomId, RoomCode) {
    let (mut padded, mut bytes) = ([b'0'; CHARACTERS], [0; 16]);
    padded[..symbols.len()].copy_from_slice(symbols);
    ALPHABET.decode_mut(&padded, &mut bytes[16 - BYTES..]).expect("each symbol was checked");
    let bits = u128::from_be_bytes(bytes);
    (RoomId((bits >> SECRET_BITS) as u32), RoomCode::new(bits))
}
