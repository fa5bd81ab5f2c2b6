"""Runs the tests against a seeded random sample of the rollback crate's mutants."""

import argparse
import os
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

TARGET_PERCENT = 90
ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target" / "mutation"
TREE = WORK / "tree"
MUTANTS = ["cargo", "mutants", "--package", "lagstorm-rollback"]
OUTCOMES = ["caught", "timeout", "missed", "unviable"]

# Cheapest first. Each stage gets only the mutants that the ones before it missed.
STAGES = {
    "unit": ["--cargo-arg=--lib"],
    "session": ["--cargo-arg=--test=*"],
    # With `--test-package` instead, nothing would check that these pass without a mutant.
    "harness": [
        "--cargo-arg=--package=lagstorm-chaos",
        "--cargo-arg=--package=lagstorm",
        *(f"--cargo-arg=--test={name}" for name in ("harness", "memory", "cli")),
    ],
}


def copy_tree() -> None:
    """Mutants go into a copy. Unchanged files are left alone, so that builds stay incremental."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    copies = {TREE / name: ROOT / name for name in names if (ROOT / name).is_file()}
    for stale in [path for path in TREE.rglob("*") if path.is_file() and path not in copies]:
        stale.unlink()
    for copy, source in copies.items():
        if not copy.exists() or copy.read_bytes() != source.read_bytes():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(source.read_bytes())


def diff_of_lines(mutants: list[str]) -> str:
    """`--re` lets through every mutant that deletes a struct's field. `--in-diff` stops them."""
    places = {(file, int(line)) for file, line, *_ in (mutant.split(":") for mutant in mutants)}
    diff = ""
    for file in sorted({file for file, _ in places}):
        diff += f"--- a/{file}\n+++ b/{file}\n"
        lines = (TREE / file).read_text().splitlines()
        diff += f"@@ -1,{len(lines)} +1,{len(lines)} @@\n"
        for number, text in enumerate(lines, 1):
            diff += f"-\n+{text}\n" if (file, number) in places else f" {text}\n"
    return diff


def run_stage(stage: str, mutants: list[str], logs: Path) -> dict[str, str]:
    """Gives each mutant's outcome."""
    print(f"{stage} tests: {len(mutants)} mutants", flush=True)
    logs.mkdir(parents=True, exist_ok=True)
    diff = logs / "lines.diff"
    diff.write_text(diff_of_lines(mutants))
    chosen = [f"--in-diff={diff}", *(f"--re=^{re.escape(mutant)}$" for mutant in mutants)]
    status = subprocess.call(
        [*MUTANTS, "--in-place", f"--output={logs}", *STAGES[stage], *chosen],
        cwd=TREE,
        env=os.environ | {"CARGO_TARGET_DIR": str(WORK / "build"), "PROPTEST_MAX_SHRINK_ITERS": "0"},
    )
    # 2 and 3 say that some mutants were missed or timed out.
    if status not in (0, 2, 3):
        sys.exit(f"cargo mutants failed with status {status}; see {logs}")
    outcomes = {
        mutant: outcome
        for outcome in OUTCOMES
        for mutant in (logs / "mutants.out" / f"{outcome}.txt").read_text().splitlines()
    }
    return {mutant: outcomes[mutant] for mutant in mutants}


def run_sample(pool: list[str], count: int, logs: Path) -> dict[str, str]:
    """Draws from the front of the pool until `count` mutants have compiled, and tests those."""
    first, *later = STAGES
    outcomes: dict[str, str] = {}
    while lacking := count - sum(outcome != "unviable" for outcome in outcomes.values()):
        batch = pool[len(outcomes) :][:lacking]
        if not batch:
            break
        outcomes |= run_stage(first, batch, logs / f"{first}-{len(outcomes)}")
    for stage in later:
        if missed := [mutant for mutant, outcome in outcomes.items() if outcome == "missed"]:
            found = run_stage(stage, missed, logs / stage)
            outcomes |= {mutant: it for mutant, it in found.items() if it != "unviable"}
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, help="how many mutants that compile to test")
    parser.add_argument("seed", type=int, nargs="?", default=random.randrange(1_000_000))
    args = parser.parse_args()
    if args.count < 1:
        parser.error("count must be at least 1")

    copy_tree()
    pool = subprocess.check_output([*MUTANTS, "--list"], cwd=TREE, text=True).splitlines()
    pool = sorted(set(pool))
    random.Random(args.seed).shuffle(pool)
    print(f"Seed {args.seed}, from a pool of {len(pool)} mutants", flush=True)
    outcomes = run_sample(pool, args.count, WORK / f"seed-{args.seed}")

    print()
    for mutant, outcome in sorted(outcomes.items()):
        if outcome in ("missed", "timeout"):
            print(f"{outcome:8}{mutant}")
    counts = Counter(outcomes.values())
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES))
    noticed = counts["caught"] + counts["timeout"]
    viable = noticed + counts["missed"]
    print(f"Seed {args.seed}: {noticed} of {viable} caught or timed out, {noticed / viable:.1%}")
    if 100 * noticed < TARGET_PERCENT * viable:
        sys.exit(f"That is under {TARGET_PERCENT}%.")


if __name__ == "__main__":
    main()
