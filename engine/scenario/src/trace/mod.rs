//! Recorded network conditions.

/// The traces that have been read, so that a file that is named many times is parsed once.
#[derive(Default)]
pub(crate) struct Cache {}
