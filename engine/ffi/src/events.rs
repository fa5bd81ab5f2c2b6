//! A session's events, each flattened into one struct.

use lagstorm_gamelib::{Prefixed, prefixed};
use lagstorm_rollback::{DropCause, Event, Frame, PeerId};

use crate::handle::with;
use crate::{LagstormSession, LagstormStatus};

/// What happened. Each names the fields of `LagstormEvent` that it sets; the others are 0.
#[repr(u32)]
pub enum LagstormEventKind {
    /// The handshake with `peer` is done.
    Connected = 1,
    /// The settings of `peer` differ from ours, as the text in `data` says. It cannot play.
    Refused = 2,
    /// Frames begin on this peer.
    Started = 3,
    /// `peer` has not been heard for half a second. The match may have to wait.
    Interrupted = 4,
    /// `peer` has been heard again.
    Resumed = 5,
    /// The authentic packets of `peer` now come from another address, and ours go there.
    AddressChanged = 6,
    /// `peer`, which may be this one, is in the match from `frame` on.
    Joined = 7,
    /// `peer` is out of the match after `frame`. `value` is a `LagstormDropCause`.
    Dropped = 8,
    /// `peer` was dropped, but plays on in a match of its own.
    Split = 9,
    /// This spectator or joiner now gets the match from `peer`.
    Following = 10,
    /// This spectator or joiner has lost the match, which is over or out of reach.
    MatchLost = 11,
    /// The spectator `peer` now gets the match from this one.
    SpectatorJoined = 12,
    /// The spectator `peer` no longer does.
    SpectatorLeft = 13,
    /// The automatic input delay is now `value` frames.
    InputDelayChanged = 14,
    /// `peer` has sent the message in `data`.
    Message = 15,
    /// This peer has healed a desync with the state that `peer` had at `frame`.
    Resynced = 16,
    /// The state of `peer` could not be adopted, for the reason in `data`.
    StateRefused = 17,
    /// `peer` has confirmed a different state. The match plays on, and a dump follows.
    Desync = 18,
    /// The desync with `peer` began at `frame`. `data` is its dump, as JSON: write it to a file.
    Dump = 19,
    /// This peer was put out of the match. Its session is over, as after `lagstorm_session_leave`.
    Expelled = 20,
    /// This newcomer's seat is closed. It keeps asking, and joins if the seat is reopened.
    SeatClosed = 21,
    /// The seat of `peer` can be taken again.
    Reopened = 22,
}

/// Why a peer was dropped.
#[repr(u32)]
pub enum LagstormDropCause {
    /// A spectator sees that a peer has gone, but not why.
    Unknown = 0,
    /// No member heard it for the disconnect timeout.
    TimedOut = 1,
    /// It said goodbye.
    Left = 2,
    /// A new process called from its place in the roster.
    Restarted = 3,
    /// It dropped us, or another member of our match.
    DroppedUs = 4,
    /// It has decided some drop or join differently.
    Split = 5,
    /// It could be reached only through the host, which is gone.
    HostLost = 6,
    /// It was put out of the match.
    Expelled = 7,
}

/// Something that happened in a session.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LagstormEvent {
    /// Set it to `sizeof(LagstormEvent)`.
    pub size: u32,
    /// A `LagstormEventKind`.
    pub kind: u32,
    /// A place in the roster.
    pub peer: u32,
    /// A number whose meaning depends on the kind.
    pub value: u32,
    /// A frame.
    pub frame: u64,
    /// Bytes that last until the next event is polled. It is never NULL, and a zero byte follows them.
    pub data: *const u8,
    /// How many there are.
    pub data_size: usize,
}

prefixed!(LagstormEvent ends with data_size);

