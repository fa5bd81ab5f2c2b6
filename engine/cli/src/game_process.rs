//! Which games a command plays, and in which processes.

use std::sync::OnceLock;
use std::time::Duration;

use lagstorm_chaos::Catalog;
use lagstorm_gamelib::Isolation;

use crate::args::game::GameLibArgs;
use crate::commands::Refusal;
use crate::game_lib;
use crate::shell::quoted;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
#[cfg(unix)]
const DEFAULT_MEBIBYTES: u32 = 4096;

static FLAGS: OnceLock<String> = OnceLock::new();

/// The catalog to use in place of the program's `own`, unless the flags ask for just that.
pub(crate) fn catalog(own: &Catalog, args: &GameLibArgs) -> Result<Option<Catalog>, Refusal> {
    // Clap does not relate global flags that stand on either side of the command.
    let refuse = |message: &str| Err(Refusal::Other(message.to_owned()));
    let timeout = args.game_timeout.unwrap_or(DEFAULT_TIMEOUT);
    if args.in_process && args.game_timeout.is_some() {
        return refuse("a game has no --game-timeout when it is --in-process");
    } else if args.game_memory.is_some() && (args.in_process || args.game_lib.is_some()) {
        return refuse("--game-memory is for a Rust game that is not --in-process");
    } else if timeout > MAX_TIMEOUT {
        return refuse("--game-timeout must be at most 24h");
    }
    FLAGS.get_or_init(|| flags_of(args));
    match (&args.game_lib, args.in_process) {
        (Some(path), true) => game_lib::load(path, Isolation::None).map(Some),
        (Some(path), false) => game_lib::load(path, Isolation::Process(timeout)).map(Some),
        #[cfg(unix)]
        (None, false) => {
            let memory_bytes = u64::from(args.game_memory.unwrap_or(DEFAULT_MEBIBYTES)) << 20;
            Ok(Some(own.isolated(lagstorm_chaos::Limits { timeout, memory_bytes })))
        }
        (None, _) => Ok(None),
    }
}

fn flags_of(
    GameLibArgs { game_lib, game_timeout, game_memory, in_process }: &GameLibArgs,
) -> String {
    let library = game_lib.as_ref().map(|path| {
        let joint = if path.as_os_str().as_encoded_bytes().starts_with(b"-") { '=' } else { ' ' };
        format!(" --game-lib{joint}{}", quoted(&path.to_string_lossy()))
    });
    let timeout = game_timeout.map(|it| format!(" --game-timeout {}s", it.as_secs_f64()));
    let memory = game_memory.map(|it| format!(" --game-memory {it}"));
    let in_process = in_process.then(|| " --in-process".to_owned());
    [library, timeout, memory, in_process].into_iter().flatten().collect()
}

/// What a command that repeats this one needs, each after a space.
pub(crate) fn flags() -> &'static str {
    FLAGS.get().map_or("", String::as_str)
}
