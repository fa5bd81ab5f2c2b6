//! Reads the command line. A usage error is a refusal too, and must not leave an earlier report in
//! `--out` for CI to take as this command's.

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

use crate::args::{Args, DEFAULT_OUT, ReportingCommand};
use crate::claim::Claim;
use crate::commands::check_out_is_no_shard;

pub(crate) fn parse_or_exit() -> Args {
    Args::try_parse().unwrap_or_else(|error| {
        // Help and the version are no errors.
        if error.use_stderr() {
            report(&error.to_string());
        }
        error.exit()
    })
}

fn report(message: &str) {
    let Ok(matches) = Args::command().ignore_errors(true).try_get_matches() else { return };
    let Some(command) = matches.subcommand_name().filter(|it| ReportingCommand::has_subcommand(it))
    else {
        return;
    };
    let mut words: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let Some(out) = take_out(&mut words) else { return };
    if command != "merge" || check_out_is_no_shard(&words, &out).is_ok() {
        // The exit status and standard error say it too.
        let _ = Claim::refuse_usage(command, &out, message);
    }
}

/// Takes the value of `--out` from among `words`, as clap reads no further than the first error.
/// `None` if that flag is itself at fault.
fn take_out(words: &mut Vec<PathBuf>) -> Option<PathBuf> {
    let is_the_flag = |word: &PathBuf| word.as_os_str().as_encoded_bytes().starts_with(b"--ou");
    let Some(position) = words.iter().position(is_the_flag) else {
        return Some(DEFAULT_OUT.into());
    };
    match words.remove(position).to_str()? {
        "--out" => {
            let value = (position < words.len()).then(|| words.remove(position));
            value.filter(|value| !value.as_os_str().as_encoded_bytes().starts_with(b"-"))
        }
        flag => flag.strip_prefix("--out=").filter(|value| !value.is_empty()).map(PathBuf::from),
    }
}
