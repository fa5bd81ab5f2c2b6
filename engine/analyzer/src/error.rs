//! Why a capture could not be read.

/// Why a capture could not be read. One that is only cut off or damaged gives a warning instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Reading failed.
    #[error("it cannot be read: {0}")]
    Io(#[from] std::io::Error),
    /// It is in none of the formats, for this reason.
    #[error("it is no capture or packet log: {0}")]
    NotACapture(String),
    /// What was given as a key log has no line of Lagstorm's.
    #[error("it is no key log: no line starts with LAGSTORM_DATA or LAGSTORM_TERMS")]
    NotAKeyLog,
    /// A packet log or a key log has a mistake.
    #[error("line {line}: {message}")]
    #[non_exhaustive]
    Log {
        /// Where, counting from 1.
        line: u64,
        /// What. It may quote the file, control characters included.
        message: String,
    },
}
