//! A checked table, and the calls that are made through it.

#![expect(unsafe_code, reason = "this is the C boundary")]

use std::ffi::c_void;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::facts::parse_options;
use crate::{Facts, Fault, LagstormGame, LagstormStep, Prefixed, Setup, optional_text};

const MAX_PLAYERS: u32 = 64;
const MAX_INPUT_BYTES: u32 = 1024;

/// The most that `save` or `describe` may write.
pub(crate) const MAX_WRITTEN_BYTES: usize = 64 << 20;

/// A [`LagstormStep`] that owns its bytes.
#[derive(Default, Serialize, Deserialize)]
pub struct Inputs {
    pub(crate) frame: u64,
    pub(crate) is_resimulation: bool,
    pub(crate) statuses: Vec<u8>,
    pub(crate) bytes: Vec<u8>,
}

/// Why another peer's state is offered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offer {
    /// To heal a desync.
    Resync,
    /// For a joiner or spectator to start from.
    FirstState,
}

/// One instance of a game, wherever it lives.
#[expect(missing_docs, reason = "`LagstormGame` describes them")]
pub trait Instance {
    fn advance(&mut self, inputs: &Inputs) -> Result<(), Fault>;
    fn save(&mut self, state: &mut Vec<u8>) -> Result<(), Fault>;
    fn load(&mut self, state: &[u8]) -> Result<(), Fault>;
    fn confirm(&mut self, inputs: &Inputs) -> Result<(), Fault>;
    fn accept(&mut self, offer: Offer, frame: u64, state: &[u8]) -> Result<bool, Fault>;

    /// Saves, but gives the bytes only when they are asked for. `None` if it does not put off calls.
    fn save_later(&mut self) -> Option<Result<Box<dyn Owed>, Fault>> {
        None
    }

    /// Loads a state that [`save_later`](Self::save_later) gave.
    fn load_later(&mut self, state: &dyn Owed) -> Result<(), Fault> {
        self.load(state.bytes()?)
    }
}

/// A saved state that may not have come from its process yet.
pub trait Owed {
    /// Waits for it.
    fn bytes(&self) -> Result<&[u8], Fault>;

    /// A hash of the play that led to it.
    fn history(&self) -> u64;
}

/// A [`LagstormGame`] that has every function that it must.
pub struct Table {
    functions: LagstormGame,
    facts: Facts,
}

// SAFETY: its text is copied into `facts` and not read again, which leaves numbers and functions.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

const CHECKED: &str = "the table was checked";

impl Table {
    /// Copies and checks a game's table.
    ///
    /// # Safety
    /// `game` is null or as the header describes it, and its functions outlive the result.
    pub unsafe fn read(game: *const LagstormGame) -> Result<Arc<Self>, String> {
        // SAFETY: as the caller promises.
        let functions = unsafe { LagstormGame::blank().overlaid_with(game)? };
        // SAFETY: as the caller promises.
        let facts = unsafe { facts_of(&functions) };
        let facts = facts.map_err(|cause| format!("in the game's table, {cause}"))?;
        Ok(Arc::new(Self { functions, facts }))
    }

    /// What it says about the game.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// An address within the game's code.
    pub fn code(&self) -> *const c_void {
        self.functions.advance.expect(CHECKED) as *const c_void
    }

    /// The JSON that the game gives for a saved state, if it describes itself.
    pub fn describe(&self, state: &[u8]) -> Option<Result<Vec<u8>, Fault>> {
        let (describe, mut json) = (self.functions.describe?, Vec::new());
        let filled = fill(&mut json, 4096, "describe", |buffer| {
            // SAFETY: each pointer goes with its length.
            unsafe {
                describe(state.as_ptr(), state.len(), buffer.as_mut_ptr().cast(), buffer.len())
            }
        });
        Some(filled.map(|()| json))
    }

    /// Has the game bring one player's input within its rules, if it has a function for that.
    pub fn validate_input(&self, input: &mut [u8]) {
        if let Some(validate) = self.functions.validate_input {
            // SAFETY: the pointer goes with its length.
            unsafe { validate(input.as_mut_ptr(), input.len()) };
        }
    }
}

unsafe fn facts_of(game: &LagstormGame) -> Result<Facts, String> {
    // SAFETY: the table's text is null or ends with a zero byte.
    let text = |text, name| unsafe { optional_text(text, name) }.map(Option::unwrap_or_default);
    let name = text(game.name, "name")?;
    let needed = [
        ("name", !name.trim().is_empty()),
        ("advance", game.advance.is_some()),
        ("save", game.save.is_some()),
        ("load", game.load.is_some()),
    ];
    if let Some((missing, _)) = needed.iter().find(|(_, is_there)| !is_there) {
        return Err(format!("`{missing}` is missing"));
    }
    let least = game.min_players.max(1);
    let most = if game.max_players == 0 { MAX_PLAYERS } else { game.max_players };
    for (field, value, min, max) in [
        ("input_size", game.input_size, 1, MAX_INPUT_BYTES),
        ("max_players", most, 1, MAX_PLAYERS),
        ("min_players", least, 1, most),
    ] {
        if !(min..=max).contains(&value) {
            return Err(format!("`{field}` is {value}, but must be from {min} to {max}"));
        }
    }
    // The players share a frame's bytes, and a hunt must not seat more than can.
    let fitting = (MAX_INPUT_BYTES / game.input_size).min(most);
    if fitting < least {
        let size = game.input_size;
        return Err(format!(
            "{least} players with inputs of {size} bytes exceed {MAX_INPUT_BYTES} bytes a frame"
        ));
    }
    Ok(Facts {
        name: name.to_owned(),
        build_id: text(game.build_id, "build_id")?.to_owned(),
        input_size: game.input_size as usize,
        players: least as usize..=fitting as usize,
        options: parse_options(text(game.options, "options")?)?,
        creates: game.create.is_some(),
        describes: game.describe.is_some(),
        confirms: game.confirm.is_some(),
        validates: game.validate_input.is_some(),
    })
}

