//! `lagstorm hunt`.

mod progress;

use std::time::Duration;

use lagstorm_chaos::hunt::{Hunt, HuntReport, Ledger, Quarry};
use lagstorm_chaos::{Catalog, Shard};
use lagstorm_report::{hunt_results, printable, speed, summary};
use lagstorm_scenario::Named;
use progress::Progress;

use super::{Refusal, Verdict};
use crate::args::hunt::{HuntArgs, MAX_HUNTED_SEEDS};
use crate::findings::{self, Exhibit};
use crate::out_dir::OutDir;
use crate::shards::{Stamp, Stamped, Terms};
use crate::shell::command_to_run;
use crate::terminal::Terminal;
use crate::views::Views;

/// How a hunt, or all the shards of one, went.
pub(super) struct Outcome {
    pub(super) seed: u64,
    pub(super) ledger: Ledger,
    pub(super) interrupted: bool,
    /// It was to run a number of seeds. One that was to run for a time is whole however soon it ends.
    pub(super) is_counted: bool,
}

pub(crate) fn hunt(
    catalog: &Catalog,
    args: &HuntArgs,
    out_dir: &OutDir,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let mode = args.mode.unwrap_or_else(|| args.game.usual_mode(catalog.games()));
    let (game, options) = args.game.resolve_for(catalog.games(), mode).map_err(Refusal::Other)?;
    let quarry = Quarry {
        mode,
        game: game.name().to_owned(),
        game_options: options.iter().map(|(key, value)| (key.into(), value.into())).collect(),
        without: args.without.iter().copied().collect(),
    };
    let hunt = Hunt::new(catalog, &quarry).map_err(Refusal::Other)?;
    let shard = args.campaign.shard.unwrap_or(Shard::WHOLE);
    let seeds = (args.seed, args.seeds.unwrap_or(MAX_HUNTED_SEEDS));

    let progress =
        Progress::start(args.seeds.map(|seeds| shard.share_of(seeds)), args.time, terminal)?;
    let game = printable(game.name());
    terminal
        .warn(&format!("Hunting {game} from seed {}. Ctrl-C ends it with a report.\n", args.seed));
    let ledger = hunt.run(seeds, shard, args.campaign.jobs.get(), &progress)?;
    let (elapsed, interrupted) = progress.finish();

    let effort = speed(Duration::from_secs(ledger.simulated_seconds), elapsed);
    let stamp =
        |part| Stamp { part, terms: terms(catalog, &quarry, args), content: ledger.clone() };
    let stamp = args.campaign.shard.map(stamp);
    let outcome =
        Outcome { seed: args.seed, ledger, interrupted, is_counted: args.seeds.is_some() };
    publish(catalog, &hunt, outcome, stamp, &effort, out_dir, terminal)
}

fn terms(catalog: &Catalog, quarry: &Quarry, args: &HuntArgs) -> Terms {
    let without: Vec<&str> = quarry.without.iter().map(|it| it.name()).collect();
    let terms = Terms::new("hunt", catalog, [&*quarry.game].into_iter())
        .with("--mode", quarry.mode.name())
        .with("--game", &quarry.game)
        .with("--seed", args.seed)
        .with("--without", format!("[{}]", without.join(", ")));
    let terms = match args.time {
        Some(time) => terms.with("--for", format!("{time:?}")),
        None => terms.with("--seeds", args.seeds.unwrap_or_default()),
    };
    let with_option =
        |terms: Terms, (key, value)| terms.with(&format!("--game-option {key}"), value);
    quarry.game_options.iter().fold(terms, with_option)
}

/// Writes each finding's files and the report, and shows them.
pub(super) fn publish(
    catalog: &Catalog,
    hunt: &Hunt,
    Outcome { seed, ledger, interrupted, is_counted }: Outcome,
    shard: Option<Stamp<Ledger>>,
    effort: &str,
    out_dir: &OutDir,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let Quarry { game, game_options, .. } = hunt.quarry();
    let words: Vec<&str> =
        [game].into_iter().chain(game_options.values()).map(String::as_str).collect();
    let write = |finding: lagstorm_chaos::hunt::Finding| {
        let stem = format!("{}-{}", words.join("-"), finding.symptom.kind.replace(['.', '_'], "-"));
        findings::write(out_dir, catalog, &stem, &hunt.draw(finding.seed), finding)
    };
    let (failures, exhibits): (Vec<_>, Vec<_>) =
        ledger.findings().into_iter().map(write).collect::<Result<_, _>>()?;
    let report = HuntReport::new(hunt, seed, &ledger, failures, interrupted);
    let document = Stamped { report: &report, shard };
    let digest = findings::digest("hunt", &exhibits, Some(&report))?;
    let page = Views::write(out_dir, |views| views.with_report(&document)?.with_digest(&digest));
    let scenarios: Vec<String> = exhibits.iter().map(Exhibit::yaml).collect();
    terminal.say(&hunt_results(&report, &scenarios, out_dir.root(), command_to_run))?;
    terminal.say(&summary(effort, page.as_deref(), digest.counts()))?;
    let verdict = Verdict::of(report.passed).unless_cut_short(interrupted && is_counted);
    verdict.conclude(&document, out_dir, terminal)
}
