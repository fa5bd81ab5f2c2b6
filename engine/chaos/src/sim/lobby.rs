//! The lobby that ships, as a process.

use std::time::Duration;

use lagstorm_core::Time;
use lagstorm_net::{LobbyDriver, LobbyLimits};

use super::socket::Socket;
use super::{Machine, Process, ProcessError};

/// A new lobby gives out no slot for this long, so the first is taken to have been up already.
const HEAD_START: Duration = Duration::from_secs(2);

/// It also wakes for each datagram, and its sweeps are no more frequent than this.
const IDLE_WAIT: Duration = Duration::from_secs(1);

pub(super) struct LobbyProcess {
    driver: LobbyDriver<Socket>,
    head_start: Duration,
}

impl LobbyProcess {
    pub(super) fn new(socket: &Socket, entropy: u64, is_first: bool) -> Result<Self, ProcessError> {
        // What it relays keeps its label.
        socket.label_next(None);
        let driver = LobbyDriver::new(socket.clone(), LobbyLimits::default(), entropy.into())?;
        Ok(Self { driver, head_start: if is_first { HEAD_START } else { Duration::ZERO } })
    }
}

impl Process for LobbyProcess {
    fn wake(&mut self, machine: &mut Machine<'_>) -> Result<Time, ProcessError> {
        machine.socket.set_clock(machine.now + self.head_start);
        self.driver.turn();
        Ok(machine.now + if machine.socket.waiting() > 0 { Duration::ZERO } else { IDLE_WAIT })
    }
}
