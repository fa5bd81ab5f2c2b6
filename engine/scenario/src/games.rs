//! What a scenario needs to know of the games that can be played.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Serialize;

use crate::error::quoted;
use crate::{InputChecks, MAX_CLIENTS, MAX_PLAYERS, Mode, Named, Situation, names, units};

const DEFAULT_AUTHORITY_GAME: &str = "arena";

/// A game's name and the options that it takes.
#[derive(Clone, Debug)]
pub struct GameInfo {
    name: String,
    options: Vec<(String, Values)>,
    players: RangeInclusive<usize>,
    marks: Vec<String>,
    bots: Vec<BotInfo>,
    input_checks: Option<InputChecks>,
    has_authority: bool,
    /// The only mode of netcode that the harness sees as no more than processes.
    opaque_in: Option<Mode>,
}

/// Says what is wrong with a model's file.
type CheckModel = fn(&[u8]) -> Result<(), String>;

#[derive(Clone, Debug)]
pub(crate) struct BotInfo {
    pub(crate) name: String,
    pub(crate) check_model: Option<CheckModel>,
}

/// What one option can be set to.
#[derive(Clone, Debug)]
pub(crate) enum Values {
    OneOf(Vec<String>),
    Integer(RangeInclusive<u64>),
}

/// The options given to a game, spelt as the game declared them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct GameOptions(BTreeMap<String, String>);

