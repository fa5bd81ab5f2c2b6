//! The pages, as Chromium shows them.

mod arena;
mod chromium;

use chromium::Chromium;
use serde_json::json;

use crate::reports::{HOSTILE_NAMES, MIXED, hostile_sandbox};
use crate::sandbox::*;

/// The least contrast of any text with the page, as WCAG measures it; and whether the page is dark.
const CONTRAST: &str = "
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(it => it / 255)
        .map(it => it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4)
        .reduce((sum, it, at) => sum + it * [0.2126, 0.7152, 0.0722][at], 0.05);
    const page = light(getComputedStyle(document.body).backgroundColor);
    const inks = new Set(all('body *').map(it => getComputedStyle(it).color));
    [Math.min(...[...inks].map(light).map(ink => Math.max(ink / page, page / ink))), page < 0.2]";

fn opened(sandbox: &Sandbox, command: &str) -> Chromium {
    let output = sandbox.lagstorm(command);
    assert!(output.status < 2, "{}", output.stderr);
    let mut browser = Chromium::start();
    browser.open(&sandbox.path("reports/index.html"));
    for (width, scheme) in [(400, "dark"), (1280, "light")] {
        browser.set_screen(width, scheme);
        let fits = "document.documentElement.scrollWidth <= document.documentElement.clientWidth";
        assert_eq!(browser.evaluate(fits), true, "it is wider than {width}");
        let contrast = browser.evaluate(CONTRAST);
        assert!(
            contrast[0].as_f64().unwrap() >= 4.5 && contrast[1] == (scheme == "dark"),
            "{contrast}"
        );
    }
    browser
}

#[test]
#[ignore = "it needs Chromium; `just viewers` runs it"]
fn viewers_a_failure_comes_first_with_its_diff_charts_links_and_command() {
    let sandbox = Sandbox::with(MIXED);
    let mut page = opened(&sandbox, "run s");
    assert_eq!(page.evaluate("seen('h1')"), json!(["1 of 4 runs failed, with 1 known failure"]));
    assert_eq!(
        page.evaluate("seen('summary .name')"),
        json!(["c-broken desync", "b-known NET-7", "a-calm "])
    );
    assert_eq!(
        page.evaluate("seen('.panel .title').map(it => it.split(' ')[0])"),
        json!(["Delay", "Loss", "Deepest", "Stalled", "Bandwidth"])
    );
    assert_eq!(
        page.evaluate("seen('.events li')"),
        json!(["1s for 1s network: {ping: 400ms}", "3s corrupt_state: p2"])
    );
    assert_eq!(page.evaluate("seen('.links td b').length"), 2);

    // The delay is at its highest just where the band of the spike is.
    let peak = "
        const [band, line] = [all('.event rect')[0].getBBox(), all('.series')[0]];
        const points = [...Array(500).keys()].map(it => line.getPointAtLength(line.getTotalLength() * it / 500));
        const top = Math.min(...points.map(it => it.y));
        points.filter(it => it.y == top).every(it => it.x >= band.x && it.x <= band.x + band.width)";
    assert_eq!(page.evaluate(peak), true);
    let diff =
        "const [a, b] = ['.diff del', '.diff ins'].map(it => all(it)[0].getBoundingClientRect());
                [seen('.diff td')[0], a.top == b.top && a.right < b.left]";
    assert_eq!(page.evaluate(diff), json!(["/players/0/score", true]));
    for link in page.evaluate("all('.files a').map(it => it.pathname)").as_array().unwrap() {
        assert!(std::path::Path::new(link.as_str().unwrap()).is_file(), "{link}");
    }

    let command = page.evaluate("seen('.command')[0]");
    let again = sandbox.lagstorm(&format!(
        "run {} --out again",
        command.as_str().unwrap().split_once(" run ").unwrap().1
    ));
    assert!(again.stdout.contains("FAIL c-broken, seed 0"));
    assert_eq!(page.evaluate("all('.scenario > summary').at(-1).click(); seen('svg').length"), 2);
}

#[test]
#[ignore = "it needs Chromium; `just viewers` runs it"]
fn viewers_hostile_names_are_shown_as_text() {
    let mut page = opened(&hostile_sandbox(), "run s");
    let names = page.evaluate("seen('.scenario > summary .name')");
    let with_notes: Vec<_> = HOSTILE_NAMES.iter().map(|name| format!("{name} desync")).collect();
    assert_eq!(names.as_array().unwrap()[..4], with_notes[..4]);
    assert_eq!(page.evaluate("all('script, x').length"), 0);
}

#[test]
#[ignore = "it needs Chromium; `just viewers` runs it"]
fn viewers_64_peers_fit_and_the_bad_one_stands_out() {
    let yaml = "{peers: 64, duration: 1s, network: {ping: 20ms}, links: [{from: p7, delay: 90ms}]}";
    let mut page = opened(&Sandbox::with(&[("a.yaml", yaml)]), "run a.yaml");
    assert_eq!(
        page.evaluate("[seen('.series').length, seen('.dense td').length]"),
        json!([10, 64 * 64])
    );
    assert_eq!(
        page.evaluate(
            "[...new Set(all('.dense .h5').map(it => it.parentNode.firstChild.textContent))]"
        ),
        json!(["p7"])
    );
    assert_eq!(
        page.evaluate(
            "const box = all('.dense')[0].parentNode; box.scrollWidth <= box.clientWidth"
        ),
        true
    );
}

#[test]
#[ignore = "it needs Chromium; `just viewers` runs it"]
fn viewers_of_10000_runs_the_failure_is_on_the_first_screen_and_all_are_listed() {
    let sandbox = Sandbox::with(&[("s/a.yaml", "{duration: 100ms, seeds: 9999}"), MIXED[2]]);
    let mut page = opened(&sandbox, "run s");
    assert!(sandbox.read("reports/index.html").len() < 8 << 20);
    assert_eq!(
        page.evaluate("all('.violations')[0].getBoundingClientRect().bottom < innerHeight"),
        true
    );
    assert_eq!(page.evaluate("document.documentElement.scrollHeight < 3 * innerHeight"), true);
    assert_eq!(page.evaluate("all('.run').length + all('.others .badge').length"), 9999);
}

#[test]
#[ignore = "it needs Chromium; `just viewers` runs it"]
fn viewers_a_hunt_a_sweep_and_a_sync_test_have_pages_too() {
    let sandbox = Sandbox::with(&[("a.yaml", "duration: 3s")]);
    let mut page = opened(&sandbox, "hunt --seeds 3 --game-option bug=map-order");
    assert_eq!(page.evaluate("seen('.diff del').length > 0 && seen('meter').length > 20"), true);
    let mut page = opened(&sandbox, "sweep a.yaml --vary ping=0ms,500ms --vary loss=0%,1%");
    let hues =
        "all('.heat')[0].querySelectorAll('td').values().map(it => it.className[0]).toArray()";
    assert_eq!(page.evaluate(hues), json!(["g", "g", "h", "h"]));
    let mut page = opened(&sandbox, "synctest --game-option bug=local-clock");
    assert_eq!(page.evaluate("seen('.diff td')[0]"), "/round/seconds_left");
}
