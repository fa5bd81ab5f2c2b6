//! `--game-lib`: a game in a shared library, made ready for the harness.

use std::collections::BTreeMap;
use std::sync::{Once, OnceLock};
use std::time::Duration;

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

use crate::args::game::GameLibArgs;
use crate::commands::Refusal;
use crate::shell::quoted;
use crate::terminal::Terminal;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// This command's library, and the flags that named it.
static LOADED: OnceLock<(Library, String)> = OnceLock::new();

/// A catalog with only the library's game, if the flags name a library.
pub(crate) fn load(args: &GameLibArgs) -> Result<Option<Catalog>, Refusal> {
    // Clap does not relate global flags that stand on either side of the command.
    let refuse = |message: &str| Err(Refusal::Other(message.to_owned()));
    let (path, isolation, flag) = match (&args.game_lib, args.game_timeout, args.in_process) {
        (None, None, false) => return Ok(None),
        (None, ..) => return refuse("--game-timeout and --in-process need --game-lib"),
        (_, Some(_), true) => {
            return refuse("a game has no --game-timeout when it is --in-process");
        }
        (_, Some(timeout), _) if timeout > MAX_TIMEOUT => {
            return refuse("--game-timeout must be at most 24h");
        }
        (Some(path), None, true) => (path, Isolation::None, " --in-process".to_owned()),
        (Some(path), None, false) => (path, Isolation::Process(DEFAULT_TIMEOUT), String::new()),
        (Some(path), Some(timeout), false) => {
            let flag = format!(" --game-timeout {}s", timeout.as_secs_f64());
            (path, Isolation::Process(timeout), flag)
        }
    };
    let library = Library::open(path, isolation).map_err(|why| Refusal::File(path.clone(), why))?;
    let joint = if path.as_os_str().as_encoded_bytes().starts_with(b"-") { '=' } else { ' ' };
    let flags = format!(" --game-lib{joint}{}{flag}", quoted(&path.to_string_lossy()));
    LOADED.get_or_init(|| (library, flags));
    Ok(Some(Catalog::default().with_game(Loaded)))
}

/// What a command that repeats this one needs, each after a space.
pub(crate) fn flags() -> &'static str {
    LOADED.get().map_or("", |(_, flags)| flags)
}

fn library() -> &'static Library {
    &LOADED.get().expect("its catalog is made after it is loaded").0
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

    fn note_undescribed(why: &str) {
        static WARNED: Once = Once::new();
        // `corrupt_state` tries states that no game could read.
        if why != UNREADABLE_STATE {
            let text = warning(&format!("a state is shown only as bytes, because of this: {why}"));
            WARNED.call_once(|| Terminal { is_json: false }.warn(&text));
        }
    }

    fn fail(fault: Fault) -> ! {
        let (kind, verb) = match fault.kind {
            FaultKind::Crash => ("crash", "crashed"),
            FaultKind::Hang => ("hang", "hung"),
            FaultKind::Error => ("game-error", "failed"),
        };
        Breakdown::raise(kind, verb, fault.cause.clone(), fault.to_string())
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
