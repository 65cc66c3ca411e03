"""Compares the deadlock check with the simulator, on thousands of random networks.

Run it from the repository's root: `python -m benchmarks.deadlock_agreement [COUNT [FIRST_SEED]]`.
It tries COUNT networks of each kind, and stops with the source of the first that disagrees.
"""

from argparse import ArgumentParser

from tests.analysis.agreement import KINDS, compare

COLUMNS = (
    "free",
    "deadlock",
    "rate-mismatch",
    "undecided",
    "undecided, and hangs",
    "least depths lowered",
    "of those, stalled",
)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=1000)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    print(f"| Networks | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    for kind in KINDS:
        tally = compare(kind, seeds)
        print(f"| {kind} | {' | '.join(f'{tally[each]:,}' for each in COLUMNS)} |", flush=True)


if __name__ == "__main__":
    main()
