//! What real traffic has met on each link direction.

use anstyle::Style;
use lagstorm_link::Totals;

use crate::style::{FAINT, shortened};
use crate::table;

const MAX_NAME_WIDTH: usize = 24;

/// One row for each sender, receiver and link. It is empty if there are none.
pub fn traffic_table<'a>(links: impl Iterator<Item = (&'a str, &'a str, Totals)>) -> String {
    let headings =
        ["from", "to", "packets", "KiB", "lost", "doubled", "reordered", "corrupt", "delay ms"];
    let mut rows = vec![headings.map(|heading| (FAINT, heading.to_owned()))];
    rows.extend(links.map(|(from, to, totals)| {
        let [min, mean, max] =
            [totals.min_delay_micros, totals.mean_delay_micros(), totals.max_delay_micros]
                .map(|micros| micros as f64 / 1000.0);
        let has_delay = totals.lost < totals.packets;
        let cells = [
            shortened(from, MAX_NAME_WIDTH),
            shortened(to, MAX_NAME_WIDTH),
            totals.packets.to_string(),
            totals.bytes.div_ceil(1024).to_string(),
            format!("{:.1}%", totals.lost as f64 * 100.0 / totals.packets.max(1) as f64),
            totals.duplicated.to_string(),
            totals.reordered.to_string(),
            totals.corrupted.to_string(),
            if has_delay { format!("{min:.0}/{mean:.0}/{max:.0}") } else { "-".to_owned() },
        ];
        cells.map(|text| (Style::new(), text))
    }));
    if rows.len() > 1 { table::render(&rows, 2..9) } else { String::new() }
}