/// Has `write` fill `buffer`. It is left a byte to spare, which `snprintf` needs.
fn fill(
    buffer: &mut Vec<u8>,
    mut expected: usize,
    function: &str,
    mut write: impl FnMut(&mut [u8]) -> usize,
) -> Result<(), Fault> {
    for _ in 0..2 {
        buffer.clear();
        buffer.resize(expected + 1, 0);
        let size = write(buffer);
        if size <= expected {
            buffer.truncate(size);
            return Ok(());
        }
        if size > MAX_WRITTEN_BYTES {
            let cause = format!("`{function}` asked for over 64 MiB");
            return Err(Fault { detail: format!(": {size} bytes"), ..Fault::error(cause) });
        }
        expected = size;
    }
    Err(Fault::error(format!("`{function}` asked for more room than it had just asked for")))
}

/// An instance in this process.
pub struct Local {
    table: Arc<Table>,
    pointer: *mut c_void,
    is_owned: bool,
    largest_state: usize,
}

impl Local {
    /// An instance that the caller made, and will free.
    ///
    /// # Safety
    /// The table's functions can take `pointer` for as long as the result is used.
    pub unsafe fn borrow(table: Arc<Table>, pointer: *mut c_void) -> Self {
        Self { table, pointer, is_owned: false, largest_state: 0 }
    }

    /// A new instance, from the table's `create`.
    pub fn create(table: Arc<Table>, setup: &Setup) -> Result<Self, Fault> {
        let create = table.functions.create.ok_or_else(|| Fault::error("`create` is missing"))?;
        table.facts.check_players(setup.players).map_err(Fault::error)?;
        let setup = setup.pin().map_err(Fault::error)?;
        let mut pointer = std::ptr::null_mut();
        // SAFETY: both outlive the call.
        if !unsafe { create(setup.get(), &mut pointer) } {
            return Err(Fault::error("`create` gave false"));
        }
        Ok(Self { table, pointer, is_owned: true, largest_state: 0 })
    }

    /// What tells it from other instances.
    pub fn address(&self) -> usize {
        self.pointer.addr()
    }

    fn step(&self, inputs: &Inputs) -> LagstormStep {
        let input_size = self.table.functions.input_size;
        assert_eq!(inputs.bytes.len(), inputs.statuses.len() * input_size as usize);
        LagstormStep {
            size: size_of::<LagstormStep>() as u32,
            players: inputs.statuses.len() as u32,
            frame: inputs.frame,
            inputs: inputs.bytes.as_ptr(),
            statuses: inputs.statuses.as_ptr(),
            input_size,
            is_resimulation: inputs.is_resimulation.into(),
        }
    }
}

// SAFETY, in each: `pointer` is the game's own, and the others go with their lengths.
impl Instance for Local {
    fn advance(&mut self, inputs: &Inputs) -> Result<(), Fault> {
        unsafe { self.table.functions.advance.expect(CHECKED)(self.pointer, &self.step(inputs)) };
        Ok(())
    }

    fn save(&mut self, state: &mut Vec<u8>) -> Result<(), Fault> {
        let save = self.table.functions.save.expect(CHECKED);
        fill(state, self.largest_state, "save", |buffer| unsafe {
            save(self.pointer, buffer.as_mut_ptr(), buffer.len())
        })?;
        self.largest_state = self.largest_state.max(state.len());
        Ok(())
    }

    fn load(&mut self, state: &[u8]) -> Result<(), Fault> {
        let load = self.table.functions.load.expect(CHECKED);
        match unsafe { load(self.pointer, state.as_ptr(), state.len()) } {
            true => Ok(()),
            false => Err(Fault::error("`load` refused a state")),
        }
    }

    fn confirm(&mut self, inputs: &Inputs) -> Result<(), Fault> {
        if let Some(confirm) = self.table.functions.confirm {
            unsafe { confirm(self.pointer, &self.step(inputs)) };
        }
        Ok(())
    }

    fn accept(&mut self, offer: Offer, frame: u64, state: &[u8]) -> Result<bool, Fault> {
        let accept = match offer {
            Offer::Resync => self.table.functions.accept_resync,
            Offer::FirstState => self.table.functions.accept_state,
        };
        let is_wanted =
            accept.is_none_or(|it| unsafe { it(self.pointer, frame, state.as_ptr(), state.len()) });
        // It is loaded next in any case, but then it would be too late to refuse it.
        Ok(is_wanted && self.load(state).is_ok())
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        if let Some(destroy) = self.table.functions.destroy.filter(|_| self.is_owned) {
            // SAFETY: `create` gave it, and nothing uses it after this.
            unsafe { destroy(self.pointer) };
        }
    }
}
