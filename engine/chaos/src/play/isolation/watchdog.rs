//! The thread of a worker that ends it when its game hangs or has too much memory.

use std::io::{BufWriter, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::parent_id;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::time::Duration;
use std::{fs, process, thread};

use super::Limits;
use super::messages::{Answer, Position, send};
use crate::game::calls::Call;

const TICK: Duration = Duration::from_millis(50);

/// How many timeouts a game may take to be made, and the engine between two calls.
const LONG_WAIT: u32 = 30;

/// What a worker's two threads share.
pub(super) struct Shared {
    pub(super) socket: Mutex<BufWriter<UnixStream>>,
    pub(super) is_busy: AtomicBool,
    /// Counted from the start of the task.
    pub(super) checkpoints: AtomicU64,
    /// Its position in [`Call::ALL`], or past the end for none.
    call: AtomicU8,
    pub(super) tasks: AtomicU64,
}

impl Shared {
    pub(super) fn new(socket: UnixStream) -> Self {
        let (is_busy, checkpoints, call, tasks) = Default::default();
        Self { socket: Mutex::new(BufWriter::new(socket)), is_busy, checkpoints, call, tasks }
    }

    /// Gives the checkpoint's number. Only the game's thread calls it.
    #[inline]
    pub(super) fn pass(&self, call: Option<Call>) -> u64 {
        let checkpoint = self.checkpoints.load(Relaxed) + 1;
        self.checkpoints.store(checkpoint, Relaxed);
        self.call.store(call.map_or(u8::MAX, |call| call as u8), Relaxed);
        checkpoint
    }

    fn position(&self) -> Position {
        let call = Call::ALL.get(usize::from(self.call.load(Relaxed))).copied();
        (self.checkpoints.load(Relaxed), call)
    }
}

/// It counts its own ticks rather than read a clock, so a machine that slept has not hung.
pub(super) fn watch(shared: &Shared, limits: Limits, parent: u32) -> ! {
    let (mut before, mut waited) = (None, Duration::ZERO);
    while parent_id() == parent {
        #[expect(clippy::disallowed_methods, reason = "a hang is told by real time")]
        thread::sleep(TICK);
        // While the game's thread waits for the harness to read, it has the socket.
        let socket = shared.socket.try_lock().ok().filter(|_| shared.is_busy.load(Relaxed));
        let Some(mut socket) = socket else { continue };
        let position = shared.position();
        let now = Some((shared.tasks.load(Relaxed), position));
        waited =
            if std::mem::replace(&mut before, now) == now { waited + TICK } else { Duration::ZERO };
        let timeout = match position.1 {
            None | Some(Call::Create) => limits.timeout * LONG_WAIT,
            Some(_) => limits.timeout,
        };
        let last_words = if resident_bytes().is_some_and(|bytes| bytes > limits.memory_bytes) {
            Some(Answer::OutOfMemory(position))
        } else {
            (waited >= timeout).then_some(Answer::Hung(position, timeout))
        };
        let _ = last_words.iter().try_for_each(|it| send(&mut *socket, it));
        if socket.flush().is_err() || last_words.is_some() {
            break;
        }
    }
    process::exit(1)
}

/// `None` on a system other than Linux.
fn resident_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}
