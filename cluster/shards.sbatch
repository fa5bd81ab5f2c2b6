#!/usr/bin/env bash
# Spreads a `hunt` or `run` over a Slurm job array, and then merges its shards:
#
#   sbatch --array=1-32 --cpus-per-task=8 cluster/shards.sbatch hunt --seeds 5000000
#
# LAGSTORM names the binary and OUT the folder for reports; every node must see both. The merged
# report goes in OUT/slurm-JOB, and the job `lagstorm-merge` fails if any run did.
#
#SBATCH --job-name=lagstorm
#SBATCH --output=lagstorm-%A-%a.log
set -euo pipefail

lagstorm=${LAGSTORM:-target/release/lagstorm}
shard=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}
shards=$SLURM_ARRAY_TASK_COUNT
out=${OUT:-reports}/slurm-$SLURM_ARRAY_JOB_ID

if [ "$SLURM_ARRAY_TASK_MIN-$SLURM_ARRAY_TASK_MAX" != "1-$shards" ]; then
    echo "the array must be 1-N, with no gaps" >&2
    exit 2
fi

# It runs however the shards end: one that finds a failure exits with 1.
if [ "$shard" = 1 ]; then
    sbatch --job-name=lagstorm-merge --dependency="afterany:$SLURM_ARRAY_JOB_ID" \
        --partition="$SLURM_JOB_PARTITION" --output="lagstorm-$SLURM_ARRAY_JOB_ID-merge.log" \
        --wrap="$(printf '%q merge %q/shard-* --out %q' "$lagstorm" "$out" "$out")"
fi

# With exec, the signal at the job's time limit ends a hunt with a complete report.
exec "$lagstorm" "$@" --shard "$shard/$shards" --jobs "${SLURM_CPUS_ON_NODE:-1}" --out "$out/shard-$shard"
