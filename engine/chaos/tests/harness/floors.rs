//! No floor of the crate uses one above it.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn each_floor_uses_only_those_below() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(root.join("lib.rs")).unwrap();
    let modules = lib.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
    let floors: Vec<&str> = modules.collect();
    assert_eq!(floors.len(), fs::read_dir(&root).unwrap().count() - 1);
    for (height, floor) in floors.iter().enumerate() {
        for file in sources(&root.join(floor)) {
            let text = fs::read_to_string(&file).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            for path in code.flat_map(|line| line.split("crate::").skip(1)) {
                let used = path.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(floors[..=height].contains(&used), "{} uses crate::{path}", file.display());
            }
        }
    }
}
