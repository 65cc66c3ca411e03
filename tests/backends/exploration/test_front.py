import random

import pytest

from graticule_backends.exploration.points import Estimate, Figures, Point, Setback, Verdict
from graticule_backends.exploration.report import Report
from tests.sweeps import undominated


@pytest.mark.parametrize("levels", [1, 2, 4, 10, 10**6])
def test_the_front_is_that_of_comparing_every_pair(levels):
    chance = random.Random(levels)
    for _ in range(60):
        outcomes = {}
        for at in range(chance.randrange(1, 60)):
            figures = Figures(*(chance.randrange(levels) * unit for unit in (1e-12, 1e-9, 1e-6)))
            fits = chance.random() < 0.8
            outcome = Estimate(figures, 1, 0, True) if fits else Setback(Verdict.UNFIT, "no room")
            outcomes[Point(f"c{at}")] = outcome
        report = Report("s", outcomes).to_json()
        expected = undominated(report["points"])
        assert sorted(report["front"]) == expected
        assert [at for at, each in enumerate(report["points"]) if each["on_front"]] == expected
