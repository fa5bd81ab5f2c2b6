//! Finds the circles near a point, in time that does not grow with the field.

use super::{Circle, PIXEL};

const CELL: i32 = 256 * PIXEL;

pub(super) struct Grid {
    cells_across: i32,
    /// Each circle's cell and player, in order.
    entries: Vec<(i32, usize)>,
    /// For each cell, and one more: where its entries begin.
    starts: Vec<usize>,
}

impl Grid {
    pub(super) fn new(side: i32) -> Self {
        Self { cells_across: side / CELL + 1, entries: Vec::new(), starts: Vec::new() }
    }

    fn line(&self, at: i32) -> i32 {
        (at / CELL).clamp(0, self.cells_across - 1)
    }

    pub(super) fn fill(&mut self, circles: &[Option<Circle>]) {
        self.entries.clear();
        for (player, circle) in circles.iter().enumerate() {
            let lines = circle.map(|circle| circle.position.map(|at| self.line(at)));
            self.entries.extend(lines.map(|[x, y]| (y * self.cells_across + x, player)));
        }
        self.entries.sort_unstable();
        self.starts.clear();
        for (index, &(cell, _)) in self.entries.iter().enumerate() {
            self.starts.resize(cell as usize + 1, index);
        }
        self.starts.resize(self.cells_across.pow(2) as usize + 1, self.entries.len());
    }

    /// The players within `reach` of `centre` on both axes, and some that are a little further.
    pub(super) fn near(&self, centre: [i32; 2], reach: i32) -> impl Iterator<Item = usize> {
        let [(left, right), (top, bottom)] = centre
            .map(|at| (self.line(at.saturating_sub(reach)), self.line(at.saturating_add(reach))));
        (top..=bottom).flat_map(move |y| {
            let [from, to] =
                [left, right + 1].map(|x| self.starts[(y * self.cells_across + x) as usize]);
            self.entries[from..to].iter().map(|&(_, player)| player)
        })
    }
}
