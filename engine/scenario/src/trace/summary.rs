//! Summaries of many probes. They have no series to play, but say which keys to write instead.

use super::Fault;

/// The first number in the text.
fn number(text: &str) -> Option<f64> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|it| it.parse().ok())
}

fn refusal(tool: &str, mean_ms: f64, lost_percent: f64) -> Fault {
    let each_way = (1.0 - (1.0 - lost_percent.min(100.0) / 100.0).sqrt()) * 100.0;
    let [ms, lost, each_way] =
        [mean_ms, lost_percent, each_way].map(|it| (it * 10.0).round() / 10.0);
    Fault::Setting(format!(
        "this is a summary from {tool}, and not a series of probes. For its {ms} ms and {lost}% of \
         round trips lost, write `ping: {ms}ms` and `loss: {each_way}%`, which is lost each way"
    ))
}

/// mtr, WinMTR, PingPlotter's summary and traceroute have a row for each hop.
pub(super) fn of_hops(text: &str) -> Option<Fault> {
    let cells = |line: &str| -> Vec<String> {
        let is_csv = line.matches([',', ';']).count() > 3;
        let parts = |c| if is_csv { matches!(c, ',' | ';') } else { matches!(c, ' ' | '\t' | '|') };
        let cells =
            line.trim_end_matches([',', ';']).rsplit(parts).filter(|it| is_csv || !it.is_empty());
        cells.map(|cell| cell.trim_matches([' ', '"']).to_lowercase()).collect()
    };
    let rows: Vec<Vec<String>> =
        super::lines(text).take(100).map(|(line, _)| cells(line)).collect();
    // Columns are counted from the right, as a host's name may have spaces.
    let by_header = |(at, header): (usize, &Vec<String>)| {
        header.iter().find(|it| ["wrst", "worst", "hop"].contains(&it.as_str()))?;
        let mean = header.iter().position(|it| it == "avg" || it == "avrg")?;
        let loss = header.iter().position(|it| it.contains('%'))?;
        let figures = |row: &Vec<String>| Some((number(row.get(mean)?)?, number(row.get(loss)?)?));
        let (ms, lost) = rows[at + 1..].iter().filter_map(figures).rfind(|it| it.0 > 0.0)?;
        Some(refusal("mtr or the like", ms, lost))
    };
    let hop = |row: &Vec<String>| {
        let has_address = row.iter().any(|it| it.matches('.').count() >= 3 || it.contains("::"));
        let times = row.windows(2).filter(|it| it[0] == "ms").filter_map(|it| number(&it[1]));
        let is_hop = has_address && row.last()?.parse::<u8>().is_ok() && times.clone().count() == 3;
        is_hop.then(|| refusal("traceroute", times.sum::<f64>() / 3.0, 0.0))
    };
    rows.iter().enumerate().find_map(by_header).or_else(|| rows.iter().rev().find_map(hop))
}

/// What `ping -q`, `fping -q` and `irtt -q` print, or the end of what Windows does.
pub(super) fn of_ping(text: &str) -> Option<Fault> {
    let mean = |line: &str| match line.split_once("min/avg/max") {
        Some((_, rest)) => number(rest.split_once('=')?.1.split('/').nth(1)?),
        None if line.starts_with("RTT ") => {
            Some(crate::units::duration(line.split_whitespace().nth(2)?).ok()?.as_secs_f64() * 1e3)
        }
        None => number(line.rsplit('=').next()?)
            .filter(|_| line.matches("ms").count() == 3 && line.matches('=').count() == 3),
    };
    let lost = |(before, _): (&str, &str)| {
        before.rsplit([' ', '(', '/']).next()?.replace(',', ".").parse().ok()
    };
    let lines = || super::lines(text).map(|(line, _)| line);
    let ms = lines().find_map(mean)?;
    Some(refusal("ping or the like", ms, lines().find_map(|line| lost(line.rsplit_once('%')?))?))
}
