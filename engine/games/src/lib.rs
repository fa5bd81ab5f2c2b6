//! Reference games, and synthetic players for them. They use integer maths only.

#![forbid(unsafe_code)]

pub mod brawler;
pub mod crowd;
