"""Holds the deadlock check to what Spin finds in random networks."""

from random import Random

from tests import spin
from tests.analysis.agreement import KINDS
from tests.networks import random_net, source_of
from tests.support import Source

_PAN_FLAGS = ("-w20", "-m300000")  # a small table and stack, which are quicker to set up
_DEEPER_FLAGS = ("-w24", "-m10000000")


def network(seed):
    """The kind of the seed's network, and its source."""
    kind = list(KINDS)[seed % len(KINDS)]
    return kind, source_of(random_net(Random(seed), **KINDS[kind]))


def verdicts(text, folder):
    """What the check says of the system `top`, and what Spin does."""
    source = Source(text)
    codes = [str(each.code) for each in source.diagnostics() if each.severity != "hint"]
    found = spin.verdict(spin.write_model(source, folder), pan_flags=_PAN_FLAGS)
    if found == "truncated":
        found = spin.search(folder, _DEEPER_FLAGS)
    return (codes[0] if codes else "free"), found


def relation(checked, found):
    """Only two definite verdicts can agree or disagree."""
    if found == "truncated" or checked == "undecided":
        return "open"
    expected = {"free": "free", "deadlock": "deadlock", "rate-mismatch": "deadlock"}[checked]
    return "agree" if found == expected else "disagree"
