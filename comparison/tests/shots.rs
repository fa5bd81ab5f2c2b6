//! A short run of the measurement of lag compensation. It is simulated, so it is the same each time.

use std::time::Duration;

use lagstorm_comparison::arena::shots;
use lagstorm_link::Conditions;

#[test]
fn at_300_ms_a_hit_on_the_screen_is_a_hit_on_the_server_but_only_with_compensation() {
    let mut link = Conditions::default();
    link.delay = Duration::from_millis(150);
    let [off, on] =
        [0, 600].map(|ms| shots(&link, Duration::from_millis(ms), Duration::from_secs(60)));
    assert!(on.on_screen > 200 && on.percent() >= 99.0, "{on:?}");
    assert!(off.on_screen > 200 && off.percent() < 60.0, "{off:?}");
}
