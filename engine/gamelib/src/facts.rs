//! What a game's table says about it.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// A game's name, limits and options, and which optional functions it has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "`LagstormGame` describes them")]
pub struct Facts {
    pub name: String,
    pub build_id: String,
    pub input_size: usize,
    pub players: RangeInclusive<usize>,
    pub options: Vec<(String, Values)>,
    pub creates: bool,
    pub describes: bool,
    pub confirms: bool,
    pub validates: bool,
}

/// What one option can be set to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Values {
    /// One of these words.
    OneOf(Vec<String>),
    /// A whole number.
    Integer(RangeInclusive<u64>),
}

impl Values {
    fn parse(text: &str) -> Option<Self> {
        if let Some((least, most)) = text.split_once("..") {
            let range = least.parse().ok()?..=most.parse().ok()?;
            return (!range.is_empty()).then_some(Self::Integer(range));
        }
        let words: Vec<String> = text.split('|').map(str::to_owned).collect();
        (!words.contains(&String::new())).then_some(Self::OneOf(words))
    }
}

/// Reads a table's `options`, such as `map=dust|ice rounds=1..9`.
pub(crate) fn parse_options(text: &str) -> Result<Vec<(String, Values)>, String> {
    let mut options: Vec<(String, Values)> = Vec::new();
    for word in text.split_whitespace() {
        let (key, values) = (word.split_once('=').filter(|(key, _)| !key.is_empty()))
            .and_then(|(key, values)| Some((key, Values::parse(values)?)))
            .ok_or_else(|| {
                format!("`options` has {word:?}, which is not like map=dust|ice or rounds=1..9")
            })?;
        if options.iter().any(|(earlier, _)| earlier == key) {
            return Err(format!("`options` has {key:?} twice"));
        }
        options.push((key.to_owned(), values));
    }
    Ok(options)
}

impl Facts {
    /// Splits `key=value`, and refuses it unless the game declares both.
    pub fn read_option<'a>(&self, option: &'a str) -> Result<(&'a str, &'a str), String> {
        let (key, value) =
            option.split_once('=').ok_or_else(|| format!("the option {option:?} has no `=`"))?;
        let declared = self.options.iter().find(|(name, _)| name == key);
        match &declared.ok_or_else(|| format!("the game declares no option {key:?}"))?.1 {
            Values::OneOf(words) if !words.iter().any(|word| word == value) => {
                Err(format!("{key} is {value:?}, but must be one of {}", words.join(", ")))
            }
            Values::Integer(range) if !value.parse().is_ok_and(|it| range.contains(&it)) => {
                let (least, most) = (range.start(), range.end());
                Err(format!("{key} is {value:?}, but must be from {least} to {most}"))
            }
            _ => Ok((key, value)),
        }
    }

    /// Refuses a number of players that the game does not take.
    pub fn check_players(&self, players: usize) -> Result<(), String> {
        let (least, most) = (self.players.start(), self.players.end());
        match self.players.contains(&players) {
            true => Ok(()),
            false => Err(format!("the game takes {least} to {most} players, not {players}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_words_or_ranges() {
        let words = Values::OneOf(vec!["dust".into(), "ice".into()]);
        assert_eq!(
            parse_options(" map=dust|ice\nrounds=1..9 ").unwrap(),
            [("map".to_owned(), words), ("rounds".to_owned(), Values::Integer(1..=9))]
        );
        for bad in ["map", "=a", "map=", "map=a||b", "n=9..1", "n=-1..1", "n=1..", "a=b a=c"] {
            assert!(parse_options(bad).unwrap_err().starts_with("`options` has"), "{bad}");
        }
    }
}
