//! The canaries still fit the engines, and the docs list just those that there are.

use std::collections::BTreeSet;

use lagstorm_canaries::{canaries, edited_files};

#[test]
fn every_canary_fits_its_file() {
    let edited = edited_files(&canaries().unwrap()).unwrap();
    assert!(edited.values().all(|text| !text.contains("BUG")));
}

#[test]
fn a_canary_whose_text_has_gone_is_named() {
    let mut canaries = canaries().unwrap();
    canaries[0].find = "no engine has this".to_owned();
    let error = edited_files(&canaries).unwrap_err().to_string();
    assert!(error.contains(&format!("`{}` 0 times", canaries[0].name)), "{error}");
}

#[test]
fn the_docs_have_a_row_for_each_canary() {
    let docs = include_str!("../../docs/testing.md");
    let canaries = canaries().unwrap();
    for it in &canaries {
        let row = format!("| `{}` | {} | {} | `{}` | ", it.name, it.bug, it.mode, it.caught_by);
        assert!(docs.contains(&row), "docs/testing.md lacks {row}");
    }
    let is_a_row =
        |line: &&str| line.contains(" | rollback | `") || line.contains(" | authority | `");
    let names: BTreeSet<_> = canaries.iter().map(|it| &it.name).collect();
    assert_eq!(docs.lines().filter(is_a_row).count(), names.len());
}