fn drop_cause(cause: DropCause) -> LagstormDropCause {
    match cause {
        DropCause::TimedOut => LagstormDropCause::TimedOut,
        DropCause::Left => LagstormDropCause::Left,
        DropCause::Restarted => LagstormDropCause::Restarted,
        DropCause::DroppedUs => LagstormDropCause::DroppedUs,
        DropCause::Split => LagstormDropCause::Split,
        DropCause::HostLost => LagstormDropCause::HostLost,
        DropCause::Expelled => LagstormDropCause::Expelled,
        _ => LagstormDropCause::Unknown,
    }
}

/// `None` for an event that C has no kind for.
fn flatten(event: Event, data: &mut Vec<u8>) -> Option<LagstormEvent> {
    use LagstormEventKind as Kind;

    let plain = |kind: Kind| LagstormEvent { kind: kind as u32, ..LagstormEvent::blank() };
    let about = |kind, peer: PeerId| LagstormEvent { peer: peer.index() as u32, ..plain(kind) };
    let at = |kind, peer, frame: Frame| LagstormEvent { frame: frame.get(), ..about(kind, peer) };
    let mut carrying = |event, bytes: Vec<u8>| {
        *data = bytes;
        event
    };
    Some(match event {
        Event::Connected { peer, .. } => about(Kind::Connected, peer),
        Event::Refused { peer, mismatches, .. } => {
            let reasons: Vec<String> = mismatches.iter().map(ToString::to_string).collect();
            carrying(about(Kind::Refused, peer), reasons.join(", ").into())
        }
        Event::Started => plain(Kind::Started),
        Event::Interrupted { peer, .. } => about(Kind::Interrupted, peer),
        Event::Resumed { peer, .. } => about(Kind::Resumed, peer),
        Event::AddressChanged { peer, .. } => about(Kind::AddressChanged, peer),
        Event::Joined { peer, first_frame, .. } => at(Kind::Joined, peer, first_frame),
        Event::Dropped { peer, last_frame, cause, .. } => {
            LagstormEvent { value: drop_cause(cause) as u32, ..at(Kind::Dropped, peer, last_frame) }
        }
        Event::Split { peer, .. } => about(Kind::Split, peer),
        Event::Following { peer, .. } => about(Kind::Following, peer),
        Event::MatchLost => plain(Kind::MatchLost),
        Event::SpectatorJoined { peer, .. } => about(Kind::SpectatorJoined, peer),
        Event::SpectatorLeft { peer, .. } => about(Kind::SpectatorLeft, peer),
        Event::InputDelayChanged { frames, .. } => {
            LagstormEvent { value: frames, ..plain(Kind::InputDelayChanged) }
        }
        Event::Message { peer, bytes, .. } => carrying(about(Kind::Message, peer), bytes),
        Event::Resynced { peer, frame, .. } => at(Kind::Resynced, peer, frame),
        Event::StateRefused { peer, reason, .. } => {
            carrying(about(Kind::StateRefused, peer), reason.into())
        }
        Event::Desync { peer, .. } => about(Kind::Desync, peer),
        Event::Dump { peer, dump, .. } => {
            carrying(at(Kind::Dump, peer, dump.frame), dump.to_json().into())
        }
        Event::Expelled => plain(Kind::Expelled),
        Event::SeatClosed => plain(Kind::SeatClosed),
        Event::Reopened { peer, .. } => about(Kind::Reopened, peer),
        _ => return None,
    })
}

/// Gives the next event, or is empty. None is ever discarded, so call it until then on every tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_poll_event(
    session: *mut LagstormSession,
    event: *mut LagstormEvent,
) -> LagstormStatus {
    unsafe {
        with(session, |playing| {
            // An event that could not be handed over would be lost.
            LagstormEvent::size_at(event)?;
            let (session, data) = (&mut playing.session, &mut playing.event_data);
            data.clear();
            let mut events = std::iter::from_fn(|| session.poll_event());
            let Some(next) = events.find_map(|event| flatten(event, data)) else {
                return Ok(LagstormStatus::Empty);
            };
            data.push(0);
            LagstormEvent { data: data.as_ptr(), data_size: data.len() - 1, ..next }
                .write_to(event)?;
            Ok(LagstormStatus::Ok)
        })
    }
}
