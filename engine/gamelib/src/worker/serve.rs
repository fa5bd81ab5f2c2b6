//! One game process, seen from within: it answers calls until its input ends.

use std::io;
use std::mem::ManuallyDrop;
use std::os::unix::process::parent_id;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, process, thread};

use lagstorm_core::canonical;
use serde::de::DeserializeOwned;

use super::channel::{CORE, Call, Channel, DONE, REFUSED, messages};
use super::system::{self, Cores};
use super::{affinity, encoded};
use crate::instance::Offer;
use crate::{Fault, Instance, Local, Table, library};

/// The first argument of a game process. The harness's process id follows, and then the library.
pub(super) const FLAG: &str = "--serve-game-lib";

/// Answers are held back no longer, so that the harness's timeout is for each call and not for a batch.
const LONGEST_HOLD: Duration = Duration::from_micros(500);

/// If this process was started to serve a library's game, it does so, and does not return.
pub fn serve_if_asked() {
    let mut arguments = env::args_os().skip(1);
    let harness = arguments.next().filter(|first| first == FLAG).and(arguments.next());
    let Some(harness) = harness.and_then(|id| id.to_str()?.parse::<u32>().ok()) else { return };
    let is_serving = system::spawn_bare(|| {
        let ending = env::args_os().nth(3).map(|library| serve(library.as_ref()));
        let is_dismissed =
            matches!(ending, Some(Err(it)) if it.kind() == io::ErrorKind::UnexpectedEof);
        process::exit(if is_dismissed { 0 } else { 2 })
    });
    // A game in an endless loop would never see its input end, and its destructors might not end.
    while is_serving.is_ok() && parent_id() == harness {
        thread::sleep(Duration::from_millis(500));
    }
    system::kill_group(process::id());
    process::exit(2)
}

fn serve(library: &Path) -> io::Result<()> {
    let (requests, answers) = system::take_sockets()?;
    // The harness takes its closing for the end of this process, which comes after `exit`'s work.
    let mut channel = ManuallyDrop::new(Channel::new(requests, answers));
    system::report_crashes();
    let table = library::load(library).inspect(|table| system::note_library(table.code()));
    let (mut instance, mut batch, mut answer) = (None, Vec::new(), Vec::new());
    let (own_cores, mut harness_core) = (Cores::of_this_thread(), None);
    loop {
        affinity::wait_on(harness_core.take(), own_cores, || {
            channel.flush().and_then(|()| channel.receive())
        })?;
        channel.swap_body(&mut batch);
        let mut flushed_at = Instant::now();
        for (tag, request) in messages(&batch) {
            if tag == CORE {
                harness_core = request.try_into().ok().map(u16::from_le_bytes);
                continue;
            }
            if flushed_at.elapsed() > LONGEST_HOLD {
                channel.flush()?;
                flushed_at = Instant::now();
            }
            let call = Call::from_tag(tag).ok_or(io::ErrorKind::InvalidData)?;
            answer.clear();
            let table = table.as_ref().map_err(Fault::error);
            match table.and_then(|table| act(table, &mut instance, call, request, &mut answer)) {
                Ok(()) => channel.queue(DONE, &answer),
                Err(fault) => {
                    channel.queue(REFUSED, &encoded(&(fault.cause, fault.detail)));
                    break;
                }
            }
        }
    }
}

fn act(
    table: &Arc<Table>,
    instance: &mut Option<Local>,
    call: Call,
    request: &[u8],
    answer: &mut Vec<u8>,
) -> Result<(), Fault> {
    const CREATED: &str = "the harness creates an instance before it uses one";
    match call {
        Call::Open => *answer = encoded(table.facts()),
        Call::Describe => *answer = table.describe(request).transpose()?.unwrap_or_default(),
        Call::ValidateInput => {
            answer.extend_from_slice(request);
            table.validate_input(answer);
        }
        Call::Create => *instance = Some(Local::create(table.clone(), &decoded(request))?),
        Call::Advance => instance.as_mut().expect(CREATED).advance(&decoded(request))?,
        Call::Save => instance.as_mut().expect(CREATED).save(answer)?,
        Call::Load => instance.as_mut().expect(CREATED).load(request)?,
        Call::Confirm => instance.as_mut().expect(CREATED).confirm(&decoded(request))?,
        Call::AcceptResync | Call::AcceptState => {
            let offer =
                if matches!(call, Call::AcceptState) { Offer::FirstState } else { Offer::Resync };
            let (frame, state) = request.split_at(size_of::<u64>());
            let instance = instance.as_mut().expect(CREATED);
            answer.push(instance.accept(offer, decoded(frame), state)?.into());
        }
    }
    Ok(())
}

fn decoded<T: DeserializeOwned>(request: &[u8]) -> T {
    canonical::decode(request).expect("this same build wrote it")
}
