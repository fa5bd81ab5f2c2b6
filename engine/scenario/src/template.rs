//! A scenario file before its `matrix` is worked out.

use std::path::{Path, PathBuf};

use crate::error::Problem;
use crate::files::Files;
use crate::read::{extends, matrix};
use crate::tree::Node;
use crate::{Attachment, Error, GameInfo, Readable, Scenario, read};

/// A scenario file, laid over the files that it `extends`. It stands for one scenario, or for one
/// for each combination in its `matrix`.
pub struct Template {
    file: PathBuf,
    source: Vec<u8>,
    files: Files,
    root: Node,
    has_base: bool,
}

impl Template {
    /// Reads a file. The files that it names must lie under its folder or the working directory.
    ///
    /// # Errors
    /// If it or a base of it cannot be read, or is not YAML.
    pub fn open(file: &Path) -> Result<Self, Error> {
        Self::open_allowing(file, &[])
    }

    /// The same, for a file that may also name those under `folders`.
    ///
    /// # Errors
    /// If it or a base of it cannot be read, or is not YAML.
    pub fn open_allowing(file: &Path, folders: &[PathBuf]) -> Result<Self, Error> {
        Self::new(file, &read::yaml::open(file)?, &[], folders)
    }

    /// Takes the bytes of `file`. The files that it names are looked for among `attachments`, and
    /// then beside it.
    ///
    /// # Errors
    /// If it or a base of it is not YAML.
    #[doc(hidden)]
    pub fn parse(file: &Path, source: &[u8], attachments: &[Attachment]) -> Result<Self, Error> {
        Self::new(file, source, attachments, &[])
    }

    fn new(
        file: &Path,
        source: &[u8],
        attachments: &[Attachment],
        folders: &[PathBuf],
    ) -> Result<Self, Error> {
        let readable = Readable::new(folders.iter().map(PathBuf::as_path).chain(file.parent()));
        let mut files = Files::with(attachments, readable);
        let own = files.add(file, source)?;
        let has_base = own.entry("extends").is_some();
        let root = extends::resolve(own, file, &mut files).map_err(|it| files.locate(it))?;
        Ok(Self { file: file.to_owned(), source: source.to_vec(), files, root, has_base })
    }

    fn stem(&self) -> String {
        self.file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Its scenarios, for one of `games`, the first of which is the default.
    ///
    /// # Errors
    /// The first thing wrong with any of them.
    pub fn scenarios(&self, games: &[GameInfo]) -> Result<Vec<Scenario>, Error> {
        self.map_scenarios(games, |scenario| scenario)
    }

    /// What `keep` makes of each of its scenarios. Only one of those is held at a time.
    ///
    /// # Errors
    /// The first thing wrong with any of them.
    #[doc(hidden)]
    pub fn map_scenarios<T>(
        &self,
        games: &[GameInfo],
        keep: impl Fn(Scenario) -> T,
    ) -> Result<Vec<T>, Error> {
        let read = |(index, combination): (usize, &Vec<matrix::Choice>)| {
            let mut scenario = self.read(combination, games).map_err(|mut problem| {
                // What is wrong with the first is most likely wrong with all.
                if index > 0 {
                    problem.message += &format!(" (with {})", matrix::label(combination));
                }
                problem
            })?;
            scenario.name = matrix::name(&scenario.name, combination, index);
            Ok(keep(scenario))
        };
        let kept = matrix::combinations(&self.root, &self.files).and_then(|all| {
            let kept = all.iter().enumerate().map(read).collect::<Result<_, Problem>>()?;
            matrix::check_effect(&all, |it| self.read(it, games)).map(|()| kept)
        });
        kept.map_err(|problem| self.files.locate(problem))
    }

    /// Its only scenario.
    ///
    /// # Errors
    /// The first thing wrong with it, which may be that it has a `matrix`.
    pub fn scenario(&self, games: &[GameInfo]) -> Result<Scenario, Error> {
        self.only(&[], games)
    }

    /// Its only scenario, once for each combination of the keys' values, as a `matrix` would set
    /// them. A refusal of one of them is about a file called `origin`.
    ///
    /// # Errors
    /// The first thing wrong with any of them.
    #[doc(hidden)]
    pub fn varied(
        &mut self,
        origin: &str,
        axes: &[(&str, &[String])],
        games: &[GameInfo],
    ) -> Result<Vec<Scenario>, Error> {
        let mut choice = |key: &str, value: &str| {
            let root = self.files.add(origin.as_ref(), format!("{key}: {value}").as_bytes())?;
            matrix::choice(&root, &self.files).map_err(|it| self.files.locate(it))
        };
        let axes =
            axes.iter().map(|(key, values)| values.iter().map(|it| choice(key, it)).collect());
        let combinations = matrix::cross(&axes.collect::<Result<Vec<_>, _>>()?);
        let all = combinations.iter().map(|it| self.only(it, games)).collect::<Result<_, _>>()?;
        let checked = matrix::check_effect(&combinations, |it| self.read(it, games));
        checked.map(|()| all).map_err(|problem| self.files.locate(problem))
    }

    fn only(&self, choices: &[matrix::Choice], games: &[GameInfo]) -> Result<Scenario, Error> {
        let read = match self.root.entry("matrix") {
            Some(matrix) => Err(Problem::new(
                matrix.key_span.clone(),
                "one scenario is needed here, but a `matrix` makes several",
            )),
            None => self.read(choices, games),
        };
        read.map_err(|problem| self.files.locate(problem))
    }

    fn read(&self, choices: &[matrix::Choice], games: &[GameInfo]) -> Result<Scenario, Problem> {
        read::scenario(&matrix::apply(&self.root, choices)?, &self.files, &self.stem(), games)
    }

    /// Whether its `matrix` has more than one combination.
    #[doc(hidden)]
    pub fn has_several(&self) -> bool {
        self.root.entry("matrix").is_some_and(|entry| matrix::has_several(&entry.value))
    }

    /// Whether the scenarios that have been read needed a folder that had to be allowed.
    #[doc(hidden)]
    pub fn needs_allowing(&self) -> bool {
        let by_default = Readable::new(self.file.parent());
        self.files.named().iter().any(|file| by_default.resolve(file).is_err())
    }

    /// The text of a file that says one of its scenarios wherever it is put, with only
    /// [its attachments](Scenario::attachments) beside it. If it can be, that is this file.
    #[doc(hidden)]
    pub fn portable_source(&self, scenario: &Scenario) -> Vec<u8> {
        let needs_others = self.has_base || self.files.has_attachments();
        match needs_others || self.root.entry("matrix").is_some() {
            true => scenario.to_yaml().into_bytes(),
            false => self.source.clone(),
        }
    }
}
