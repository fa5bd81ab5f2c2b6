//! `--game-lib`: a game in a shared library, made ready for the harness.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Once, OnceLock};

use arbitrary::{Arbitrary, Unstructured};
use lagstorm_chaos::{Breakdown, Catalog, GameFactory, GameSetup, Presses, arbitrary_player};
use lagstorm_core::Value;
use lagstorm_gamelib::{
    Dialect, Fault, FaultKind, ForeignGame, InputBytes, Isolation, Library, Setup,
    UNREADABLE_STATE, Values,
};
use lagstorm_report::warning;
use lagstorm_scenario::{GameInfo, InputStyle};
use serde::{Deserialize, Serialize};

use crate::commands::Refusal;
use crate::terminal::Terminal;

static LOADED: OnceLock<Library> = OnceLock::new();

/// A catalog with only the library's game.
pub(crate) fn load(path: &Path, isolation: Isolation) -> Result<Catalog, Refusal> {
    let library = Library::open(path, isolation).map_err(|why| Refusal::File(path.into(), why))?;
    LOADED.get_or_init(|| library);
    Ok(Catalog::default().with_game(Loaded))
}

fn library() -> &'static Library {
    LOADED.get().expect("its catalog is made after it is loaded")
}

#[derive(Clone, PartialEq)]
struct Loaded;

impl Dialect for Loaded {
    fn input_size() -> usize {
        library().facts().input_size
    }

    fn describe(state: &[u8]) -> Option<Result<Vec<u8>, Fault>> {
        library().describe(state)
    }

    fn validate_input(input: &mut [u8]) -> Result<(), Fault> {
        library().validate_input(input)
    }

    fn note_undescribed(why: &str) {
        static WARNED: Once = Once::new();
        // `corrupt_state` tries states that no game could read.
        if why != UNREADABLE_STATE {
            let text = warning(&format!("a state is shown only as bytes, because of this: {why}"));
            WARNED.call_once(|| Terminal { is_json: false }.warn(&text));
        }
    }

    fn fail(fault: Fault) -> ! {
        let (kind, verb) = kind_and_verb(&fault);
        Breakdown::raise(kind, verb, fault.cause.clone(), fault.to_string())
    }
}

fn kind_and_verb(fault: &Fault) -> (&'static str, &'static str) {
    match fault.kind {
        FaultKind::Crash => ("crash", "crashed"),
        FaultKind::Hang => ("hang", "hung"),
        FaultKind::Error => ("game-error", "failed"),
        FaultKind::OtherState => ("wrong-state", "went wrong"),
    }
}

impl GameFactory for Loaded {
    type Game = ForeignGame<Self>;

    fn info(&self) -> GameInfo {
        let facts = library().facts();
        let info = GameInfo::new(&facts.name).players(facts.players.clone());
        facts.options.iter().fold(info, |info, (key, values)| match values {
            Values::OneOf(words) => info.choice(key, words.iter().map(String::as_str)),
            Values::Integer(range) => info.integer(key, range.clone()),
        })
    }

    fn build_id(&self) -> &str {
        &library().facts().build_id
    }

    fn create(&self, setup: &GameSetup) -> Self::Game {
        self.recreate(setup, &BTreeMap::new())
    }

    fn recreate(&self, setup: &GameSetup, recorded: &BTreeMap<String, Value>) -> Self::Game {
        let options = setup.options.iter().map(|(key, value)| (key.into(), value.into()));
        let recorded = Setup::recorded(setup.players, recorded);
        let setup = Setup { seed: setup.seed, options: options.collect(), ..recorded };
        ForeignGame::new(library().create(&setup).unwrap_or_else(|fault| Self::fail(fault)))
    }

    fn player(&self, style: InputStyle, seed: u64) -> Presses<InputBytes<Self>> {
        Box::new(arbitrary_player(style, seed).map(|AnyBytes(input)| input))
    }

    #[cfg(unix)]
    fn batch_calls(&self, play: &mut dyn FnMut()) -> Option<lagstorm_chaos::Violation> {
        let fault = lagstorm_gamelib::batch_calls(play)?;
        let (kind, verb) = kind_and_verb(&fault);
        let message = format!("the game {verb}, but not when the run was played again: {fault}");
        Some(lagstorm_chaos::Violation::new(kind, message))
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct AnyBytes(InputBytes<Loaded>);

impl<'a> Arbitrary<'a> for AnyBytes {
    fn arbitrary(from: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        from.bytes(Loaded::input_size()).map(InputBytes::new).map(Self)
    }

    fn size_hint(_: usize) -> (usize, Option<usize>) {
        (Loaded::input_size(), Some(Loaded::input_size()))
    }
}
