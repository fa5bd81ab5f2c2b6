//! Two peers' states, side by side.

use maud::{Markup, html};

use crate::story::SideBySide;
use crate::{counted, printable};

pub(super) fn side_by_side(states: &SideBySide) -> Markup {
    let has_floats = states.differing.iter().any(|row| row.ulps.is_some());
    html! {
        h4 { "Desync at frame " (states.frame) @if !states.is_exact { " or before" } }
        @for note in &states.notes { p.caution { (printable(note)) } }
        @if !states.differing.is_empty() {
            div.scroll { table.diff {
                tr {
                    th.text { "field" }
                    @for peer in &states.peers { th.text { (printable(peer)) } }
                    @if has_floats { th { "ULPs apart" } }
                }
                @for row in &states.differing {
                    tr {
                        td.text { (if row.path.is_empty() { "the state".to_owned() } else { printable(&row.path) }) }
                        td.text { del { (printable(&row.values[0])) } }
                        td.text { ins { (printable(&row.values[1])) } }
                        @if has_floats { td { @if let Some(ulps) = row.ulps { (ulps) } } }
                    }
                }
            } }
        }
        @if states.more_differing > 0 { p.faint { "And " (counted(states.more_differing, "more field")) " in the dump." } }
        @if !states.agreeing.is_empty() {
            details.others {
                summary { "They agree on " (counted(states.agreeing.len(), "field")) }
                div.scroll { table.diff {
                    @for row in &states.agreeing { tr { @for cell in row { td.text { (printable(cell)) } } } }
                } }
            }
        }
    }
}
