//! The files that a scenario names, such as traces, held so that it can be written anywhere.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64;

/// A file that a scenario names. It serialises as the path that it was read from.
#[derive(Clone)]
pub struct Attachment {
    path: PathBuf,
    name: String,
    bytes: Arc<[u8]>,
}

/// A kind of file that a scenario can name.
#[derive(Clone, Copy)]
pub(crate) struct AttachmentKind {
    pub(crate) stem: &'static str,
    pub(crate) extension: &'static str,
    pub(crate) max_mebibytes: u64,
}

impl Attachment {
    pub(crate) fn new(kind: AttachmentKind, path: PathBuf, bytes: Vec<u8>) -> Self {
        let name = format!("{}-{:016x}.{}", kind.stem, xxh3_64(&bytes), kind.extension);
        Self { path, name, bytes: bytes.into() }
    }

    /// One that is on no disk yet.
    pub(crate) fn made(kind: AttachmentKind, bytes: Vec<u8>) -> Self {
        let made = Self::new(kind, PathBuf::new(), bytes);
        Self { path: made.name.clone().into(), ..made }
    }

    pub(crate) fn path(&self) -> &std::path::Path {
        &self.path
    }

    /// What [`Scenario::to_yaml`](crate::Scenario::to_yaml) calls it. It follows from the bytes.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The attachment that had this [`name`](Self::name) and these bytes.
    #[doc(hidden)]
    pub fn named(name: &str, bytes: &[u8]) -> Self {
        Self { path: name.into(), name: name.to_owned(), bytes: bytes.into() }
    }

    /// What is in it.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// Where it was read from makes no difference.
impl PartialEq for Attachment {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name)
    }
}

impl Serialize for Attachment {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.path.to_string_lossy().serialize(out)
    }
}
