//! One game process, seen from within: it answers calls until its input ends.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use lagstorm_core::canonical;
use serde::de::DeserializeOwned;

use super::channel::{Call, Channel, DONE, REFUSED};
use super::encoded;
use crate::{Fault, Instance, Local, Table, library};

/// The first argument of a game process. The second is its library.
pub(super) const FLAG: &str = "--serve-game-lib";

/// Serves a library's game, if this process was started for that, and gives its exit status.
pub fn serve_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|first| first == FLAG)?;
    let library = PathBuf::from(arguments.next()?);
    thread::spawn(end_with_parent);
    Some(match serve(&library) {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => ExitCode::from(2),
        _ => ExitCode::SUCCESS,
    })
}

/// A game in an endless loop would never see its input end.
fn end_with_parent() {
    let parent = parent_id();
    while parent_id() == parent {
        thread::sleep(Duration::from_millis(500));
    }
    std::process::exit(2);
}

fn serve(library: &Path) -> io::Result<()> {
    let mut channel = Channel::new(io::stdin().as_fd().try_clone_to_owned()?.into());
    let (table, mut instance, mut answer) = (library::load(library), None, Vec::new());
    loop {
        let call = Call::from_tag(channel.receive()?).ok_or(io::ErrorKind::InvalidData)?;
        answer.clear();
        let table = table.as_ref().map_err(Fault::error);
        match table.and_then(|table| act(table, &mut instance, call, channel.body(), &mut answer)) {
            Ok(()) => channel.send(DONE, &answer)?,
            Err(fault) => channel.send(REFUSED, &encoded(&(fault.cause, fault.detail)))?,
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
        Call::Create => *instance = Some(Local::create(table.clone(), &decoded(request))?),
        Call::Advance => instance.as_mut().expect(CREATED).advance(&decoded(request))?,
        Call::Save => instance.as_mut().expect(CREATED).save(answer)?,
        Call::Load => instance.as_mut().expect(CREATED).load(request)?,
        Call::Confirm => instance.as_mut().expect(CREATED).confirm(&decoded(request))?,
        Call::AcceptResync => {
            let (frame, state) = request.split_at(size_of::<u64>());
            let instance = instance.as_mut().expect(CREATED);
            answer.push(instance.accept_resync(decoded(frame), state)?.into());
        }
    }
    Ok(())
}

fn decoded<T: DeserializeOwned>(request: &[u8]) -> T {
    canonical::decode(request).expect("this same build wrote it")
}
