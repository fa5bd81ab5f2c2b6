//! Reference games, and synthetic players for them. They use integer maths only.

#![forbid(unsafe_code)]

pub mod arena;
pub mod brawler;
pub mod crowd;
mod synthetic;
