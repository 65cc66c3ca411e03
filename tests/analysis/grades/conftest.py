import pytest

from tests.analysis.grades.bench import Bench, second_opinion


@pytest.fixture
def new():
    """A bench, every one of whose obligations cvc5 must decide as Z3 did."""
    bench = Bench()
    yield bench
    for proof in bench.terms.proofs():
        assert second_opinion(proof.obligation) == proof.status != "unknown", proof.claim
