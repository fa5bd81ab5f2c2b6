//! Copies from each target's working corpus the few inputs that reach the goals that its seeds miss.

use lagstorm_fuzz::TARGETS;

fn main() -> std::io::Result<()> {
    let names: Vec<String> = std::env::args().skip(1).collect();
    for target in TARGETS.iter().filter(|it| names.is_empty() || names.contains(&it.name.into())) {
        let mut highest_peak = 0;
        let [seeds, corpus] = ["seeds", "corpus"].map(|parent| {
            let checked = target.inputs(parent).into_iter().map(|(_, input)| {
                let (reached, peak) = target.check(&input);
                highest_peak = highest_peak.max(peak);
                (reached, input)
            });
            checked.collect::<Vec<_>>()
        });
        let mut missed = seeds.iter().fold(target.goals(), |goals, (reached, _)| &goals - reached);
        std::fs::create_dir_all(target.folder("seeds"))?;
        while let Some((gain, input)) = (corpus.iter())
            .map(|(reached, input)| (reached & &missed, input))
            .max_by_key(|(gain, input)| (gain.len(), std::cmp::Reverse(input.len())))
            && let Some(goal) = gain.first()
        {
            let name = format!("{}-{:08x}", goal.replace(' ', "-"), crc32fast::hash(input));
            std::fs::write(target.folder("seeds").join(name), input)?;
            missed = &missed - &gain;
        }
        println!("{}: peak heap {highest_peak} bytes; goals missed: {missed:?}", target.name);
    }
    Ok(())
}
