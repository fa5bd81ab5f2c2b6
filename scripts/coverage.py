"""Prints each engine crate's line coverage from an LCOV file, with test code left out."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

TARGET_PERCENT = 90
STRICTER_PERCENTS = {"analyzer": 100}
ENGINE = Path(__file__).resolve().parent.parent / "engine"
INLINE_TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{$.*?^\}$", re.MULTILINE | re.DOTALL)


def inline_test_lines(source: str) -> Iterator[int]:
    for module in INLINE_TESTS.finditer(source):
        first, last = (source.count("\n", 0, offset) + 1 for offset in module.span())
        yield from range(first, last + 1)


def product_lines(lcov: str) -> Iterator[tuple[str, bool]]:
    """For each line of product code: its crate, and whether it ran."""
    for name, record in re.findall(r"^SF:(.*?)$(.*?)^end_of_record", lcov, re.MULTILINE | re.DOTALL):
        path = Path(name).resolve()
        if not path.is_relative_to(ENGINE):
            continue
        crate, folder, *rest = path.relative_to(ENGINE).with_suffix("").parts
        if folder != "src" or "tests" in rest:
            continue
        left_out = set(inline_test_lines(path.read_text()))
        for line, runs in re.findall(r"^DA:(\d+),(\d+)", record, re.MULTILINE):
            if int(line) not in left_out:
                yield crate, int(runs) > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lcov", type=Path)
    lines = list(product_lines(parser.parse_args().lcov.read_text()))

    short = []
    print(f"{'crate':10}{'lines':>7}{'run':>7}{'share':>8}")
    for crate in sorted(path.parent.name for path in ENGINE.glob("*/Cargo.toml")):
        has_run = [has_run for owner, has_run in lines if owner == crate]
        total, run = len(has_run), sum(has_run)
        print(f"{crate:10}{total:7}{run:7}{run / max(total, 1):8.1%}")
        target = STRICTER_PERCENTS.get(crate, TARGET_PERCENT)
        if total == 0 or 100 * run < target * total:
            short.append(f"{crate} is under {target}%")
    if short:
        sys.exit("; ".join(short))


if __name__ == "__main__":
    main()
