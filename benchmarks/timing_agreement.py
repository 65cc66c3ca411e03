"""Compares the timing analysis with the simulator, on seeded random networks.

Run it from the repository's root: `python -m benchmarks.timing_agreement [COUNT [FIRST_SEED]]`.
"""

import sys
from argparse import ArgumentParser

from tests.analysis.timing.runs import depth_faults, escapes, uncontended, varied


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=300)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    arguments = parser.parse_args()
    faults = exact = claimed = 0
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
        outside, compared = escapes(varied(seed))
        wrong = depth_faults(uncontended(seed))
        exact += compared
        claimed += wrong is not None
        for fault in (*outside, *(wrong or ())):
            faults += 1
            print(fault, flush=True)
    print(f"{arguments.count} networks for bounds, with {exact} exact figures among them")
    print(f"{claimed} networks with depths claimed to be the least for full throughput")
    print(f"{faults} disagreements")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
