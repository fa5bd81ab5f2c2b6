//! Tokio, for real sockets and for signals.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// As a shell reports a process that Ctrl-C has ended.
pub(crate) const INTERRUPTED_STATUS: u8 = 130;

pub(crate) fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// One with a thread for each core, or so many.
pub(crate) fn busy_runtime(threads: Option<u16>) -> io::Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    threads.map(|threads| builder.worker_threads(threads.into()));
    builder.enable_all().build()
}

/// Runs `work` on this thread, as a game need not be `Send`.
pub(crate) fn block_on<T, E: From<io::Error>>(
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    runtime()?.block_on(work)
}

/// Counts [`StopSignal`]s for a command that is not async. The third ends the process, since a game
/// that hangs would otherwise never let it end.
pub(crate) struct Interrupts(Arc<AtomicU32>);

impl Interrupts {
    /// `acknowledge` is called on the first, as the work in hand may take a while to end.
    pub(crate) fn catch(acknowledge: impl Fn() + Send + 'static) -> io::Result<Self> {
        let runtime = runtime()?;
        let mut signal = runtime.block_on(async { StopSignal::catch() })?;
        let count = Arc::new(AtomicU32::new(0));
        let interrupts = Self(count.clone());
        std::thread::Builder::new().spawn(move || {
            for _ in 0..3 {
                runtime.block_on(signal.arrives());
                if count.fetch_add(1, Relaxed) == 0 {
                    acknowledge();
                }
            }
            std::process::exit(INTERRUPTED_STATUS.into())
        })?;
        Ok(interrupts)
    }

    pub(crate) fn count(&self) -> u32 {
        self.0.load(Relaxed)
    }
}

/// Ctrl-C, or a service manager's request to stop. Both are caught from the moment this is made.
pub(crate) struct StopSignal {
    #[cfg(unix)]
    signals: [tokio::signal::unix::Signal; 2],
    #[cfg(windows)]
    ctrl_c: tokio::signal::windows::CtrlC,
}

#[cfg(unix)]
impl StopSignal {
    pub(crate) fn catch() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self { signals: [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?] })
    }

    pub(crate) async fn arrives(&mut self) {
        let [interrupt, terminate] = &mut self.signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
impl StopSignal {
    pub(crate) fn catch() -> io::Result<Self> {
        Ok(Self { ctrl_c: tokio::signal::windows::ctrl_c()? })
    }

    pub(crate) async fn arrives(&mut self) {
        self.ctrl_c.recv().await;
    }
}
