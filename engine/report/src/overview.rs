//! What the views say of several runs together, gathered one run at a time.

use lagstorm_chaos::RunReport;
use lagstorm_scenario::Mode;

use crate::Counts;
use crate::digest::Standing;
use crate::figures::Worst;
use crate::notes::Notes;
use crate::warnings::Tally;

/// Of at least one run, all of one scenario.
pub(crate) struct Overview {
    pub(crate) scenario: String,
    pub(crate) mode: Mode,
    pub(crate) counts: Counts,
    pub(crate) warnings: Tally,
    worst: Worst,
    notes: Notes,
}

impl Overview {
    pub(crate) fn of(run: &RunReport) -> Self {
        let mut overview = Self {
            scenario: run.scenario.clone(),
            mode: run.mode(),
            counts: Counts::default(),
            warnings: Tally::default(),
            worst: Worst::new(run.mode()),
            notes: Notes::new(run),
        };
        overview.add(run);
        overview
    }

    pub(crate) fn add(&mut self, run: &RunReport) {
        *match Standing::of(run) {
            Standing::Failed => &mut self.counts.failed,
            Standing::KnownFailure => &mut self.counts.known,
            Standing::Passed => &mut self.counts.passed,
        } += 1;
        self.warnings.add(&run.warnings);
        self.worst.add(run);
        self.notes.add(run);
    }

    /// That of its worst run.
    pub(crate) fn standing(&self) -> Standing {
        match self.counts {
            Counts { failed: 1.., .. } => Standing::Failed,
            Counts { known: 1.., .. } => Standing::KnownFailure,
            _ => Standing::Passed,
        }
    }

    pub(crate) fn passed_of_all(&self) -> String {
        let Counts { passed, failed, known } = self.counts;
        format!("{passed}/{}", passed + failed + known)
    }

    pub(crate) fn figures(&self) -> Vec<String> {
        self.worst.figures()
    }

    pub(crate) fn notes(&self) -> String {
        self.notes.to_string()
    }
}
