//! The small models hold, the planted bugs still fit the engines, and the docs list both.

use lagstorm_model::{models, planted_bugs};

#[test]
fn the_small_models_hold() {
    let small: Vec<_> = models().into_iter().filter(|it| it.name.ends_with("-small")).collect();
    assert!(!small.is_empty());
    for model in small {
        let outcome = model.check();
        if let Some(found) = outcome.counterexample {
            panic!("{} breaks {found}", model.name);
        }
        assert!(outcome.states > 1000, "{} has only {} states", model.name, outcome.states);
    }
}

#[test]
fn every_planted_bug_fits_its_file_and_names_a_model() {
    let bugs = planted_bugs().unwrap();
    lagstorm_canaries::edited_files(&bugs).unwrap();
    for bug in bugs {
        assert!(models().iter().any(|it| it.name == bug.mode), "{} has no model", bug.name);
    }
}

#[test]
fn the_docs_have_a_row_for_each_model_and_planted_bug() {
    let models = models().into_iter().map(|it| format!("\n| `{}` | ", it.name));
    let bugs = planted_bugs().unwrap().into_iter();
    let bugs = bugs
        .map(|it| format!("| `{}` | {} | `{}` | `{}` | ", it.name, it.bug, it.mode, it.caught_by));
    for row in models.chain(bugs) {
        assert!(include_str!("../../docs/model-checking.md").contains(&row), "the docs lack {row}");
    }
}
