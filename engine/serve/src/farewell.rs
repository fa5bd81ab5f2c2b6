//! Why a client is turned away, or let go.

use hyper::StatusCode;
use tungstenite::protocol::frame::coding::CloseCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Farewell {
    Left,
    Stopping,
    BadCode,
    ForeignOrigin,
    RoomFull,
    TooManyRooms,
    TooManyClients,
    TooManyFromSource,
    NoResources,
    OtherBuild,
    NeverJoined,
    Silent,
    Malformed,
    Oversized,
    Flooding,
    Slow,
}

impl Farewell {
    pub(crate) const REFUSALS: [Self; 7] = [
        Self::BadCode,
        Self::ForeignOrigin,
        Self::RoomFull,
        Self::TooManyRooms,
        Self::TooManyClients,
        Self::TooManyFromSource,
        Self::NoResources,
    ];
    pub(crate) const DROPS: [Self; 7] = [
        Self::OtherBuild,
        Self::NeverJoined,
        Self::Silent,
        Self::Malformed,
        Self::Oversized,
        Self::Flooding,
        Self::Slow,
    ];
    pub(crate) const COUNT: usize = Self::Slow as usize + 1;

    /// Its label in the metrics, and what the client is told: at most 123 bytes, for a close frame.
    pub(crate) fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Left => ("left", "goodbye"),
            Self::Stopping => ("stopping", "the server has stopped"),
            Self::BadCode => ("code", "a room's code is 1 to 32 letters, digits or hyphens"),
            Self::ForeignOrigin => ("origin", "pages of that site may not connect; see --origin"),
            Self::RoomFull => ("room_full", "the room is full"),
            Self::TooManyRooms => ("rooms", "the server has as many rooms as it allows"),
            Self::TooManyClients => ("clients", "the server has as many clients as it allows"),
            Self::TooManyFromSource => ("source", "too many clients come from this address"),
            Self::NoResources => ("resources", "the server has no UDP port or file to spare"),
            Self::OtherBuild => ("build", "the client is of another build than the server"),
            Self::NeverJoined => ("never_joined", "the client did not take its seat in time"),
            Self::Silent => ("silent", "the client was silent for too long"),
            Self::Malformed => ("malformed", "the client sent a malformed message"),
            Self::Oversized => ("oversized", "the client sent a message of over 1,200 bytes"),
            Self::Flooding => ("flooding", "the client sent too much, too fast"),
            Self::Slow => ("slow", "the client did not keep up with what it was sent"),
        }
    }

    pub(crate) fn close_code(self) -> CloseCode {
        match self {
            Self::Left => CloseCode::Normal,
            Self::Stopping => CloseCode::Away,
            Self::Oversized => CloseCode::Size,
            _ if self.status() == StatusCode::SERVICE_UNAVAILABLE => CloseCode::Again,
            _ => CloseCode::Policy,
        }
    }

    pub(crate) fn status(self) -> StatusCode {
        match self {
            Self::ForeignOrigin => StatusCode::FORBIDDEN,
            Self::TooManyFromSource => StatusCode::TOO_MANY_REQUESTS,
            Self::Stopping
            | Self::RoomFull
            | Self::TooManyRooms
            | Self::TooManyClients
            | Self::NoResources => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        }
    }
}
