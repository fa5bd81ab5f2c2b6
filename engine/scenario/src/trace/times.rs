//! From the moments of probes to how long each stands for.

/// `micros` are in order. Probes that share a moment, as under a coarse clock, share the time until
/// the next moment. The last take the usual time. Gives nothing if there is only one moment.
pub(super) fn steps(micros: &[f64]) -> Option<Vec<u64>> {
    let groups: Vec<&[f64]> = micros.chunk_by(|a, b| a == b).collect();
    let step = |pair: &[&[f64]]| (pair[1][0] - pair[0][0]) / pair[0].len() as f64;
    let mut steps: Vec<f64> = groups.windows(2).map(step).collect();
    steps.push(median(steps.clone())?);
    let each = groups
        .iter()
        .zip(steps)
        .flat_map(|(group, step)| group.iter().map(move |_| step.round() as u64));
    Some(each.collect())
}

/// The lower of two middles.
pub(super) fn median(mut numbers: Vec<f64>) -> Option<f64> {
    numbers.sort_by(f64::total_cmp);
    numbers.get(numbers.len().saturating_sub(1) / 2).copied()
}
