//! A sweep's page: two heat maps, and a row for each cell.

use lagstorm_chaos::sweep::{Advice, Cell, Figures, Limits, SweepReport};
use maud::{Markup, html};

use super::links::shade;
use super::{command, page, warnings};
use crate::printable;
use crate::style::{or_dash, percent};
use crate::sweeps::{Grid, failures, grids};

/// A sweep's `index.html`. `commands` repeat its failed cells, in order.
pub fn sweep_page(report: &SweepReport, commands: &[String]) -> String {
    let playable = report.cells.iter().filter(|cell| cell.outcome.playable).count();
    let verdict = match failures(report).count() {
        0 => format!("Playable in {playable} of {} conditions", report.cells.len()),
        failed => format!("A check failed in {failed} of {} conditions", report.cells.len()),
    };
    let body = html! {
        @if !report.passed {
            section {
                h2 { "Failed" }
                @for ((place, violation), line) in failures(report).zip(commands) {
                    p { b.bad { (printable(&place)) } " " (printable(&violation)) }
                    (command(line))
                }
            }
        }
        (warnings(&crate::warnings::of_sweep(report)))
        div.maps { @for grid in grids(report) { (heat_map(&grid)) } }
        (cells(report))
    };
    page(&format!("lagstorm sweep: {}", report.scenario), &verdict, report.passed, &body)
}

fn heat_map(grid: &Grid) -> Markup {
    html! {
        section {
            h2 { (grid.title) }
            p."faint"."prose" { (grid.legend) }
            div.wide { table.heat {
                tr { @for heading in &grid.headings { th { (printable(heading)) } } }
                @for (value, spots) in &grid.rows {
                    tr {
                        th { (printable(value)) }
                        @for spot in spots {
                            @let (hue, mark) = if spot.is_good { ('g', "") } else { ('h', grid.bad_mark) };
                            td class=(format!("{hue}{}", shade(spot.heat).max(u8::from(!spot.is_good))))
                                title=(printable(&spot.detail)) { (spot.text) (mark) }
                        }
                    }
                }
            } }
        }
    }
}

/// A cell's figures, and then its advice if it has any.
fn columns(cell: &Cell) -> Vec<String> {
    let ms = |ms: f64| format!("{ms:.0} ms");
    let mut columns = match cell.outcome.figures {
        Figures::Rollback(it) => {
            let deepest = or_dash(it.max_rollback, |frames| frames.to_string());
            vec![or_dash(it.stall, percent), or_dash(it.max_stall_ms, ms), deepest]
        }
        Figures::Authority(it) => vec![
            or_dash(it.corrected, percent),
            or_dash(it.underrun, percent),
            or_dash(it.max_staleness_ms, ms),
            or_dash(it.input_latency_ms, ms),
        ],
    };
    columns.extend(match cell.advice {
        Some(Advice::Rollback(it)) => {
            vec![it.input_delay.to_string(), it.max_prediction.to_string()]
        }
        Some(Advice::Authority(it)) => vec![ms(it.interpolation_delay_ms)],
        None => Vec::new(),
    });
    columns
}

fn cells(report: &SweepReport) -> Markup {
    let headings = match report.limits {
        Limits::Rollback(_) => [
            "stalled",
            "longest stall",
            "deepest rollback",
            "choose input_delay",
            "choose max_prediction",
        ],
        Limits::Authority(_) => {
            ["corrected", "underrun", "staleness", "input latency", "choose interpolation_delay"]
        }
    };
    html! {
        section {
            h2 { "Every condition" }
            div.scroll { table {
                tr {
                    @for axis in &report.axes { th { (printable(&axis.key)) } }
                    @for heading in headings { th { (heading) } }
                    th.text { "with the scenario's settings" }
                }
                @for cell in &report.cells {
                    @let columns = columns(cell);
                    tr {
                        @for value in &cell.values { td { (printable(value)) } }
                        @for index in 0..headings.len() { td { (columns.get(index).map_or("none", String::as_str)) } }
                        @match &cell.outcome.reason {
                            Some(reason) => td."text"."bad" { (printable(reason)) },
                            None => td."text"."good" { "playable" },
                        }
                    }
                }
            } }
        }
    }
}
