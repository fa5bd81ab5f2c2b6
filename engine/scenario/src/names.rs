//! Names as people type them: in any letter case, with `-` or `_`, and sometimes misspelt.

use crate::error::quoted;

/// The form in which two spellings of one name are equal.
pub(crate) fn fold(name: &str) -> String {
    name.trim().to_lowercase().replace(['-', ' '], "_")
}

/// The position of `typed` among `names`, however it is spelt.
pub(crate) fn position<'a>(
    typed: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Option<usize> {
    let matching = |form: fn(&str) -> String| {
        let typed = form(typed);
        names.clone().position(|name| form(name) == typed)
    };
    // `SHA-256` and `RepeatLast` work too, but never in place of a name that matches more closely.
    matching(fold).or_else(|| matching(|name| fold(name).replace('_', "")))
}

/// The position of `typed` among `names`, or a message that names the nearest. `what` says what
/// kind of name it is.
pub fn find<'a>(
    what: &str,
    typed: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize, String> {
    position(typed, names.clone())
        .ok_or_else(|| format!("unknown {what} {}{}", quoted(typed), hint(typed, names)))
}

/// The end of a message about an unknown name: the nearest valid one, or else a list.
pub(crate) fn hint<'a>(typed: &str, names: impl Iterator<Item = &'a str> + Clone) -> String {
    const MOST_LISTED: usize = 20;
    let typed: String = fold(typed).chars().take(64).collect();
    let closeness = |name: &str| {
        let name = fold(name);
        let is_a_word_of = |word: &str, words: &str| words.split('_').any(|it| it == word);
        if is_a_word_of(&name, &typed) || is_a_word_of(&typed, &name) {
            return 0.8;
        }
        let is_part =
            typed.len().min(name.len()) >= 3 && (name.contains(&typed) || typed.contains(&name));
        // With more slips than this, it is another word.
        let is_misspelt = strsim::damerau_levenshtein(&typed, &name) <= 1 + name.len() / 6;
        let likeness = strsim::normalized_damerau_levenshtein(&typed, &name);
        if is_part { likeness.max(0.5) } else { likeness * f64::from(u8::from(is_misspelt)) }
    };
    let best = names.clone().map(closeness).fold(0.0, f64::max);
    let nearest: Vec<&str> = names.clone().filter(|name| closeness(name) == best).collect();
    let list = |names: &[&str], separator: &str| {
        let listed: Vec<String> = names.iter().take(MOST_LISTED).map(|name| quoted(name)).collect();
        listed.join(separator) + if names.len() > MOST_LISTED { ", ..." } else { "" }
    };
    match nearest.len() {
        0 => "; there are none".to_owned(),
        1..=3 if best >= 0.5 => format!("; did you mean {}?", list(&nearest, " or ")),
        _ => format!("; expected one of {}", list(&names.collect::<Vec<_>>(), ", ")),
    }
}

/// A value that a scenario picks by name.
pub trait Named: Copy + PartialEq + 'static {
    /// What these are called in messages.
    const WHAT: &'static str;
    /// Every value, with its name.
    const ALL: &'static [(&'static str, Self)];

    /// Its name.
    fn name(self) -> &'static str {
        Self::ALL.iter().find(|(_, value)| *value == self).expect("`ALL` lists every value").0
    }

    /// The value with this name, however it is spelt.
    ///
    /// # Errors
    /// A message that names the nearest valid name.
    fn from_name(typed: &str) -> Result<Self, String> {
        find(Self::WHAT, typed, Self::ALL.iter().map(|(name, _)| *name)).map(|i| Self::ALL[i].1)
    }
}

/// Declares an enum that is [`Named`], and that serialises as its name.
#[doc(hidden)]
#[macro_export]
macro_rules! named_enum {
    ($(#[$doc:meta])* $type:ident, $what:literal { $($(#[$value_doc:meta])* $value:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $type {
            $($(#[$value_doc])* #[serde(rename = $name)] $value,)*
        }

        impl $crate::Named for $type {
            const WHAT: &'static str = $what;
            const ALL: &'static [(&'static str, Self)] = &[$(($name, Self::$value)),*];
        }
    };
}
