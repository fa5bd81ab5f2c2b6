//! The structs that a game sees. Their comments become those of `lagstorm.h`.

use std::ffi::{c_char, c_void};

/// How far an input can be trusted. A right guess is not simulated again, so the state must not
/// depend on whether an input was predicted or confirmed. It may depend on its being absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum LagstormInputStatus {
    /// The player really pressed this.
    Confirmed = 0,
    /// A guess. The frame is simulated again if it turns out wrong.
    Predicted = 1,
    /// The player is not in the match, and the input is all zeros.
    Absent = 2,
}

/// What an instance of a game starts from.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LagstormSetup {
    /// The size of this struct.
    pub size: u32,
    /// How many players the match has.
    pub players: u32,
    /// The same on every peer: seed the game's own randomness with it.
    pub seed: u64,
    /// The options that were given, each as `key=value`.
    pub options: *const *const c_char,
    /// How many there are.
    pub option_count: usize,
    /// The `setup_data` of a recorded session, and otherwise empty.
    pub data: *const c_char,
}

/// One frame's inputs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LagstormStep {
    /// The size of this struct.
    pub size: u32,
    /// How many players the match has.
    pub players: u32,
    /// The frame whose state this step produces. The first is 1.
    pub frame: u64,
    /// Each player's `input_size` bytes, end to end. A remote player's may be any bytes that
    /// `validate_input` lets through.
    pub inputs: *const u8,
    /// Each player's `LagstormInputStatus`.
    pub statuses: *const u8,
    /// The game's `input_size`.
    pub input_size: u32,
    /// Not 0 if this frame has been simulated before. Use it to skip cosmetic work only.
    pub is_resimulation: u32,
}

/// A game. Sessions and the harness run the same table.
///
/// Pointers that its functions are given last only for the call. No exception or `longjmp` may
/// leave one of them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LagstormGame {
    /// Set it to `sizeof(LagstormGame)`.
    pub size: u32,
    /// The bytes in one player's input, from 1 to 1,024. All zeros is the neutral input.
    pub input_size: u32,
    /// The fewest players that a match can have. 0 means 1.
    pub min_players: u32,
    /// The most. 0 means 64.
    pub max_players: u32,
    /// The game's name, in handshakes, dumps, replays and scenarios.
    pub name: *const c_char,
    /// Optional. Builds that may play each other have the same one.
    pub build_id: *const c_char,
    /// Optional. The options that the game takes, as in `map=dust|ice rounds=1..9`.
    pub options: *const c_char,
    /// Makes an instance at frame 0, or gives false if it cannot. It sets `*instance` to the pointer
    /// that the other functions get. A game that lives in globals resets them, and leaves it NULL.
    /// Only the harness calls it.
    pub create: Option<
        unsafe extern "C" fn(setup: *const LagstormSetup, instance: *mut *mut c_void) -> bool,
    >,
    /// Optional. Frees what `create` made.
    pub destroy: Option<unsafe extern "C" fn(instance: *mut c_void)>,
    /// Simulates one frame. The same state and inputs must give the same state on every machine.
    pub advance: Option<unsafe extern "C" fn(instance: *mut c_void, step: *const LagstormStep)>,
    /// Gives the size of the state, and writes it to `buffer` if it fits. If not, it is called again
    /// with more room. States are compared byte by byte, so leave out pointers and padding. `buffer`
    /// starts as zeros. A state may take 64 MiB, but only one under 16 MiB can go to another peer.
    pub save: Option<
        unsafe extern "C" fn(instance: *mut c_void, buffer: *mut u8, capacity: usize) -> usize,
    >,
    /// Returns to a saved state. One from another peer or a file may be any bytes at all: give
    /// false, and change nothing, for those that `save` could not have written. That refuses a
    /// resync or a joiner's state; at any other time it is `LAGSTORM_STATUS_GAME`.
    pub load:
        Option<unsafe extern "C" fn(instance: *mut c_void, state: *const u8, size: usize) -> bool>,
    /// Optional. Writes a saved state as a JSON object, so that dumps can name fields, and gives its
    /// length as `snprintf` does. It has no instance, and must check `state` as `load` does. It gives
    /// 0 for one that it cannot read.
    pub describe: Option<
        unsafe extern "C" fn(
            state: *const u8,
            size: usize,
            json: *mut c_char,
            capacity: usize,
        ) -> usize,
    >,
    /// Optional. Called once for each frame, in order, when no rollback can change it any more. Play
    /// sounds and grant rewards here. It must not change the simulation. A replay does not call it.
    pub confirm: Option<unsafe extern "C" fn(instance: *mut c_void, step: *const LagstormStep)>,
    /// Optional. Whether to give up this peer's state for another's, after a desync.
    pub accept_resync: Option<
        unsafe extern "C" fn(
            instance: *mut c_void,
            frame: u64,
            state: *const u8,
            size: usize,
        ) -> bool,
    >,
    /// Optional. Whether to start from another peer's state, as a joiner or a spectator. Refuse one
    /// that the game's rules could not have led to.
    pub accept_state: Option<
        unsafe extern "C" fn(
            instance: *mut c_void,
            frame: u64,
            state: *const u8,
            size: usize,
        ) -> bool,
    >,
    /// Optional. Brings one player's input within what a player could have pressed, in place.
    /// `advance` is given no input that has not been through it. It has no instance, must do the
    /// same on every machine, and must leave a valid input, such as all zeros, as it is.
    pub validate_input: Option<unsafe extern "C" fn(input: *mut u8, size: usize)>,
}

crate::prefixed!(LagstormSetup ends with data, LagstormGame ends with accept_resync);
