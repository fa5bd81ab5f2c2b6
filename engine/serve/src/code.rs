//! A room's name.

const MAX_BYTES: usize = 32;

/// It is safe as it is in a path, a URL or a terminal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Code(String);

impl Code {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let is_plain = text.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
        (is_plain && (1..=MAX_BYTES).contains(&text.len())).then(|| Self(text.to_ascii_lowercase()))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_for_practice(&self) -> bool {
        self.0.split('-').next() == Some("practice")
    }
}
