"""Compares the deadlock check with the Spin model checker, on random networks.

Run it from the repository's root: `python -m benchmarks.spin [COUNT [FIRST_SEED]]`. It needs `spin`
and `gcc`. Each program on which they disagree is kept, and then the exit status is 1.
"""

import shutil
import sys
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from tests.spin_agreement import network, relation, verdicts


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=500)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    arguments = parser.parse_args()
    if missing := [tool for tool in ("spin", "gcc") if not shutil.which(tool)]:
        parser.error(f"{missing[0]} is not on PATH")
    pairs, relations, kept = Counter[tuple[str, str]](), Counter[str](), None
    for done in range(1, arguments.count + 1):
        seed = arguments.first_seed + done - 1
        kind, text = network(seed)
        with TemporaryDirectory() as folder:
            pair = verdicts(text, Path(folder))
        pairs[pair] += 1
        relations[relation(*pair)] += 1
        if relation(*pair) == "disagree":
            kept = kept or Path(mkdtemp(prefix="graticule-spin-"))
            (file := kept / f"seed{seed}.grat").write_text(text + "\n")
            print(f"{file} ({kind}): {pair[0]}, but for Spin {pair[1]}", file=sys.stderr)
        if done % 10 == 0:
            print(f"{done} of {arguments.count}: {summary(relations)}", file=sys.stderr)
    print("| The check | Spin | | Networks |\n|---|---|---|--:|")
    for pair, count in sorted(pairs.items()):
        print(f"| {pair[0]} | {pair[1]} | {relation(*pair)} | {count} |")
    print(f"\n{summary(relations)}")
    return 1 if kept else 0


def summary(relations: Counter[str]) -> str:
    return ", ".join(f"{relations[each]} {each}" for each in ("agree", "disagree", "open"))


if __name__ == "__main__":
    sys.exit(main())
