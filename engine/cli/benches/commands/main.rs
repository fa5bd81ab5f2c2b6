//! The part of `just bench` that runs the command line on large inputs. `docs/performance.md` has the method.
#![expect(clippy::disallowed_methods, reason = "real time is the subject")]

mod measure;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use measure::{ROUNDS, Targets, cost, lagstorm};

const NETWORK: &str = "network: {ping: 80ms, jitter: 10ms, loss: 2%}";

/// Names the `lagstorm` of an earlier release, to be timed beside this one.
const EARLIER_RELEASE: &str = "LAGSTORM_EARLIER";

struct Bench<'a> {
    folder: &'a Path,
    targets: Targets,
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

impl Bench<'_> {
    fn cost(&self, words: &str, rounds: usize) -> io::Result<(f64, f64)> {
        cost(lagstorm(self.folder).args(words.split(' ')), rounds)
    }

    /// Gives the command's seconds.
    fn hold_to(&mut self, most_megabytes: f64, words: &str, input: &str) -> io::Result<f64> {
        let (seconds, mebibytes) = self.cost(words, 1)?;
        let (command, megabytes) =
            (words.split(' ').next().unwrap_or(words), mebibytes * 1.048_576);
        let what = format!(
            "{command} of {input}: {megabytes:.0} MB in {seconds:.1} s; {most_megabytes} MB is allowed"
        );
        self.targets.show(megabytes <= most_megabytes, what);
        Ok(seconds)
    }

    fn beside_an_earlier_release(&mut self) -> io::Result<()> {
        let Some(earlier) = std::env::var_os(EARLIER_RELEASE) else {
            println!("       set {EARLIER_RELEASE} to time an earlier release beside this one");
            return Ok(());
        };
        let mut programs = [Command::new(std::path::absolute(earlier)?), lagstorm(self.folder)];
        for program in &mut programs {
            program.current_dir(self.folder).args(["run", "--jobs", "1", "--seeds", "50"]);
            program.arg(in_repository("scenarios/rollback/bad-connection.yaml"));
        }
        let mut best = [f64::INFINITY; 2];
        for turn in (0..2).cycle().take(10 * ROUNDS) {
            best[turn] = best[turn].min(cost(&mut programs[turn], 1)?.0);
        }
        let share = best[0] / best[1];
        let what = format!(
            "bad-connection runs at {share:.2} of the earlier release's speed; 0.75 is required"
        );
        self.targets.show(share >= 0.75, what);
        Ok(())
    }

    fn game_in_globals(&mut self) -> io::Result<()> {
        let mut compiler = Command::new("cc");
        compiler.args(["-O2", "-shared", "-fPIC", "-o", "game.so", "-I"]).current_dir(self.folder);
        cost(compiler.args(["engine/ffi/include", "examples/c/game.c"].map(in_repository)), 1)?;
        fs::write(
            self.folder.join("minute.yaml"),
            format!("{{duration: 1m, seeds: 20, {NETWORK}}}"),
        )?;
        let speed =
            20.0 * 60.0 / self.cost("run minute.yaml --jobs 1 --game-lib game.so", ROUNDS)?.0;
        let what = format!(
            "--game-lib plays a game in globals at {speed:.0} times real time; 600 is required"
        );
        self.targets.show(speed >= 600.0, what);
        Ok(())
    }

    fn long_replays(&mut self) -> io::Result<()> {
        fs::write(self.folder.join("long.yaml"), format!("{{duration: 10h, {NETWORK}}}"))?;
        self.cost("run long.yaml --keep all --out long", 1)?;
        let [first, second] =
            ["p1", "p2"].map(|peer| format!("long/runs/long-seed-0/replay-{peer}.jsonl"));
        for words in [
            format!("replay {first}"),
            format!("inspect {first}"),
            format!("diff {first} {second}"),
        ] {
            self.hold_to(50.0, &words, "a match of 10 hours")?;
        }
        fs::remove_dir_all(self.folder.join("long"))
    }

    fn many_runs(&mut self) -> io::Result<()> {
        fs::write(
            self.folder.join("short.yaml"),
            format!("{{duration: 1s, seeds: 100000, {NETWORK}}}"),
        )?;
        for shard in [1, 2] {
            self.cost(&format!("run short.yaml --shard {shard}/2 --out shard-{shard}"), 1)?;
        }
        self.hold_to(100.0, "merge shard-1 shard-2 --out merged", "100,000 runs")?;
        let report = fs::read_to_string(self.folder.join("merged/report.json"))?;
        let list = report.find('[').zip(report.rfind(']')).ok_or(io::ErrorKind::InvalidData)?;
        let mut larger = BufWriter::new(File::create(self.folder.join("million.json"))?);
        larger.write_all(&report.as_bytes()[..list.1])?;
        (1..10).try_for_each(|_| write!(larger, ",{}", &report[list.0 + 1..list.1]))?;
        larger.write_all(&report.as_bytes()[list.1..]).and_then(|()| larger.flush())?;
        self.hold_to(100.0, "inspect million.json", "those runs ten times over").map(drop)
    }

    fn large_matrix(&mut self) -> io::Result<()> {
        let ten = |unit: &str| Vec::from_iter((1..=10).map(|it| format!("{it}{unit}"))).join(", ");
        let matrix = format!("{{ping: [{0}], jitter: [{0}], loss: [{1}]}}", ten("ms"), ten("%"));
        let yaml = format!("{{mode: authority, game: arena, peers: 4096, matrix: {matrix}}}");
        fs::write(self.folder.join("matrix.yaml"), yaml)?;
        let seconds =
            self.hold_to(100.0, "check matrix.yaml", "a matrix of 1,000 with 4,096 clients")?;
        self.targets.show(seconds <= 2.0, format!("that took {seconds:.1} s; 2 is allowed"));
        Ok(())
    }
}

fn main() -> io::Result<ExitCode> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let mut bench = Bench { folder: folder.path(), targets: Targets::default() };
    bench.beside_an_earlier_release()?;
    bench.game_in_globals()?;
    bench.long_replays()?;
    bench.many_runs()?;
    bench.large_matrix()?;
    Ok(ExitCode::from(u8::from(bench.targets.missed > 0)))
}
