use std::path::{Path, PathBuf};
use std::process::Command;

pub use lagstorm_snapshots::assert_snapshot;
use serde_json::Value;

/// What a run or a hunt always writes.
pub const TOP_FILES: [&str; 6] = [
    "reports/index.html",
    "reports/junit.xml",
    "reports/report.json",
    "reports/runs.csv",
    "reports/summary.md",
    "reports/telemetry.csv",
];

/// An empty folder to run the binary in.
pub struct Sandbox(tempfile::TempDir);

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text.as_bytes()));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every file, in order.
    pub fn files(&self) -> Vec<String> {
        let entries =
            walkdir::WalkDir::new(self.0.path()).sort_by_file_name().into_iter().flatten();
        let relative =
            |path: &Path| path.strip_prefix(self.0.path()).unwrap().display().to_string();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|entry| relative(entry.path()).replace('\\', "/")).collect()
    }

    /// Runs the binary with these arguments, split as a shell would.
    pub fn lagstorm(&self, args: &str) -> Output {
        self.lagstorm_with(&[], args)
    }

    pub fn lagstorm_with(&self, variables: &[(&str, &str)], args: &str) -> Output {
        let output = Command::new(env!("CARGO_BIN_EXE_lagstorm"))
            .args(shlex::split(args).unwrap())
            .current_dir(self.0.path())
            .env_remove("CLICOLOR_FORCE")
            .env_remove("LAGSTORM_ROOM")
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Output { status: output.status.code().unwrap(), stdout, stderr }
    }
}
