//! Sessions whose datagrams are read as they pass, and who can be made to say anything.
//!
//! A tick is 10 ms here, so each wait in `docs/sessions.md` is a whole number of ticks.

mod agreeing;
mod fast_path;
mod following;
mod forgery;
mod healing;
mod messages;
mod notes;
mod passing_on;
mod playing;
mod silences;
mod sources;
mod starting;
mod table;
mod tap;
