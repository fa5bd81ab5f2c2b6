//! The terminal, `inspect`, Markdown, CSV and the page.

use lagstorm_chaos::playback::ReportSummary;
use lagstorm_chaos::{Report, RunReport};
use lagstorm_report::{
    About, Digest, Group, Runs, html, markdown, report_summary, results_table, runs_csv,
    telemetry_csv,
};
use lagstorm_snapshots::assert_snapshot;
use serde_json::json;

use crate::made_up::{duel, served, story};
use crate::{plain, written};

/// Each scenario's first run has a timeline of so many steps.
fn view<T>(scenarios: &[&[RunReport]], steps: u64, show: impl FnOnce(&Digest) -> T) -> T {
    let (about, stories) =
        (About::default(), Vec::from_iter(scenarios.iter().map(|runs| story(&runs[0], steps))));
    let spooled = Vec::from_iter(scenarios.iter().map(|runs| Runs::of(runs)));
    let groups = scenarios.iter().zip(&spooled).zip(&stories).map(|((runs, it), story)| {
        let command = "lagstorm run a.yaml".to_owned();
        Group::new((&about, command), (&it.spool, &it.stubs), &[(runs[0].seed, story)]).unwrap()
    });
    show(&Digest { command: "run", groups: groups.collect(), hunt: None })
}

fn inspected(runs: &[RunReport]) -> String {
    let saved = serde_json::from_value(json!(Report::new(runs.to_vec()))).unwrap();
    plain(&report_summary(&ReportSummary::of(saved)))
}

fn spreadsheets(digest: &Digest) -> [String; 2] {
    [written(|out| runs_csv(digest, out)), written(|out| telemetry_csv(digest.stories(), out))]
}

#[test]
fn each_mode_shows_its_own_figures_in_a_report_of_both() {
    let skirmish = [0, 1].map(|seed| served("skirmish", seed, 2));
    let views = view(&[&skirmish, &[duel()]], 1, |digest| {
        let texts = [plain(&results_table(&digest.groups)), markdown(digest), inspected(&skirmish)];
        [&texts[..], &spreadsheets(digest)].concat().join("\n")
    });
    assert_snapshot("views-of-authority", &views);
}

#[test]
fn a_report_of_one_mode_has_no_column_of_the_other() {
    let all_views =
        |run| view(&[&[run]], 1, |it| html(it) + &markdown(it) + &spreadsheets(it).concat());
    let [authority, rollback] = [served("skirmish", 0, 2), duel()].map(all_views);
    assert!(authority.contains("underrun") && !authority.contains("rollback"));
    assert!(rollback.contains("rollback") && !rollback.contains("underrun"));
}

#[test]
fn of_a_thousand_clients_the_median_and_the_worst_are_shown() {
    let mut horde = served("horde", 0, 1000);
    horde.peers[776].client.as_mut().unwrap().max_staleness_ms = Some(54_321.0);
    horde.peers[887].confirmed_frame = 12;
    horde.links[2 * 998].lost = 900;
    let runs = [horde];
    assert_snapshot("a-thousand-clients", &inspected(&runs));
    let page = view(&[&runs], 30, html);
    for shown in ["median of 1000 clients", ">p777<", ">54321<", ">p888<", ">p999<", ">90.0%<"] {
        assert!(page.contains(shown), "{shown}");
    }
    assert!(page.len() < 50_000, "{}", page.len());
}

#[test]
fn a_clients_name_is_only_text() {
    let mut run = served("skirmish", 0, 1);
    run.peers[0].name = "<b>\u{1b}[2J".to_owned();
    assert!(inspected(&[run.clone()]).contains("<b>\\u{1b}[2J"));
    let page = view(&[&[run]], 1, html);
    assert!(page.contains("&lt;b&gt;\\u{1b}[2J</th>") && !page.contains('\u{1b}'));
}

#[test]
fn runs_that_outgrow_memory_come_back_as_a_report_has_them() {
    let runs = Vec::from_iter((0..40).map(|seed| served("crowd", seed, 300)));
    let whole = serde_json::to_string(&Report::new(runs.clone())).unwrap();
    assert!(whole.len() > 8 << 20, "{} bytes would not reach the file", whole.len());
    assert!(serde_json::to_string(&Runs::of(&runs)).unwrap() == whole);
}