impl GameInfo {
    /// A game for any number of players, with no options.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            options: Vec::new(),
            players: 1..=MAX_CLIENTS,
            marks: Vec::new(),
            bots: Vec::new(),
            input_checks: None,
            has_authority: false,
            opaque_in: None,
        }
    }

    /// Says how many players a match can have. Scenarios and hunts keep to it. A rollback match
    /// has at most 64 in any case.
    ///
    /// # Panics
    /// If `range` has no number from 1 to 4,096.
    #[must_use]
    pub fn players(mut self, range: RangeInclusive<usize>) -> Self {
        self.players = *range.start().max(&1)..=*range.end().min(&MAX_CLIENTS);
        assert!(!self.players.is_empty(), "a match has 1 to {MAX_CLIENTS} players, not {range:?}");
        self
    }

    /// Adds a mark: a situation of the game's own, which runs should sometimes reach.
    ///
    /// # Panics
    /// If a [`Situation`] or another mark has that name.
    #[must_use]
    pub fn mark(mut self, name: &str) -> Self {
        let built_in = Situation::ALL.iter().map(|(name, _)| *name);
        let is_taken =
            names::position(name, built_in.chain(self.marks.iter().map(String::as_str))).is_some();
        assert!(!is_taken, "a situation is called `{name}` already");
        self.marks.push(name.to_owned());
        self
    }

    /// Adds a bot, which a scenario can name as its `inputs`.
    #[must_use]
    pub fn bot(mut self, name: &str) -> Self {
        self.bots.push(BotInfo { name: name.to_owned(), check_model: None });
        self
    }

    /// Adds a bot that a scenario can also give a `model`. `check` says what is wrong with that file.
    #[must_use]
    pub fn bot_with_model(mut self, name: &str, check: fn(&[u8]) -> Result<(), String>) -> Self {
        self.bots.push(BotInfo { name: name.to_owned(), check_model: Some(check) });
        self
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

    #[doc(hidden)]
    #[must_use]
    pub fn checking_inputs(self, checks: InputChecks) -> Self {
        Self { input_checks: Some(checks), ..self }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_authority(self) -> Self {
        Self { has_authority: true, ..self }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn as_processes(self, mode: Mode) -> Self {
        Self { opaque_in: Some(mode), has_authority: mode == Mode::Authority, ..self }
    }

    /// Whether the harness sees only its processes, and not its state or its inputs.
    #[doc(hidden)]
    pub fn is_opaque(&self) -> bool {
        self.opaque_in.is_some()
    }

    /// The mode of a scenario that gives none, for the game called `typed` or else the first.
    #[doc(hidden)]
    pub fn usual_mode(games: &[Self], typed: Option<&str>) -> Mode {
        let game = typed.map_or(games.first(), |typed| Self::find(games, typed).ok());
        game.and_then(|game| game.opaque_in).unwrap_or(Mode::Rollback)
    }

    /// Whether it can be played in `mode`.
    pub fn supports(&self, mode: Mode) -> bool {
        match mode {
            _ if self.opaque_in.is_some_and(|own| own != mode) => false,
            Mode::Rollback => *self.players.start() <= MAX_PLAYERS,
            Mode::Authority => self.has_authority,
        }
    }

    pub(crate) fn input_checks(&self) -> Option<InputChecks> {
        self.input_checks
    }

    pub(crate) fn options(&self) -> &[(String, Values)] {
        &self.options
    }

    /// The game's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The game called `typed`, however it is spelt.
    ///
    /// # Errors
    /// A message that names the nearest game.
    #[doc(hidden)]
    pub fn find<'a>(games: &'a [Self], typed: &str) -> Result<&'a Self, String> {
        names::find("game", typed, games.iter().map(Self::name)).map(|index| &games[index])
    }

    /// The game to play in `mode`: the one called `typed`, or else that mode's default.
    ///
    /// # Errors
    /// A message that names the nearest game, or those that can be played in that mode.
    #[doc(hidden)]
    pub fn choose<'a>(
        games: &'a [Self],
        typed: Option<&str>,
        mode: Mode,
    ) -> Result<&'a Self, String> {
        let playable: Vec<&Self> = games.iter().filter(|game| game.supports(mode)).collect();
        let Some(typed) = typed else {
            let is_usual =
                |game: &&&Self| mode == Mode::Authority && game.name == DEFAULT_AUTHORITY_GAME;
            let default = playable.iter().find(is_usual).or(playable.first());
            return default.copied().ok_or_else(|| match games {
                [] => "no game is registered".to_owned(),
                _ => format!("no registered game can be played in {} mode", mode.name()),
            });
        };
        let game = Self::find(games, typed)?;
        if game.supports(mode) {
            return Ok(game);
        }
        let names: Vec<String> = playable.iter().map(|game| quoted(&game.name)).collect();
        let others = if names.is_empty() { "no registered game".into() } else { names.join(", ") };
        Err(format!(
            "{} cannot be played in {} mode; {others} can",
            quoted(&game.name),
            mode.name()
        ))
    }

    /// How many players a match can have.
    #[doc(hidden)]
    pub fn player_range(&self) -> RangeInclusive<usize> {
        self.players.clone()
    }

    /// # Errors
    /// A message, if a match cannot have that many players.
    #[doc(hidden)]
    pub fn check_players(&self, players: usize) -> Result<(), String> {
        let takes = match self.player_range().into_inner() {
            _ if self.players.contains(&players) => return Ok(()),
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least} to {most}"),
        };
        Err(format!("the number of players in {} is {takes}, not {players}", quoted(&self.name)))
    }

    /// The names of the game's marks.
    #[doc(hidden)]
    pub fn marks(&self) -> &[String] {
        &self.marks
    }

    /// The names of every [`Situation`] of `mode`, and then of the game's marks.
    #[doc(hidden)]
    pub fn situations(&self, mode: Mode) -> impl Iterator<Item = &str> + Clone {
        use Situation::{Desync, LinkQueueFull, SocketBufferFull, Started};
        let is_seen = |it| {
            !self.is_opaque() || matches!(it, Started | Desync | LinkQueueFull | SocketBufferFull)
        };
        let of_mode =
            Situation::ALL.iter().filter(move |(_, it)| it.occurs_in(mode) && is_seen(*it));
        of_mode.map(|(name, _)| *name).chain(self.marks.iter().map(String::as_str))
    }

    pub(crate) fn find_situation(&self, typed: &str, mode: Mode) -> Result<&str, String> {
        if Situation::from_name(typed).is_ok_and(|situation| !situation.occurs_in(mode)) {
            return Err(format!("{} never happens in {} mode", quoted(typed), mode.name()));
        }
        let index = names::find(Situation::WHAT, typed, self.situations(mode))?;
        Ok(self.situations(mode).nth(index).expect("it was found there"))
    }

    pub(crate) fn bots(&self) -> &[BotInfo] {
        &self.bots
    }

    pub(crate) fn find_bot(&self, typed: &str) -> Result<&BotInfo, String> {
        let (what, names) = (format!("{} bot", self.name), self.bots.iter().map(|it| &*it.name));
        Ok(&self.bots[names::find(&what, typed, names)?])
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

    /// The options that were given, and their values.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// The value of an option declared with [`GameInfo::integer`], if it was given.
    pub fn integer(&self, key: &str) -> Option<u64> {
        self.get(key)?.parse().ok()
    }
}
