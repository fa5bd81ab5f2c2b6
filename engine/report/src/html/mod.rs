//! The self-contained page. It has no script, so it reads the same where a CI server forbids them.

mod chart;
mod clients;
mod desync;
mod links;
mod panels;
mod runs;
mod scenarios;
mod sweep;

use lagstorm_chaos::hunt::HuntReport;
use lagstorm_rollback::Dump;
use maud::{DOCTYPE, Markup, PreEscaped, html};
pub use sweep::sweep_page;

use crate::digest::Standing;
use crate::story::SideBySide;
use crate::{Counts, Digest, counted, printable};

/// Even if some text were not escaped, the page could run nothing and load nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

fn page(title: &str, verdict: &str, passed: bool, body: &Markup) -> String {
    let title = printable(title);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (verdict) " · " (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    p.faint { (title) }
                    h1 class=(if passed { "good" } else { "bad" }) { (verdict) }
                }
                main { (body) }
            }
        }
    };
    page.into_string() + "\n"
}

/// Text of several lines.
fn lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// One click selects it whole.
fn command(line: &str) -> Markup {
    html! { pre.command { (printable(line)) } }
}

fn warnings(texts: &[String]) -> Markup {
    html! {
        @if !texts.is_empty() {
            section {
                h2.caution { "Warnings" }
                ul."warnings"."scroll" { @for text in texts { li { (printable(text)) } } }
            }
        }
    }
}

/// `index.html`, for a run, a hunt or a shrink.
pub fn html(digest: &Digest) -> String {
    let Counts { passed, failed, known } = digest.counts();
    let mut verdict = match failed {
        0 => format!("{} passed", counted(passed as usize, "run")),
        _ => format!("{failed} of {} failed", counted((passed + failed + known) as usize, "run")),
    };
    if known > 0 {
        verdict += &format!(", with {}", counted(known as usize, "known failure"));
    }
    let mut list = scenarios::List::new(digest);
    let body = html! {
        @if digest.hunt.is_some_and(|hunt| hunt.interrupted) { p.caution { "The hunt was interrupted." } }
        (warnings(&crate::warnings::of_runs(digest)))
        (list.section("Failed", Standing::Failed))
        (list.section("Known failures", Standing::KnownFailure))
        (list.section("Passed", Standing::Passed))
        @if let Some(hunt) = digest.hunt { (coverage(hunt)) }
    };
    page(&digest.title(), &verdict, failed == 0, &body)
}

fn coverage(hunt: &HuntReport) -> Markup {
    html! {
        section {
            h2 { "Situations reached" }
            p.faint { "From seed " (hunt.seed) ", in " (hunt.simulated_seconds) " simulated seconds." }
            div.wide { table {
                tr { th.text { "situation" } th { "runs" } th.text { "share" } }
                @for it in &hunt.coverage {
                    @let share = it.runs as f64 / hunt.runs.max(1) as f64;
                    tr {
                        td.text { (printable(&it.situation)) }
                        td class=[(it.runs == 0).then_some("caution")] { (it.runs) }
                        td.text { meter value=(format!("{share:.3}")) {} (format!(" {:.1}%", share * 100.0)) }
                    }
                }
            } }
        }
    }
}

/// `index.html`, for a sync test of `game` that gave this dump, this error, or neither.
pub fn sync_test_page(
    game: &str,
    outcome: Result<Option<&Dump>, &str>,
    command_line: &str,
) -> String {
    let (verdict, finding) = match outcome {
        Ok(None) => ("It stayed in step", html! {}),
        Ok(Some(dump)) => ("It is not deterministic", desync::side_by_side(&SideBySide::of(dump))),
        Err(error) => ("It could not go on", html! { p { (printable(error)) } }),
    };
    let body = html! { (finding) h4 { "Repeat it" } (command(command_line)) };
    page(&format!("lagstorm synctest: {game}"), verdict, matches!(outcome, Ok(None)), &body)
}
