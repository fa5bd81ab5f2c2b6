//! The page's list of scenarios, each of which opens to show its runs.

use lagstorm_chaos::RunReport;
use lagstorm_scenario::Mode;
use maud::{Markup, html};

use super::{command, lines, runs};
use crate::digest::Standing;
use crate::figures::headings;
use crate::overview::Overview;
use crate::style::shortened;
use crate::{Digest, Group, Stub, counted, printable};

/// So many failed scenarios are open from the start.
const MAX_OPEN: usize = 3;
const MAX_INDEXED: usize = 50;
/// Of runs that are not shown in full, in the whole page.
const MAX_ROWS: usize = 20_000;

pub(super) struct List<'a> {
    digest: &'a Digest<'a>,
    rows_left: usize,
}

/// What a scenario's line and a run's have in common.
fn summary(name: &str, runs: &Overview) -> Markup {
    html! {
        summary.line.authority[runs.mode == Mode::Authority] {
            (badge(runs.standing()))
            span.name { (printable(name)) " " span.faint { (runs.notes()) } }
            span { (runs.passed_of_all()) }
            @for figure in runs.figures() { span { (figure) } }
        }
    }
}

fn heading_line(mode: Mode) -> Markup {
    html! {
        div."line"."faint"."headings".authority[mode == Mode::Authority] {
            span {} span.name { "scenario" } span { "passed" }
            @for heading in headings(mode) { span { (heading) } }
        }
    }
}

fn badge(standing: Standing) -> Markup {
    let class = match standing {
        Standing::Failed => "badge bad",
        Standing::KnownFailure => "badge caution",
        Standing::Passed => "badge good",
    };
    html! { span class=(class) { (standing.word()) } }
}

fn first_violation(run: &RunReport) -> String {
    let first = run.violations.first();
    first.map_or(String::new(), |it| shortened(&format!("{}: {}", it.kind, it.message), 160))
}

impl<'a> List<'a> {
    pub(super) fn new(digest: &'a Digest<'a>) -> Self {
        Self { digest, rows_left: MAX_ROWS }
    }

    pub(super) fn section(&mut self, heading: &str, standing: Standing) -> Markup {
        let (mut groups, has_failed) =
            (self.digest.groups_that(standing), standing == Standing::Failed);
        groups.sort_by_key(|group| group.overview.mode);
        let is_alone = self.digest.groups.len() == 1;
        html! {
            @if !groups.is_empty() {
                section {
                    h2 { (heading) " " span.faint { (counted(groups.len(), "scenario")) } }
                    @if has_failed && groups.len() > 1 { (index(&groups)) }
                    @for (position, group) in groups.iter().enumerate() {
                        @if position == 0 || groups[position - 1].overview.mode != group.overview.mode {
                            (heading_line(group.overview.mode))
                        }
                        @let id = has_failed.then(|| format!("failure-{}", position + 1));
                        details.scenario open[is_alone || has_failed && position < MAX_OPEN] {
                            (summary(group.name(), &group.overview))
                            div.body id=[id] { (self.scenario(group)) }
                        }
                    }
                }
            }
        }
    }

    fn scenario(&mut self, group: &Group) -> Markup {
        let mut told = Vec::from_iter(group.told.iter().map(|(run, _)| run));
        told.sort_by_key(|run| !run.has_failed());
        let mut others =
            Vec::from_iter(group.stubs.iter().filter(|it| group.story_of(it.seed).is_none()));
        others.sort_by_key(|it| it.standing != Standing::Failed);
        let about = group.about;
        html! {
            @if !about.description.is_empty() { p.prose { (lines(&about.description)) } }
            @if !about.tags.is_empty() { p { @for tag in &about.tags { span.tag { (printable(tag)) } " " } } }
            @if group.stubs.len() == 1 {
                @for only in group.runs().flatten() { (runs::run(group, &only)) }
            } @else {
                @if !others.is_empty() && told.len() > 10 { (self.other_runs(group, &others)) }
                @for (position, run) in told.iter().enumerate() {
                    details.run open[position == 0] {
                        (summary(&format!("seed {}", run.seed), &Overview::of(run)))
                        div.body { (runs::run(group, run)) }
                    }
                }
                @if !others.is_empty() && told.len() <= 10 { (self.other_runs(group, &others)) }
            }
        }
    }

    fn other_runs(&mut self, group: &Group, runs: &[&Stub]) -> Markup {
        let listed = &runs[..runs.len().min(self.rows_left)];
        self.rows_left -= listed.len();
        let failed = runs.iter().filter(|it| it.standing == Standing::Failed).count();
        html! {
            details.others {
                summary { (counted(runs.len(), "run")) " without charts, of which " (failed) " failed" }
                p.faint { "To see one in full, run it by itself:" }
                (command(&group.command_for(runs[0].seed)))
                div.scroll { table {
                    tr { th {} th { "seed" } @for heading in headings(group.overview.mode) { th { (heading) } } th {} }
                    // A run that cannot be read fails report.json, which this page is written with.
                    @for run in listed.iter().flat_map(|stub| group.spool.read(stub)) {
                        @let overview = Overview::of(&run);
                        tr {
                            td { (badge(overview.standing())) }
                            td { (run.seed) }
                            @for figure in overview.figures() { td { (figure) } }
                            td.text { (first_violation(&run)) " " span.faint { (overview.notes()) } }
                        }
                    }
                } }
                @if listed.len() < runs.len() { p.faint { "The rest are in runs.csv." } }
            }
        }
    }
}

/// Every failure in a line, so that none hides below a long one.
fn index(groups: &[&Group]) -> Markup {
    html! {
        ol.index {
            @for (group, number) in groups.iter().take(MAX_INDEXED).zip(1..) {
                li {
                    a href=(format!("#failure-{number}")) { (printable(group.name())) }
                    " "
                    span.faint { @if let Some(run) = group.first_failures.first() { (first_violation(run)) } }
                }
            }
        }
    }
}
