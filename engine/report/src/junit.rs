//! JUnit XML: a suite for each scenario, and a case for each run.

use std::io::{self, Write};

use lagstorm_chaos::RunReport;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::{Digest, Group, counted, printable};

/// Writes `junit.xml`. A known failure is a skipped case.
///
/// # Errors
/// If `out` fails.
pub fn junit(digest: &Digest, out: impl Write) -> io::Result<()> {
    let mut report = Report::new(printable(&digest.title()));
    for group in &digest.groups {
        let mut suite = TestSuite::new(printable(group.name()));
        suite.add_test_cases(group.runs.iter().map(|run| case(group, run)));
        report.add_test_suite(suite);
    }
    if let (Some(hunt), passed @ 1..) = (digest.hunt, digest.counts()[0]) {
        let name = format!("{} from seed {}", counted(passed as usize, "clean run"), hunt.seed);
        let mut case = TestCase::new(name, TestCaseStatus::success());
        case.set_classname(printable(&hunt.quarry.game));
        let mut suite = TestSuite::new("hunt");
        suite.add_test_case(case);
        report.add_test_suite(suite);
    }
    report.serialize(out).map_err(io::Error::other)
}

fn case(group: &Group, run: &RunReport) -> TestCase {
    let mut status = match (run.passed, &run.known_failure) {
        (true, None) => TestCaseStatus::success(),
        (true, Some(_)) => TestCaseStatus::skipped(),
        (false, _) => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    if let Some(first) = run.violations.first() {
        let known = run.known_failure.as_ref().filter(|_| run.passed);
        let message =
            known.map_or(first.message.clone(), |ticket| format!("known failure: {ticket}"));
        let mut lines: Vec<String> =
            run.violations.iter().map(|it| format!("{}: {}", it.kind, it.message)).collect();
        lines.extend(run.snapshot_diff.iter().flat_map(|diff| diff.lines()).map(str::to_owned));
        lines
            .extend(run.desyncs.iter().find_map(|it| Some(format!("dump: {}", it.dump.as_ref()?))));
        lines.push(format!("repeat it: {}", group.command_for(run.seed)));
        let lines: Vec<String> = lines.iter().map(|line| printable(line)).collect();
        status
            .set_type(printable(&first.kind))
            .set_message(printable(&message))
            .set_description(lines.join("\n"));
    }
    let mut case =
        TestCase::new(printable(&format!("{}, seed {}", run.scenario, run.seed)), status);
    case.set_classname(printable(&run.scenario));
    case
}
