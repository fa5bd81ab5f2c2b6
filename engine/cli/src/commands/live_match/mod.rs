//! `lagstorm match`.

mod log;
mod outcome;
mod plan;
mod play;
mod wording;

use std::path::Path;

use lagstorm_chaos::Catalog;
use lagstorm_net::{JoinError, RoomCode, Roster, TokioDriver, entropy};
use lagstorm_report::{error, printable};
use lagstorm_rollback::PeerId;
use lagstorm_scenario::OnDesync;
use log::Log;
use outcome::{Ending, Outcome};
use plan::{Place, Plan};
use play::Play;

use super::{Labelled, Refusal, Verdict};
use crate::args::net::MatchArgs;
use crate::key_log_file::KeyLogFile;
use crate::out_dir::OutDir;
use crate::runtime::{StopSignal, block_on};
use crate::terminal::Terminal;

pub(crate) fn live_match(
    catalog: &Catalog,
    args: &MatchArgs,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let code = match args.room.as_ref().filter(|_| !args.new_code) {
        Some(text) => text.parse().map_err(|error| Refusal::Other(format!("--room: {error}")))?,
        None => RoomCode::new(entropy()?),
    };
    if args.new_code || args.spectator_code {
        let code = if args.new_code { code } else { code.for_spectators() };
        terminal.say(&format!("{code}\n"))?;
        let document = serde_json::json!({"code": code.to_string()});
        terminal.document(&Labelled::new("code", document))?;
        return Ok(Verdict::Passed);
    }
    let plan = Plan::new(catalog.games(), args, &code, entropy()?).map_err(Refusal::Other)?;
    OutDir::open(out)?;
    let key_log = args.key_log.as_deref().map(KeyLogFile::open).transpose()?;
    let mut outcome = Outcome {
        game: plan.setup.game.clone(),
        room: code.id().to_string(),
        final_frame: args.frames,
        ..Outcome::default()
    };
    block_on(async {
        let Plan { setup, listen, place } = plan;
        let mut stop = StopSignal::catch()?;
        let mut driver = TokioDriver::bind_tokio(listen).await?;
        if args.room.is_none() {
            terminal.say(&format!("The others need: --room {code}\n"))?;
            if args.spectators > 0 {
                terminal
                    .say(&format!("Spectators need only: --room {}\n", code.for_spectators()))?;
            }
        }
        let found = find_slot(&mut driver, place, &mut stop).await;
        outcome.socket = driver.stats();
        let slot = match found {
            Ok(Some(slot)) => slot,
            Ok(None) => return Ok(()),
            Err(error @ JoinError::RosterDiffers { .. }) => {
                let advice = "give every process the same --players, --with-host and --spectators";
                return Err(Refusal::Other(format!("{error}; {advice}")));
            }
            Err(error) => {
                (outcome.ending, outcome.error) = (Ending::Failed, Some(error.to_string()));
                return Ok(());
            }
        };
        let (name, address) = (outcome.slot.insert(setup.roster.name(slot)), driver.local_addr());
        terminal.say(&format!("This is {name} in room {}, on {address}. Waiting.\n", code.id()))?;
        let peer = catalog.live_peer(&setup, slot, entropy()?).map_err(Refusal::Other)?;
        let log = Log::new(terminal, out, (setup.roster, slot), &mut outcome);
        let (setup, wait) = (&setup, args.wait);
        let played = Play { driver: &mut driver, peer, log, key_log, setup, slot, wait }
            .run(&mut stop)
            .await;
        driver.leave_room();
        outcome.socket = driver.stats();
        played
    })?;
    outcome.error = outcome.explain_stop().or(outcome.error);
    conclude(&outcome, args, terminal)
}

/// Gives `None` if it was told to stop.
async fn find_slot(
    driver: &mut TokioDriver,
    place: Place,
    stop: &mut StopSignal,
) -> Result<Option<PeerId>, JoinError> {
    match place {
        Place::Slot(slot) => return Ok(Some(slot)),
        Place::Room(room) => driver.enter(*room),
    }
    loop {
        if let Some(slot) = driver.poll_slot()? {
            return Ok(Some(slot));
        }
        tokio::select! {
            () = driver.ready() => {}
            () = stop.arrives() => return Ok(None),
        }
    }
}

fn conclude(outcome: &Outcome, args: &MatchArgs, terminal: Terminal) -> Result<Verdict, Refusal> {
    if let Some(message) = &outcome.error {
        terminal.warn(&error(message));
    } else {
        let summary = outcome.summary(args.on_desync == OnDesync::Resync);
        terminal.say(&format!("{}\n", printable(&summary)))?;
    }
    terminal.document(&Labelled::new("match", outcome))?;
    Ok(Verdict::of(outcome.passed))
}

/// Slots' names, shortened where there are many.
fn names(roster: Roster, slots: impl Iterator<Item = PeerId>) -> String {
    let mut names: Vec<_> = slots.map(|slot| roster.name(slot)).collect();
    if names.len() > 8 {
        names.splice(6..names.len() - 1, ["...".to_owned()]);
    }
    names.join(", ")
}
