//! Finds the units that are near each other, in time that grows only with their number.

use super::unit::{Unit, WIDTH};

/// Whatever touches a unit is then in the four cells nearest to it.
const CELL: i32 = 2 * WIDTH;

/// A unit meets only this many of those in each cell, so that a crush costs no more than a stroll.
const MAX_MET_IN_CELL: usize = 3;

const CELLS_PER_UNIT: u32 = 2;
const MIN_CELLS_ACROSS: u32 = 16;
pub(super) const MAX_SIDE: i32 = (super::MAX_UNITS * CELLS_PER_UNIT).isqrt() as i32 * CELL;
const NOBODY: u32 = u32::MAX;

/// The square field, as a list of units for each cell.
pub(super) struct Grid {
    cells_across: usize,
    /// The last unit to enter each cell, with a border of empty cells all round.
    newest: Vec<u32>,
    /// For each unit, the one that entered its cell before it.
    previous: Vec<u32>,
}

impl Grid {
    pub(super) fn for_units(units: u32) -> Self {
        let cells_across = (units * CELLS_PER_UNIT).isqrt().max(MIN_CELLS_ACROSS) as usize;
        Self { cells_across, newest: vec![NOBODY; (cells_across + 2).pow(2)], previous: Vec::new() }
    }

    /// The length of the field's side.
    pub(super) fn side(&self) -> i32 {
        self.cells_across as i32 * CELL
    }

    /// Calls `meet` at most once for each pair that may touch. Every unit must be on the field.
    pub(super) fn for_each_neighbour(
        &mut self,
        units: &mut [Unit],
        mut meet: impl FnMut(&mut Unit, &mut Unit),
    ) {
        self.newest.fill(NOBODY);
        self.previous.clear();
        let row = self.cells_across + 2;
        for index in 0..units.len() {
            let (earlier, [unit, ..]) = units.split_at_mut(index) else { break };
            let cell_at = |shift: i32| {
                let [x, y] = unit.position.map(|at| ((at + shift) / CELL) as usize);
                y * row + x
            };
            let (own, corner) = (cell_at(CELL), cell_at(CELL / 2));
            for cell in [corner, corner + 1, corner + row, corner + row + 1] {
                let mut next = self.newest[cell] as usize;
                for _ in 0..MAX_MET_IN_CELL {
                    let Some(other) = earlier.get_mut(next) else { break };
                    meet(unit, other);
                    next = self.previous[next] as usize;
                }
            }
            self.previous.push(std::mem::replace(&mut self.newest[own], index as u32));
        }
    }
}
