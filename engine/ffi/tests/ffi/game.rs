//! A game behind a table, which sums its inputs and can be told to go wrong.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use lagstorm_ffi::*;
use lagstorm_gamelib::{LagstormGame, LagstormStep, Prefixed};

#[derive(Default)]
pub struct Tally {
    /// The state: each player's sum, and a number that is not described.
    pub sums: [u32; 4],
    /// The frame at which it adds to one of those by mistake.
    pub slip: Option<(u64, usize)>,
    pub refuses: Option<fn([u32; 4]) -> bool>,
    pub vetoes: bool,
    pub vetoes_first_state: bool,
    pub confirmed: Vec<(u64, Vec<u8>, Vec<u8>)>,
    pub resimulations: u32,
    /// A session that it tries to use and free, and what came of that.
    pub meddles: Option<(*mut LagstormSession, Vec<LagstormStatus>)>,
}

impl Tally {
    pub fn pointer(&mut self) -> *mut c_void {
        (&raw mut *self).cast()
    }
}

fn tally<'a>(instance: *mut c_void) -> &'a mut Tally {
    unsafe { &mut *instance.cast() }
}

fn inputs(step: &LagstormStep) -> &[u8] {
    unsafe { std::slice::from_raw_parts(step.inputs, (step.players * step.input_size) as usize) }
}

extern "C" fn advance(instance: *mut c_void, step: *const LagstormStep) {
    let (game, step) = (tally(instance), unsafe { &*step });
    for (sum, input) in game.sums.iter_mut().zip(inputs(step).chunks(2)) {
        *sum += u32::from(input[0]) + u32::from(input[1]);
    }
    if let Some((_, index)) = game.slip.filter(|(frame, _)| *frame == step.frame) {
        game.sums[index] += 1;
    }
    game.resimulations += step.is_resimulation;
    if let Some((session, statuses)) = &mut game.meddles {
        statuses
            .extend(unsafe { [lagstorm_session_leave(*session), lagstorm_session_free(*session)] });
    }
}

extern "C" fn save(instance: *mut c_void, buffer: *mut u8, capacity: usize) -> usize {
    let state = tally(instance).sums.map(u32::to_le_bytes).concat();
    if state.len() <= capacity {
        unsafe { buffer.copy_from(state.as_ptr(), state.len()) };
    }
    state.len()
}

fn sums(state: *const u8, size: usize) -> [u32; 4] {
    let words = unsafe { std::slice::from_raw_parts(state, size) }.as_chunks().0;
    std::array::from_fn(|index| u32::from_le_bytes(words[index]))
}

extern "C" fn load(instance: *mut c_void, state: *const u8, size: usize) -> bool {
    let (game, sums) = (tally(instance), sums(state, size));
    let is_refused = game.refuses.is_some_and(|refuses| refuses(sums));
    game.sums = if is_refused { game.sums } else { sums };
    !is_refused
}

extern "C" fn describe(state: *const u8, size: usize, json: *mut c_char, capacity: usize) -> usize {
    let text = format!(r#"{{"sums": {:?}, "after": 0}}"#, &sums(state, size)[..3]);
    unsafe { json.copy_from(text.as_ptr().cast(), text.len().min(capacity)) };
    text.len()
}

extern "C" fn confirm(instance: *mut c_void, step: *const LagstormStep) {
    let step = unsafe { &*step };
    let statuses = unsafe { std::slice::from_raw_parts(step.statuses, step.players as usize) };
    tally(instance).confirmed.push((step.frame, inputs(step).to_vec(), statuses.to_vec()));
}

extern "C" fn accept_resync(instance: *mut c_void, _: u64, _: *const u8, _: usize) -> bool {
    !tally(instance).vetoes
}

extern "C" fn accept_state(instance: *mut c_void, _: u64, _: *const u8, _: usize) -> bool {
    !tally(instance).vetoes_first_state
}

pub fn table() -> LagstormGame {
    LagstormGame {
        input_size: 2,
        max_players: 3,
        name: c"tally".as_ptr(),
        options: c"map=dust|ice rounds=1..9".as_ptr(),
        advance: Some(advance),
        save: Some(save),
        load: Some(load),
        describe: Some(describe),
        confirm: Some(confirm),
        accept_resync: Some(accept_resync),
        accept_state: Some(accept_state),
        ..LagstormGame::blank()
    }
}

pub fn new_replay(game: &LagstormGame, file: &[u8]) -> (LagstormStatus, *mut LagstormReplay) {
    let mut replay = null_mut();
    (unsafe { lagstorm_replay_new(game, file.as_ptr(), file.len(), &mut replay) }, replay)
}
