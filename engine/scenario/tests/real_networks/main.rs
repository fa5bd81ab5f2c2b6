//! `netem` and `trace`, from the text of a scenario to the fates of packets.

#![allow(clippy::unwrap_used)]

mod csv_files;
mod named_files;
mod netem_fates;
mod netem_words;
mod ping_output;
mod rig;
mod traces;
