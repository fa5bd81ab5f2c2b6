//! What a scenario needs to know of the games that can be played.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Serialize;

use crate::{names, units};

/// A game's name and the options that it takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameInfo {
    name: String,
    options: Vec<(String, Values)>,
}

/// What one option can be set to.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Values {
    OneOf(Vec<String>),
    Integer(RangeInclusive<u64>),
}

/// The options given to a game, spelt as the game declared them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct GameOptions(BTreeMap<String, String>);

impl GameInfo {
    /// A game with no options.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), options: Vec::new() }
    }

    /// Adds an option whose value is one of `values`.
    #[must_use]
    pub fn choice<'a>(mut self, key: &str, values: impl IntoIterator<Item = &'a str>) -> Self {
        let values = Values::OneOf(values.into_iter().map(str::to_owned).collect());
        self.options.push((key.to_owned(), values));
        self
    }

    /// Adds an option whose value is a whole number within `range`.
    #[must_use]
    pub fn integer(mut self, key: &str, range: RangeInclusive<u64>) -> Self {
        self.options.push((key.to_owned(), Values::Integer(range)));
        self
    }

    /// The game's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The game called `typed`, however it is spelt.
    ///
    /// # Errors
    /// A message that names the nearest game.
    pub fn find<'a>(games: &'a [Self], typed: &str) -> Result<&'a Self, String> {
        names::find("game", typed, games.iter().map(Self::name)).map(|index| &games[index])
    }

    pub(crate) fn find_option(&self, key: &str) -> Result<usize, String> {
        let what = format!("{} option", self.name);
        names::find(&what, key, self.options.iter().map(|(key, _)| key.as_str()))
    }
}

impl GameOptions {
    /// Sets one of `game`'s options.
    ///
    /// # Errors
    /// A message that names the nearest valid key or value, or a number's limits.
    pub fn set(&mut self, game: &GameInfo, key: &str, value: &str) -> Result<(), String> {
        let (key, values) = &game.options[game.find_option(key)?];
        let value = match values {
            Values::OneOf(values) => {
                values[names::find(key, value, values.iter().map(String::as_str))?].clone()
            }
            Values::Integer(range) => units::whole(value, range.clone(), &[])
                .map_err(|cause| format!("{key}: {cause}"))?
                .to_string(),
        };
        self.0.insert(key.clone(), value);
        Ok(())
    }

    /// The value of an option, if it was given.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// The value of an option declared with [`GameInfo::integer`], if it was given.
    pub fn integer(&self, key: &str) -> Option<u64> {
        self.get(key)?.parse().ok()
    }
}
