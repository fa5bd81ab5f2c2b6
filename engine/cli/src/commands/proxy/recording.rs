//! `--pcap`, written by a thread of its own so that the disk does not delay packets.
#![expect(clippy::disallowed_methods, reason = "a capture is read beside logs with real times")]

use std::io::{self, BufWriter, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::{Instant, SystemTime};

use lagstorm_report::Capture;

use crate::drafts::Draft;
use crate::out_dir::{OutDir, Slugs};

/// With more than this waiting for the disk, packets are late rather than left out.
const MAX_WAITING: usize = 2048;

pub(super) struct Recording {
    /// Relative to `--out`.
    name: String,
    /// Taken when it is joined.
    writer: Option<JoinHandle<io::Result<Draft>>>,
}

/// When a packet was delivered, from and to whom, and its bytes.
type Delivery = (Instant, [SocketAddr; 2], Vec<u8>);

/// The recording ends when this is dropped, which must come before the recording's own end.
pub(super) struct Tap(SyncSender<Delivery>);

impl Tap {
    pub(super) fn record(&self, ends: [SocketAddr; 2], payload: Vec<u8>) {
        // A writer that has gone says why in `finish`.
        let _ = self.0.send((Instant::now(), ends, payload));
    }
}

impl Recording {
    pub(super) fn start(
        root: &Path,
        scenario: &str,
        listener: SocketAddr,
    ) -> io::Result<(Self, Tap)> {
        // Real traffic cannot be had again, so no capture replaces another. The port keeps apart
        // the proxies that run at one time.
        let stem = format!("proxy/{}-port-{}", Slugs::default().claim(scenario), listener.port());
        let mut names = (1..).map(|number| format!("{stem}-{number}.pcapng"));
        let name = names.find(|name| !root.join(name).exists()).expect("the names never end");
        let mut draft = OutDir::open(root)?.draft(&name)?;
        let (tap, deliveries) = sync_channel(MAX_WAITING);
        let writer = thread::Builder::new()
            .spawn(move || draft.append(|file| write(file, deliveries)).map(|()| draft))?;
        Ok((Self { name, writer: Some(writer) }, Tap(tap)))
    }

    pub(super) fn has_ended(&self) -> bool {
        self.writer.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Gives the file its name, and returns that.
    pub(super) fn finish(mut self) -> io::Result<String> {
        let writer = self.writer.take().expect("only this and `drop` take it");
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?.finish()?;
        Ok(std::mem::take(&mut self.name))
    }
}

/// The process must not end before the thread has handed back the draft, to be removed.
impl Drop for Recording {
    fn drop(&mut self) {
        drop(self.writer.take().map(JoinHandle::join));
    }
}

fn write(file: impl Write, deliveries: Receiver<Delivery>) -> io::Result<()> {
    // The wall clock is read once, so that setting it cannot make the stamps go back.
    let (origin, since_1970) = (Instant::now(), SystemTime::UNIX_EPOCH.elapsed());
    let since_1970 = since_1970.unwrap_or_default();
    let mut capture = Capture::new(BufWriter::new(file))?;
    for (at, [from, to], payload) in deliveries {
        let at = since_1970 + at.duration_since(origin);
        capture.packet(at.as_micros() as u64, from, to, &payload)?;
    }
    capture.into_inner().flush()
}
