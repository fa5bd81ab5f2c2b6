//! netem options that mean what they do in Linux, which is far from what they seem to.

use std::time::Duration;

use lagstorm_link::netem::{Chance, LossModel, Netem};
use lagstorm_link::{Conditions, Link};

use crate::netem::NetemSetting;
use crate::{LinkSettings, Warning};

/// Enough to tell a share of 1% to within a tenth of itself.
const TRIAL_PACKETS: u64 = 20_000;
/// A share that comes out within this factor of the typed one is as it seems.
const TOLERANCE: f64 = 1.5;

pub(super) fn find(settings: &LinkSettings) -> Option<Warning> {
    let netem = settings.netem.as_deref()?;
    let Netem { loss, duplicate, corrupt, reorder, .. } = netem.parts;
    let loss = loss.and_then(|it| if let LossModel::Random(it) = it { Some(it) } else { None });
    let reorder = reorder.map(|it| it.chance);
    let chances =
        [("loss", loss), ("duplicate", duplicate), ("corrupt", corrupt), ("reorder", reorder)];
    let correlated = chances.into_iter().filter_map(|(name, it)| correlation(name, it?));
    let surprises: Vec<String> = correlated.chain(bare_delay(netem)).chain(bytes(netem)).collect();
    let location = settings.location_of("netem").filter(|_| !surprises.is_empty())?;
    Some(location.warning(format!("as in Linux, netem's {}", surprises.join(", and its "))))
}

fn correlation(name: &str, chance: Chance) -> Option<String> {
    let real = (chance.correlation > 0.0 && chance.share > 0.0).then(|| real_share(chance))?;
    let is_as_typed = (chance.share / TOLERANCE..=chance.share * TOLERANCE).contains(&real);
    let typed = (chance.share * 1e8).round() / 1e6;
    let real =
        if real < 0.001 { "under 0.1%".to_owned() } else { format!("about {:.1}%", real * 100.0) };
    (!is_as_typed)
        .then(|| format!("`{name}` with a correlation hits {real} of packets, not {typed}%"))
}

/// Every kind of fault draws its chance alike, so a link that loses packets measures any of them.
fn real_share(chance: Chance) -> f64 {
    let mut conditions = Conditions::default();
    conditions.netem =
        Some(Netem { loss: Some(LossModel::Random(chance)), ..Netem::default() }.into());
    let mut link = Link::new(0, conditions);
    for at_micros in 0..TRIAL_PACKETS {
        link.send(at_micros, 1);
    }
    link.totals().lost as f64 / TRIAL_PACKETS as f64
}

fn bare_delay(netem: &NetemSetting) -> Option<String> {
    let delay = netem.delay.filter(|it| !it.is_zero() && *it < Duration::from_millis(1))?;
    let typed = delay.as_micros().to_string();
    let is_bare = netem.options.split(' ').any(|word| word == typed);
    is_bare.then(|| format!("`delay {typed}` is in microseconds, not milliseconds"))
}

fn bytes(netem: &NetemSetting) -> Option<String> {
    let word = netem.options.split(' ').find(|word| word.to_lowercase().ends_with("bps"))?;
    Some(format!("`rate {word}` counts bytes, not bits"))
}
