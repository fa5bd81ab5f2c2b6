//! Scenarios as tests.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anstream::adapter::strip_str;
use lagstorm_chaos::{Catalog, Shard};
use lagstorm_report::{error, results, summary};

use crate::args::Keep;
use crate::campaign::Campaign;
use crate::claim::Claim;
use crate::commands::Refusal;
use crate::out_dir::{OutDir, Slugs};
use crate::pinned::Pins;
use crate::sources;
use crate::terminal::Terminal;
use crate::views::Views;

/// Runs a scenario file, or a folder of them, as `lagstorm run` does. It makes a whole test:
///
/// ```no_run
/// lagstorm::assert_passes(&lagstorm::reference_games(), "scenarios/bad-wifi.yaml");
/// ```
///
/// Cargo runs a test in its package's folder, so that is where the path and `snapshots/` are. The
/// report goes under `lagstorm-reports/` in the folder of the build, as in `target/debug`.
///
/// # Panics
/// If a scenario is refused, or a run fails. The message is what `run` would print.
#[track_caller]
pub fn assert_passes(catalog: &Catalog, path: impl AsRef<Path>) {
    let failure = run(catalog, path.as_ref()).unwrap_or_else(|refusal| Some(refusal.to_text()));
    if let Some(text) = failure {
        panic!("\n{}", strip_str(&text));
    }
}

/// Each test has a folder of its own, as they run at once.
fn report_folder(path: &Path) -> PathBuf {
    let program = std::env::current_exe().unwrap_or_default();
    let build = program.ancestors().nth(2).unwrap_or("target".as_ref());
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let [test, path] = [&test, &*path.to_string_lossy()].map(|name| Slugs::default().claim(name));
    build.join("lagstorm-reports").join(test).join(path)
}

/// Gives what failed, if anything did.
fn run(catalog: &Catalog, path: &Path) -> Result<Option<String>, Refusal> {
    let out = report_folder(path);
    let claim = Claim::take("run", &out, Terminal { is_json: false })?;
    play(catalog, path, &claim.out_dir).inspect_err(|refusal| claim.refuse(refusal))
}

fn play(catalog: &Catalog, path: &Path, out_dir: &OutDir) -> Result<Option<String>, Refusal> {
    let (sources, scenarios) = sources::load(&[path.to_owned()], &[], catalog.games())?;
    let campaign = Campaign {
        catalog,
        sources: &sources,
        scenarios: &scenarios,
        pins: &Pins::new(None, &sources, &scenarios)?,
        keep: Keep::Failures,
        captures: false,
        shard: Shard::WHOLE,
        jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
    };
    let (report, contents) = campaign.play(out_dir, |_| {})?;
    let digest = contents.digest(&report, Shard::WHOLE, "cargo run --")?;
    let page = Views::write(out_dir, |views| views.with_report(&report)?.with_digest(&digest));
    let text = results(&digest, out_dir.root()) + &summary("", page.as_deref(), digest.counts());
    Ok(match out_dir.deferred_error() {
        Some(cause) => Some(text + &error(cause)),
        None => (!report.passed()).then_some(text),
    })
}
