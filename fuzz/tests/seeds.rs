//! Every seed passes its target, and between them a target's seeds reach all its goals.

use lagstorm_fuzz::TARGETS;

#[test]
fn the_seeds_pass_and_reach_their_goals() {
    for target in TARGETS {
        let mut missed = target.goals();
        for (path, seed) in target.inputs("seeds") {
            println!("{}", path.display());
            missed = &missed - &target.check(&seed).0;
        }
        assert!(
            missed.is_empty(),
            "no seed of {} reaches {missed:?}; see docs/fuzzing.md",
            target.name
        );
    }
}
