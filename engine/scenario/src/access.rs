//! Access lines: what lies between a home and the backbone.

use std::time::Duration;

use lagstorm_link::Conditions;
use serde::Serialize;

use crate::json::optional_millis;
use crate::{LinkSettings, Location, Nat};

/// The line that one or more peers reach the backbone by.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Line {
    /// Its own name, or that of the peer that it is written in.
    pub name: String,
    /// It is written in a peer, and not under `access`.
    #[serde(skip)]
    pub is_inline: bool,
    /// What it does to packets.
    #[serde(flatten)]
    pub settings: LineSettings,
    /// What its router does to addresses.
    pub nat: Nat,
    /// How long an unused mapping lasts, if not as long as in Linux.
    #[serde(rename = "nat_timeout_ms", serialize_with = "optional_millis")]
    pub nat_timeout: Option<Duration>,
    /// Where it is written.
    #[serde(skip)]
    pub location: Location,
}

/// One direction of a [`Line`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// From the home.
    Up,
    /// To the home.
    Down,
}

/// The settings of a line that are given in one place.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LineSettings {
    /// For each direction.
    pub both: LinkSettings,
    /// Over those, from the home.
    pub up: LinkSettings,
    /// Over those, to the home.
    pub down: LinkSettings,
}

impl LineSettings {
    /// Those that apply to one direction, the outer first.
    pub fn layers(&self, side: Side) -> [&LinkSettings; 2] {
        [&self.both, if side == Side::Up { &self.up } else { &self.down }]
    }

    pub(crate) fn all(&self) -> [&LinkSettings; 3] {
        [&self.both, &self.up, &self.down]
    }

    pub(crate) fn all_mut(&mut self) -> [&mut LinkSettings; 3] {
        [&mut self.both, &mut self.up, &mut self.down]
    }

    /// What they make of a perfect link.
    pub fn conditions(&self, side: Side) -> Conditions {
        let mut conditions = Conditions::default();
        self.layers(side).into_iter().for_each(|layer| layer.apply_to(&mut conditions));
        conditions
    }
}

/// A line that is named elsewhere in the scenario. It serialises as its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct LineRef {
    /// Its position among the lines.
    #[serde(skip)]
    pub index: usize,
    /// The line's name.
    pub name: String,
    /// That is also the name of the one peer on it.
    #[serde(skip)]
    pub is_inline: bool,
}

impl LineRef {
    pub(crate) fn to(index: usize, line: &Line) -> Self {
        Self { index, name: line.name.clone(), is_inline: line.is_inline }
    }
}
