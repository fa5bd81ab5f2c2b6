//! The comparison is between like and like.

use std::time::Duration;

use lagstorm_bench::workload::{PLAYER_COUNTS, SYNC_TEST_DISTANCE};
use lagstorm_bench::{Lagstorm, Mesh, Work, sync_test};
use lagstorm_comparison::fortress::{self, Fortress};
use lagstorm_comparison::ggrs::{self, Ggrs};
use lagstorm_comparison::{is_equal_work, turmoil};

#[test]
fn every_engine_rolls_back_as_often_as_the_presses_call_for() {
    for players in PLAYER_COUNTS {
        let works = [
            Mesh::<Ggrs>::start(players).play(5000),
            Mesh::<Fortress>::start(players).play(5000),
            Mesh::<Lagstorm>::start(players).play(5000),
        ];
        assert!(is_equal_work(&works), "{works:?}");
        let expected = 1.0 - (7.0_f64 / 8.0).powi(players as i32 - 1);
        assert!((works[2].rollbacks - expected).abs() < 0.015, "{works:?}");
        assert!(!is_equal_work(&[works[0], Work { steps: works[0].steps * 0.99, ..works[0] }]));
    }
}

#[test]
fn every_sync_test_simulates_as_many_frames() {
    let tests: [&mut dyn FnMut(u64) -> u64; 3] =
        [&mut ggrs::sync_test(), &mut fortress::sync_test(), &mut sync_test()];
    for play in tests {
        let warm = play(20);
        assert_eq!(play(100) - warm, 100 * u64::from(SYNC_TEST_DISTANCE + 1));
    }
}

#[test]
fn the_turmoil_baseline_carries_a_datagram_for_each_host_and_frame() {
    let arrived = turmoil::exchange_datagrams(Duration::from_secs(2)).unwrap();
    // The last tenth of a second's are still on their way.
    assert!((226..=240).contains(&arrived), "{arrived}");
}
