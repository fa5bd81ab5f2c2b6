//! JUnit XML: a suite for each scenario, and a case for each run.

use std::io::{self, Write};

use lagstorm_chaos::RunReport;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::notes::Notes;
use crate::{Digest, Group, counted, printable};

/// Writes `junit.xml`. A known failure is a skipped case.
///
/// # Errors
/// If `out` fails.
pub fn junit(digest: &Digest, out: impl Write) -> io::Result<()> {
    let mut report = Report::new(printable(&digest.title()));
    for group in &digest.groups {
        let mut suite = TestSuite::new(printable(group.name()));
        suite.test_cases.reserve_exact(group.stubs.len());
        for run in group.runs() {
            suite.add_test_case(case(group, &run?));
        }
        report.add_test_suite(suite);
    }
    if let (Some(hunt), passed @ 1..) = (digest.hunt, digest.counts().passed) {
        let name = format!("{} from seed {}", counted(passed as usize, "clean run"), hunt.seed);
        let mut case = TestCase::new(name, TestCaseStatus::success());
        case.set_classname(printable(&hunt.quarry.game));
        let mut suite = TestSuite::new("hunt");
        suite.add_test_case(case);
        report.add_test_suite(suite);
    }
    if let Some(hunt) = digest.hunt.filter(|hunt| hunt.interrupted) {
        let message =
            format!("the hunt was interrupted after {}", counted(hunt.runs as usize, "run"));
        report.add_test_suite(error_suite(&digest.title(), "interrupted", &message));
    }
    report.serialize(out).map_err(io::Error::other)
}

/// Writes the `junit.xml` of a command that has no result: one case, which is an error of this `kind`.
///
/// # Errors
/// If `out` fails.
pub fn junit_error(command: &str, kind: &str, message: &str, out: impl Write) -> io::Result<()> {
    let title = format!("lagstorm {command}");
    let mut report = Report::new(printable(&title));
    report.add_test_suite(error_suite(&title, kind, message));
    report.serialize(out).map_err(io::Error::other)
}

fn error_suite(title: &str, kind: &str, message: &str) -> TestSuite {
    let lines: Vec<String> = message.lines().map(printable).collect();
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_type(kind).set_message(lines.first().cloned().unwrap_or_default());
    status.set_description(lines.join("\n"));
    let mut case = TestCase::new(printable(title), status);
    case.set_classname("lagstorm");
    let mut suite = TestSuite::new(printable(title));
    suite.add_test_case(case);
    suite
}

fn case(group: &Group, run: &RunReport) -> TestCase {
    let mut status = match (run.passed, run.excused) {
        (true, _) => TestCaseStatus::success(),
        (false, true) => TestCaseStatus::skipped(),
        (false, false) => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    if let Some(first) = run.violations.first() {
        let known = run.known_failure.as_ref().filter(|_| run.excused);
        let message =
            known.map_or(first.message.clone(), |ticket| format!("known failure: {ticket}"));
        let mut lines: Vec<String> =
            run.violations.iter().map(|it| format!("{}: {}", it.kind, it.message)).collect();
        lines.extend(run.snapshot_diff.iter().flat_map(|diff| diff.lines()).map(str::to_owned));
        lines.extend(run.first_dump().map(|dump| format!("dump: {dump}")));
        lines.push(format!("repeat it: {}", group.command_for(run.seed)));
        let lines: Vec<String> = lines.iter().map(|line| printable(line)).collect();
        status
            .set_type(printable(&first.kind))
            .set_message(printable(&message))
            .set_description(lines.join("\n"));
    }
    let mut case =
        TestCase::new(printable(&format!("{}, seed {}", group.name(), run.seed)), status);
    case.set_classname(printable(group.name()));
    let notes = Some(Notes::new(run).to_string()).filter(|notes| !notes.is_empty());
    let warnings = run.warnings.iter().map(|it| format!("warning: {}", printable(it)));
    let lines: Vec<String> =
        notes.map(|it| format!("notes: {it}")).into_iter().chain(warnings).collect();
    if !lines.is_empty() {
        case.set_system_out(lines.join("\n"));
    }
    case
}
