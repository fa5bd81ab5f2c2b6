//! The flags of `lagstorm analyze`, `fit` and `regions`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::value_parser;
use lagstorm_analyzer::AddressRange;
use lagstorm_scenario::parse_duration;

#[derive(clap::Args)]
pub(crate) struct ReadingArgs {
    /// lagstorm, rtp, raknet, kcp, enet, netcode, or a definition in YAML; repeat it for more [default: try the six]
    #[arg(long, value_name = "NAME|FILE")]
    pub(crate) protocol: Vec<PathBuf>,
    /// Decrypt Lagstorm's packets with this key log; repeat it for more
    #[arg(long, value_name = "FILE")]
    pub(crate) key_log: Vec<PathBuf>,
    /// Keep only what is to or from these addresses, as 10.0.0.7, 10.0.0.0/8, 10.0.0.7:7777 or :7777
    #[arg(long, value_name = "ADDRS")]
    pub(crate) only: Vec<AddressRange>,
    /// Say which addresses are servers, and perhaps name them, where the traffic does not show it
    #[arg(long, value_name = "[NAME=]ADDRS", value_parser = server)]
    pub(crate) server: Vec<(Option<String>, AddressRange)>,
}

#[derive(clap::Args)]
pub(crate) struct AnalyzeArgs {
    /// A pcap, pcapng, CSV or JSON Lines file, gzipped or not; - is standard input, with rolling results
    pub(crate) file: PathBuf,
    #[command(flatten)]
    pub(crate) reading: ReadingArgs,
}

#[derive(clap::Args)]
pub(crate) struct FitArgs {
    /// A pcap, pcapng, CSV or JSON Lines file, gzipped or not; - is standard input
    pub(crate) file: PathBuf,
    #[command(flatten)]
    pub(crate) reading: ReadingArgs,
    /// The scenario's name [default: the file's]
    #[arg(long)]
    pub(crate) name: Option<String>,
    /// The round trip, in place of the measured one
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub(crate) ping: Option<Duration>,
}

#[derive(clap::Args)]
pub(crate) struct RegionsArgs {
    /// Captures or logs. With no --range, one with no label is a region named after its file
    #[arg(required = true, value_name = "[REGION=]FILE", value_parser = labelled_file)]
    pub(crate) files: Vec<(Option<String>, PathBuf)>,
    /// Put the players with these addresses in a region, whichever capture they are in
    #[arg(long, value_name = "REGION=ADDRS", value_parser = region)]
    pub(crate) range: Vec<(String, AddressRange)>,
    /// Find the best places for up to this many servers
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..=16))]
    pub(crate) place: u32,
    #[command(flatten)]
    pub(crate) reading: ReadingArgs,
}

fn labelled(text: &str) -> Result<(Option<String>, &str), String> {
    match text.split_once('=') {
        Some((label, _)) if label.trim().is_empty() => Err("expected a name before `=`".to_owned()),
        Some((label, rest)) => Ok((Some(label.trim().to_owned()), rest)),
        None => Ok((None, text)),
    }
}

fn labelled_file(text: &str) -> Result<(Option<String>, PathBuf), String> {
    let (label, file) = if Path::new(text).exists() { (None, text) } else { labelled(text)? };
    Ok((label, file.into()))
}

fn server(text: &str) -> Result<(Option<String>, AddressRange), String> {
    let (name, range) = labelled(text)?;
    Ok((name, range.parse()?))
}

fn region(text: &str) -> Result<(String, AddressRange), String> {
    let (name, range) = server(text)?;
    Ok((name.ok_or("expected a name too, as in `europe=10.1.0.0/16`")?, range))
}
