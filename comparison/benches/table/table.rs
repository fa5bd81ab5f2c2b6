//! A Markdown table of figures, each with its target.

/// What a figure is held to.
#[derive(Clone, Copy)]
pub(crate) enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

/// A row's figure of merit, and what is required of it and aimed at.
pub(crate) struct Score {
    pub(crate) value: f64,
    /// What follows the number, such as `x`.
    pub(crate) unit: &'static str,
    pub(crate) required: Option<Bound>,
    pub(crate) aim: Option<Bound>,
}

impl Score {
    pub(crate) fn new(value: f64, unit: &'static str) -> Self {
        Self { value, unit, required: None, aim: None }
    }

    pub(crate) fn required(self, bound: Bound) -> Self {
        Self { required: Some(bound), ..self }
    }

    pub(crate) fn aim(self, bound: Bound) -> Self {
        Self { aim: Some(bound), ..self }
    }

    fn meets(&self, bound: Bound) -> bool {
        match bound {
            Bound::AtLeast(least) => self.value >= least,
            Bound::AtMost(most) => self.value <= most,
        }
    }

    fn against(&self, bound: Option<Bound>) -> String {
        let Some(bound) = bound else { return String::new() };
        let (sign, limit) = match bound {
            Bound::AtLeast(least) => ('≥', least),
            Bound::AtMost(most) => ('≤', most),
        };
        let verdict = if self.meets(bound) { "met" } else { "missed" };
        format!("{sign} {}{}: {verdict}", (limit * 100.0).round() / 100.0, self.unit)
    }
}

pub(crate) struct Table {
    rows: Vec<Vec<String>>,
    misses: usize,
}

impl Table {
    pub(crate) fn new(title: &str, columns: &[&str]) -> Self {
        let heading = [&[title], columns, &["Result", "Required", "Aim"]].concat();
        Self { rows: vec![heading.into_iter().map(str::to_owned).collect()], misses: 0 }
    }

    pub(crate) fn add<const N: usize>(&mut self, name: &str, figures: [String; N], score: Score) {
        self.misses += usize::from(score.required.is_some_and(|bound| !score.meets(bound)));
        let result = format!("{:.2}{}", score.value, score.unit);
        let verdict = [result, score.against(score.required), score.against(score.aim)];
        self.rows.push([&[name.to_owned()][..], &figures, &verdict].concat());
    }

    /// Gives how many required targets were missed.
    pub(crate) fn print(mut self) -> usize {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max();
        let widths: Vec<usize> = (0..self.rows[0].len()).filter_map(width).collect();
        self.rows.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        for row in &self.rows {
            row.iter().zip(&widths).for_each(|(cell, width)| print!("| {cell:width$} "));
            println!("|");
        }
        println!();
        self.misses
    }
}
