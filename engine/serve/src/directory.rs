//! The task that knows which rooms are open, and sends each joiner to theirs.

use std::collections::BTreeMap;
use std::sync::Arc;

use lagstorm_web::Welcome;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;

use crate::code::Code;
use crate::farewell::Farewell;
use crate::gate::Permit;
use crate::host::Shared;
use crate::room::Room;
use crate::websocket::Line;

/// Someone who wants a seat. Each holds a permit, so a channel of them is bounded.
pub(crate) struct Joiner {
    pub(crate) code: Code,
    pub(crate) permit: Permit,
    pub(crate) way: Way,
}

pub(crate) enum Way {
    Socket(Loan),
    Ticket(oneshot::Sender<Result<Welcome, Farewell>>),
}

/// A WebSocket that goes back to its connection's task to be closed, since that may take a while.
pub(crate) struct Loan {
    pub(crate) line: Box<Line>,
    pub(crate) lender: oneshot::Sender<(Box<Line>, Farewell)>,
}

impl Loan {
    pub(crate) fn give_back(self, farewell: Farewell) {
        let _ = self.lender.send((self.line, farewell));
    }
}

impl Way {
    pub(crate) fn refuse(self, farewell: Farewell) {
        match self {
            Self::Socket(loan) => loan.give_back(farewell),
            Self::Ticket(answer) => _ = answer.send(Err(farewell)),
        }
    }
}

struct Directory {
    shared: Arc<Shared>,
    inboxes: BTreeMap<Code, UnboundedSender<Joiner>>,
    /// A room hands its inbox back, for those who were sent to it as it closed.
    rooms: JoinSet<(Code, UnboundedReceiver<Joiner>)>,
}

pub(crate) async fn run(
    shared: Arc<Shared>,
    mut joiners: UnboundedReceiver<Joiner>,
    mut stopping: watch::Receiver<()>,
) {
    let mut directory = Directory { shared, inboxes: BTreeMap::new(), rooms: JoinSet::new() };
    loop {
        tokio::select! {
            _ = stopping.changed() => break,
            Some(joiner) = joiners.recv() => directory.send_on(joiner),
            Some(closed) = directory.rooms.join_next() => match closed {
                Ok((code, mut inbox)) => {
                    directory.inboxes.remove(&code);
                    while let Ok(joiner) = inbox.try_recv() {
                        directory.send_on(joiner);
                    }
                }
                Err(_panic) => directory.inboxes.retain(|_, inbox| !inbox.is_closed()),
            },
        }
        directory.shared.metrics.rooms.set(directory.inboxes.len() as u64);
    }
    drop((joiners, directory.inboxes));
    while directory.rooms.join_next().await.is_some() {}
    directory.shared.metrics.rooms.set(0);
}

impl Directory {
    fn send_on(&mut self, joiner: Joiner) {
        if let Some(inbox) = self.inboxes.get(&joiner.code) {
            _ = inbox.send(joiner);
        } else if let Err((way, farewell)) = self.open_for(joiner) {
            self.shared.metrics.note_farewell(farewell);
            way.refuse(farewell);
        }
    }

    fn open_for(&mut self, joiner: Joiner) -> Result<(), (Way, Farewell)> {
        if self.inboxes.len() >= self.shared.settings.rooms {
            return Err((joiner.way, Farewell::TooManyRooms));
        }
        let (code, (sender, mut inbox)) = (joiner.code.clone(), mpsc::unbounded_channel());
        let Ok(room) = Room::open(self.shared.clone(), code.clone()) else {
            return Err((joiner.way, Farewell::NoResources));
        };
        self.inboxes.insert(code.clone(), sender);
        self.rooms.spawn(async move {
            room.run(joiner, &mut inbox).await;
            (code, inbox)
        });
        Ok(())
    }
}
