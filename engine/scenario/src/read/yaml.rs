//! The reader's lower half, so that Lagstorm's other YAML formats are as lenient and refuse as clearly.

use std::path::Path;

pub use super::{Field, Fields};
pub use crate::error::{Problem, quoted};
use crate::files::{self, Files};
use crate::{Error, MAX_FILE_BYTES};

/// A file's bytes, as far as is needed to know that it is too large.
pub fn open(file: &Path) -> Result<Vec<u8>, Error> {
    files::read_at_most(file, MAX_FILE_BYTES as u64)
        .map_err(|error| Error::about(file, format_args!("cannot be read: {error}")))
}

/// Gives `read` the whole document, which messages call `what`, unless its `format` is another.
pub fn read<T>(
    file: &Path,
    source: &[u8],
    (what, format): (&str, u32),
    read: impl FnOnce(Field) -> Result<T, Problem>,
) -> Result<T, Error> {
    let mut files = Files::default();
    let node = files.add(file, source)?;
    let root = Field { key: what, node: &node, files: &files, end: None };
    super::check_format(root, format).and_then(|()| read(root)).map_err(|it| files.locate(it))
}
