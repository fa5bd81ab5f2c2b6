//! What every role does with a link's reliable lanes.

use lagstorm_core::Time;
use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::Payload;

use crate::Event;
use crate::context::Context;
use crate::wire::{self, ControlMessage};

/// With this many events unread, messages wait, and then so do their senders.
const MAX_UNREAD_EVENTS: usize = 1024;

pub(super) fn handle<I, S, A: Clone + PartialEq>(
    cx: &mut Context<I, S, A>,
    slot: usize,
    payload: &Payload,
) -> Result<(), Malformed> {
    cx.peers.link_mut(slot).map_or(Ok(()), |link| link.lanes.handle(payload.bytes))
}

/// Hands the game a slot's messages, and gives the next of the session's own.
pub(super) fn read<I, S, A: Clone + PartialEq>(
    cx: &mut Context<I, S, A>,
    slot: usize,
) -> Option<ControlMessage> {
    let (peer, save_interval) = (cx.id(slot), cx.config.settings.save_interval.into());
    let lanes = &mut cx.peers.connections[slot].link_mut()?.lanes;
    while cx.events.len() < MAX_UNREAD_EVENTS
        && let Some(bytes) = lanes.messages.poll_message()
    {
        cx.events.push_back(Event::Message { peer, bytes });
    }
    std::iter::from_fn(|| ControlMessage::poll(&mut lanes.control)).find(|message| match message {
        // There is nowhere to keep a state for a frame that is never saved.
        ControlMessage::Start { state, .. } | ControlMessage::Resync { state, .. } => {
            state.frame.is_multiple_of(save_interval)
        }
        _ => true,
    })
}

/// A peer that has long been silent may have gone, so it is tried only now and then.
pub(super) fn send_to_outsider<I, S, A: Clone + PartialEq>(
    cx: &mut Context<I, S, A>,
    slot: usize,
    now: Time,
) {
    if cx.peers.silence(slot, now) < cx.config.silences.timeout || cx.is_new_second() {
        cx.peers.send_fragments(slot, wire::FRAGMENT_CHANNEL, now);
    }
}
