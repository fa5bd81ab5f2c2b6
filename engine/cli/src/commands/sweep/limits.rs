//! What a sweep counts as playable: by its flags, or else by its scenario, or else by default.

use lagstorm_chaos::sweep::{AuthorityLimits, Limits, RollbackLimits};
use lagstorm_rollback::MAX_INPUT_DELAY;
use lagstorm_scenario::{Mode, Named};

use super::Cells;
use crate::args::authoring::SweepArgs;

const DEFAULT_MAX_STALL: f64 = 0.02;
const DEFAULT_MAX_INPUT_DELAY: u32 = 10;
const DEFAULT_MAX_CORRECTED: f64 = 0.05;
const DEFAULT_MAX_UNDERRUN: f64 = 0.1;

pub(super) fn of(args: &SweepArgs, cells: &Cells) -> Result<Limits, String> {
    let (mode, expect) = (cells[0].1.mode, &cells[0].1.expect);
    if cells.iter().any(|(_, scenario)| scenario.mode != mode) {
        return Err("`mode` cannot be varied, as each is judged by figures of its own".to_owned());
    }
    refuse_flags_of_another_mode(args, mode)?;
    let windows = cells.iter().flat_map(|(_, it)| &it.peers).map(|it| it.session.max_prediction);
    let expected_delay = expect.max_input_delay.map(|it| it.min(MAX_INPUT_DELAY.into()) as u32);
    Ok(match mode {
        Mode::Authority => Limits::Authority(AuthorityLimits {
            max_corrected: args
                .max_corrected
                .or(expect.max_corrected)
                .unwrap_or(DEFAULT_MAX_CORRECTED),
            max_underrun: args.max_underrun.or(expect.max_underrun).unwrap_or(DEFAULT_MAX_UNDERRUN),
        }),
        _ => Limits::Rollback(RollbackLimits {
            max_stall: args.max_stall.or(expect.max_stall).unwrap_or(DEFAULT_MAX_STALL),
            max_input_delay: args
                .max_input_delay
                .or(expected_delay)
                .unwrap_or(DEFAULT_MAX_INPUT_DELAY),
            max_window: args.max_window.or(windows.max()).unwrap_or_default(),
        }),
    })
}

fn refuse_flags_of_another_mode(args: &SweepArgs, mode: Mode) -> Result<(), String> {
    let flags = [
        ("--max-stall", args.max_stall.is_some(), Mode::Rollback),
        ("--max-input-delay", args.max_input_delay.is_some(), Mode::Rollback),
        ("--max-window", args.max_window.is_some(), Mode::Rollback),
        ("--max-corrected", args.max_corrected.is_some(), Mode::Authority),
        ("--max-underrun", args.max_underrun.is_some(), Mode::Authority),
    ];
    match flags.into_iter().find(|&(_, is_given, its_mode)| is_given && its_mode != mode) {
        Some((flag, _, its_mode)) => Err(format!(
            "{flag} is for {} mode, but the scenario is in {} mode",
            its_mode.name(),
            mode.name()
        )),
        None => Ok(()),
    }
}
