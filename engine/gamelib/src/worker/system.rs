//! What a game process needs of the C library: a bare thread, signals, its process group and its cores.

#![expect(unsafe_code, reason = "this is the C boundary")]

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;
use std::mem::{self, MaybeUninit};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering};

use super::channel::{CRASHED, HEADER_BYTES};

/// What a program's main thread usually has.
const STACK_BYTES: usize = 8 << 20;
const SIGNAL_STACK_BYTES: usize = 128 << 10;

/// A stack that is deeper has most likely overflowed, at no place in particular.
const MAX_FRAMES: usize = 256;
const REPORTED_FRAMES: usize = 3;

static SOCKET: AtomicI32 = AtomicI32::new(-1);
static LIBRARY_BASE: AtomicUsize = AtomicUsize::new(0);

/// Kills the process group that `leader` leads, and so any helpers of the game's.
pub(super) fn kill_group(leader: u32) {
    // SAFETY: it takes only numbers.
    unsafe { libc::kill(-(leader as libc::pid_t), libc::SIGKILL) };
}

/// Takes the sockets off standard input and output, where the game could use them.
pub(super) fn take_sockets() -> io::Result<(UnixStream, UnixStream)> {
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    let take = |standard: BorrowedFd| {
        let socket = standard.try_clone_to_owned()?;
        // SAFETY: both are open, and the standard one stays so.
        match unsafe { libc::dup2(nothing.as_raw_fd(), standard.as_raw_fd()) } {
            0.. => Ok(UnixStream::from(socket)),
            _ => Err(io::Error::last_os_error()),
        }
    };
    let (requests, answers) = (take(io::stdin().as_fd())?, take(io::stdout().as_fd())?);
    SOCKET.store(answers.as_raw_fd(), Ordering::Relaxed);
    Ok((requests, answers))
}

/// Runs `work` on a thread with nothing at its root that catches. A C++ exception then ends the
/// process where it was thrown, and the C++ library prints what it was.
pub(super) fn spawn_bare(work: fn()) -> io::Result<()> {
    type Start = extern "C-unwind" fn(*mut c_void) -> *mut c_void;
    type Expected = extern "C" fn(*mut c_void) -> *mut c_void;

    extern "C-unwind" fn start(work: *mut c_void) -> *mut c_void {
        // SAFETY: it is the `work` of `spawn_bare`.
        let work = unsafe { mem::transmute::<*mut c_void, fn()>(work) };
        work();
        null_mut()
    }

    let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each is initialised before it is read. With no handler to find, nothing unwinds.
    let status = unsafe {
        let start = mem::transmute::<Start, Expected>(start);
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), STACK_BYTES);
        libc::pthread_create(thread.as_mut_ptr(), attributes.as_ptr(), start, work as *mut c_void)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(status)) }
}

/// From now on a crash first tells the harness where it was. A game's own handlers replace these.
pub(super) fn report_crashes() {
    // SAFETY: the stack is never freed, and the handler allocates nothing.
    unsafe {
        // A sanitizer has more to say.
        if !libc::dlsym(libc::RTLD_DEFAULT, c"__asan_init".as_ptr()).is_null() {
            return;
        }
        // Its first call allocates.
        return_addresses(&mut [null_mut()]);
        let ss_sp = libc::malloc(SIGNAL_STACK_BYTES);
        libc::sigaltstack(
            &libc::stack_t { ss_sp, ss_flags: 0, ss_size: SIGNAL_STACK_BYTES },
            null_mut(),
        );
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handle_crash as extern "C" fn(c_int) as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT] {
            libc::sigaction(signal, &action, null_mut());
        }
    }
}

/// Has crashes placed within the library that `function` is in.
pub(super) fn note_library(function: *const c_void) {
    LIBRARY_BASE.store(base_of(function), Ordering::Relaxed);
}

/// Where the library that has `address` is loaded, or 0.
fn base_of(address: *const c_void) -> usize {
    // SAFETY: zeros are a valid `Dl_info`, and `address` is only compared.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        libc::dladdr(address, &mut found);
        found.dli_fbase.addr()
    }
}

#[inline(always)]
fn return_addresses(frames: &mut [*mut c_void]) -> usize {
    #[cfg(any(target_env = "gnu", target_os = "macos"))]
    // SAFETY: the pointer goes with its length.
    return unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as c_int) } as usize;
    #[cfg(not(any(target_env = "gnu", target_os = "macos")))]
    return frames[..0].len();
}

extern "C" fn handle_crash(signal: c_int) {
    /// This function and the system's way into it come before the instruction that failed.
    const FAILING_FRAME: usize = 2;

    let (mut frames, base) = ([null_mut(); MAX_FRAMES], LIBRARY_BASE.load(Ordering::Relaxed));
    let depth = return_addresses(&mut frames);
    let frames = frames[..depth % MAX_FRAMES].iter().enumerate();
    let own = frames.filter(|(_, frame)| base != 0 && base_of(**frame) == base);
    // A return address is just past its call.
    let offsets =
        own.map(|(index, frame)| frame.addr() - base - usize::from(index > FAILING_FRAME));
    let (mut message, mut length) = ([0; HEADER_BYTES + 8 * REPORTED_FRAMES], 0);
    for (place, offset) in message[HEADER_BYTES..].as_chunks_mut().0.iter_mut().zip(offsets) {
        (*place, length) = ((offset as u64).to_le_bytes(), length + 8);
    }
    (message[0], message[1]) = (CRASHED, length as u8);
    // SAFETY: the pointer goes with its length. The signal now has its default action.
    unsafe {
        libc::write(SOCKET.load(Ordering::Relaxed), message.as_ptr().cast(), HEADER_BYTES + length);
        libc::raise(signal);
    }
}

/// The cores that a thread may run on, a bit for each. Only Linux is asked to keep to them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cores([u64; 16]);

impl Cores {
    pub(super) fn only(core: u16) -> Self {
        let (word, bit) = (usize::from(core / 64), core % 64);
        Self(std::array::from_fn(|index| u64::from(index == word) << bit))
    }

    pub(super) fn of_this_thread() -> Option<Self> {
        #[cfg(target_os = "linux")]
        {
            let mut cores = Self([0; 16]);
            // SAFETY: the pointer goes with its length.
            let status =
                unsafe { libc::sched_getaffinity(0, size_of::<Self>(), (&raw mut cores.0).cast()) };
            (status == 0).then_some(cores)
        }
        #[cfg(not(target_os = "linux"))]
        None
    }

    /// Gives whether this thread now has just these.
    pub(super) fn apply(&self) -> bool {
        #[cfg(target_os = "linux")]
        // SAFETY: the pointer goes with its length.
        return unsafe { libc::sched_setaffinity(0, size_of::<Self>(), self.0.as_ptr().cast()) }
            == 0;
        #[cfg(not(target_os = "linux"))]
        false
    }
}

pub(super) fn current_core() -> Option<u16> {
    #[cfg(target_os = "linux")]
    // SAFETY: it takes nothing.
    return unsafe { libc::sched_getcpu() }.try_into().ok();
    #[cfg(not(target_os = "linux"))]
    None
}
