//! Watching and verifying a recorded match.

use std::ffi::c_void;
use std::sync::Arc;

use lagstorm_gamelib::{
    ForeignGame, LagstormGame, LagstormSetup, Local, PinnedSetup, Prefixed, Setup, Table, prefixed,
};
use lagstorm_rollback::replay::{Ending, Record, Replay};
use lagstorm_rollback::{Game, Step};

use crate::LagstormStatus;
use crate::arguments::{Out, slice};
use crate::current::Current;
use crate::handle::{Handle, Opaque, free, with};
use crate::status::{Failure, guard};

/// A recorded match, and how far it has been watched.
pub struct LagstormReplay(Handle<Watching>);

pub(crate) struct Watching {
    replay: Replay,
    table: Arc<Table>,
    setup: PinnedSetup,
    next_record: usize,
}

impl Opaque for LagstormReplay {
    const NAME: &str = "replay";
    type Content = Watching;

    fn handle(&self) -> &Handle<Watching> {
        &self.0
    }
}

/// What playing a replay's inputs again came to.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LagstormVerification {
    /// Set it to `sizeof(LagstormVerification)`.
    pub size: u32,
    /// Not 0 if no frame differs and the file was not edited.
    pub passed: u32,
    /// How many checksums were as recorded.
    pub matched_frames: u64,
    /// The first frame whose checksum differs, if `has_diverged`.
    pub diverged_frame: u64,
    /// Not 0 if one does.
    pub has_diverged: u32,
    /// Not 0 if the file has its end. One that is cut off can still pass.
    pub is_whole: u32,
}

prefixed!(LagstormVerification ends with is_whole);

impl Watching {
    fn new(file: &[u8], table: Arc<Table>) -> Result<Self, Failure> {
        let unfit = |cause: String| Failure(LagstormStatus::BadReplay, cause);
        let replay = Replay::read(file)?;
        let (header, game) = (replay.header(), table.facts());
        if header.game != game.name {
            return Err(unfit(format!(
                "it is a replay of {:?}, not of {:?}",
                header.game, game.name
            )));
        }
        game.check_players(header.players()).map_err(unfit)?;
        let setup = Setup::recorded(header.players(), &header.setup);
        for (key, value) in &setup.options {
            game.read_option(&format!("{key}={value}")).map_err(unfit)?;
        }
        Ok(Self { setup: setup.pin().map_err(unfit)?, replay, table, next_record: 0 })
    }

    unsafe fn game(&self, instance: *mut c_void) -> ForeignGame<Current> {
        // SAFETY: it is the caller's instance of this game, and is used for one call.
        ForeignGame::new(Box::new(unsafe { Local::borrow(self.table.clone(), instance) }))
    }
}

/// Reads the bytes of a replay file of `game`, or sets `*replay` to NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_replay_new(
    game: *const LagstormGame,
    bytes: *const u8,
    size: usize,
    replay: *mut *mut LagstormReplay,
) -> LagstormStatus {
    guard(|| unsafe {
        let out = Out::new(replay, "replay")?;
        out.set(std::ptr::null_mut());
        let table = Table::read(game)?;
        let watching = Watching::new(slice(bytes, size, "bytes")?, table.clone())?;
        out.set(Box::into_raw(Box::new(LagstormReplay(Handle::new(table, watching)))));
        Ok(LagstormStatus::Ok)
    })
}

/// Frees a replay, or does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_replay_free(replay: *mut LagstormReplay) -> LagstormStatus {
    unsafe { free(replay) }
}

/// Gives what to make a new instance from. Its pointers last until the replay is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_replay_setup(
    replay: *mut LagstormReplay,
    setup: *mut LagstormSetup,
) -> LagstormStatus {
    unsafe {
        with(replay, |watching| {
            watching.setup.get().write_to(setup)?;
            Ok(LagstormStatus::Ok)
        })
    }
}

/// Plays the whole match on a new `instance`, and compares every checksum.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_replay_verify(
    replay: *mut LagstormReplay,
    instance: *mut c_void,
    verification: *mut LagstormVerification,
) -> LagstormStatus {
    unsafe {
        with(replay, |watching| {
            LagstormVerification::size_at(verification)?;
            let found = watching.replay.verify(&mut watching.game(instance))?;
            let diverged = found.divergences.first().map(|first| first.frame.get());
            let figures = LagstormVerification {
                size: 0,
                passed: found.passed.into(),
                matched_frames: found.matched_frames,
                diverged_frame: diverged.unwrap_or(0),
                has_diverged: diverged.is_some().into(),
                is_whole: matches!(watching.replay.ending(), Ending::Finished).into(),
            };
            figures.write_to(verification)?;
            Ok(LagstormStatus::Ok)
        })
    }
}

/// Plays the next frame on `instance`, which must be new for the first, or is empty at the end. `frame`
/// is optional, and gets its number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_replay_step(
    replay: *mut LagstormReplay,
    instance: *mut c_void,
    frame: *mut u64,
) -> LagstormStatus {
    unsafe {
        with(replay, |watching| {
            let mut game = watching.game(instance);
            while let Some(record) = watching.replay.records().get(watching.next_record) {
                match record {
                    Record::Keyframe(keyframe) if keyframe.adopted_from.is_some() => {
                        game.load(&keyframe.snapshot()?);
                    }
                    Record::Frame(recorded) => {
                        game.advance(&Step::new(recorded.frame, &recorded.inputs()?));
                        watching.next_record += 1;
                        Out::new(frame, "frame")
                            .iter()
                            .for_each(|out| out.set(recorded.frame.get()));
                        return Ok(LagstormStatus::Ok);
                    }
                    _ => {}
                }
                watching.next_record += 1;
            }
            Ok(LagstormStatus::Empty)
        })
    }
}
