//! `lagstorm new`.

use std::path::{Path, PathBuf};

use lagstorm_chaos::Catalog;
use lagstorm_report::printable;
use lagstorm_scenario::draft::Draft;
use lagstorm_scenario::{GameInfo, schema};
use serde::Serialize;

use super::{Labelled, Refusal, Verdict};
use crate::out_dir::OutDir;
use crate::saved::refusal;
use crate::shell::command_to_run;
use crate::sources::is_yaml;
use crate::terminal::Terminal;

const SCHEMA: &str = "scenario.schema.json";

#[derive(Serialize)]
struct Document {
    file: String,
}

fn starter(game: &GameInfo, schema: &str) -> String {
    include_str!("starter.yaml")
        .replace("SCHEMA", schema)
        .replace("PEERS", &game.player_range().start().max(&2).to_string())
        .replace("GAME", &Draft::Text(game.name().to_owned()).to_string())
}

pub(crate) fn new(catalog: &Catalog, file: &Path, terminal: Terminal) -> Result<Verdict, Refusal> {
    let game = catalog.games().first().ok_or(Refusal::Other("no game is registered".to_owned()))?;
    if file == Path::new("-") && !terminal.is_json {
        terminal.say(&starter(game, SCHEMA))?;
        return Ok(Verdict::Passed);
    } else if file.is_dir() || file.file_name().is_none() {
        return Err(refusal(file, "it is a folder; give the new file's name too"));
    }
    let file: PathBuf =
        if is_yaml(file) { file.to_owned() } else { file.with_added_extension("yaml") };
    if file.symlink_metadata().is_ok() {
        return Err(refusal(&file, "it is there already, and is left as it is"));
    }
    let folder = file.parent().filter(|it| *it != Path::new("")).unwrap_or(".".as_ref());
    let folder_of_file = OutDir::open(folder)?;
    let nearby = ["", "../", "../../"].map(|up| format!("{up}{SCHEMA}"));
    // One that is further up may be another game's.
    let quoted_name = serde_json::Value::from(game.name()).to_string();
    let suits = |path: &&String| {
        let text = std::fs::read_to_string(folder.join(path));
        text.is_ok_and(|text| text.contains(&quoted_name))
            || *path == SCHEMA && folder.join(path).exists()
    };
    let found = nearby.iter().find(suits);
    if found.is_none() {
        folder_of_file.write_bytes(SCHEMA, schema(catalog.games()).as_bytes())?;
    }
    let text = starter(game, found.map_or(SCHEMA, String::as_str));
    folder_of_file
        .write_bytes(&file.file_name().unwrap_or_default().to_string_lossy(), text.as_bytes())?;

    let beside =
        if found.is_none() { format!(", and {SCHEMA} for your editor") } else { String::new() };
    let [name, command] = [file.to_string_lossy().into_owned(), command_to_run(&file)];
    terminal.say(&format!(
        "Wrote {}{beside}. Run it with:\n  {}\n",
        printable(&name),
        printable(&command)
    ))?;
    terminal.document(&Labelled::new("new", Document { file: name }))?;
    Ok(Verdict::Passed)
}
