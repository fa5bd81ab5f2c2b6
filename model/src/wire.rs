//! The part of the engine's `wire` module that the machines use.

#[path = "../../engine/rollback/src/wire/codec.rs"]
mod codec;
#[path = "../../engine/rollback/src/wire/status.rs"]
mod status;

pub(crate) use codec::*;
pub(crate) use status::*;

pub(crate) fn encode(message: &impl serde::Serialize, out: &mut Vec<u8>) {
    lagstorm_core::canonical::encode(message, out).expect("a message is plain data");
}
