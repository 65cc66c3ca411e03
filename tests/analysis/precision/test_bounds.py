"""Bounds are finite where they should be, and close to what a calculation by hand gives."""

import math
import random
from fractions import Fraction

import pytest

from graticule_analysis.code import kernel_code
from graticule_analysis.precision.analysis import analyse
from graticule_analysis.precision.bounds import contributions
from graticule_analysis.precision.networks import analyse_network
from graticule_analysis.precision.state import Subject
from graticule_analysis.systems.flatten import flattened
from graticule_language.formats import BFLOAT16, FLOAT32, FLOAT64, POSIT16, POSIT32
from tests.support import Source

HALF_ULP = 2.0**-24  # of a float32 between 1 and 2


def result_of(text, number=FLOAT32, **options):
    return analyse(Subject(Source(text).code("f"), number), **options).result


def output_of(kernels, nodes="node a = k(x, y);", token="real", numbers=(FLOAT32, FLOAT32)):
    source = Source(f"{kernels}\nsystem s(in x: {token} in -1..=1, out y: {token}) {{ {nodes} }}")
    network = flattened(source.db, source.declaration("s"))
    pairs = zip(network.processes, numbers, strict=False)
    subjects = [Subject(kernel_code(source.db, x.kernel, True), number) for x, number in pairs]
    return analyse_network(network, subjects, 5000).channels[1][0]


def filtering(state, step, token="real"):
    return f"kernel k(in x: {token}, out y: {token}) {{ {state} loop {{ {step} }} }}"


def test_doppler_is_no_looser_than_daisy():
    text = """fn f(u: real in -100..=100, v: real in 20..=20000, t: real in -30..=50) -> real {
        let speed = 331.4 + 0.6 * t;
        (-speed * v) / ((speed + u) * (speed + u))
    }"""
    (whole,), (split,) = (result_of(text, FLOAT64, subdivide=x, steps=600) for x in (False, True))
    assert split.error < whole.error / 2 < whole.error < 4.2e-13
    assert split.ideal.low <= -313.4 * 20000 / 213.4**2 < split.ideal.low * 0.9


def test_what_cancels_is_kept_track_of():
    (bound,) = result_of("fn f(x: real in 0..=1, y: real in 0..=1000) -> real { (x + y) - y }")
    assert bound.ideal[:2] == pytest.approx((0, 1), abs=1e-9)


def test_a_product_may_be_fused_into_one_sum_and_not_another():
    (bound,) = result_of("fn f(a: float32 in 1..=1.25) -> float32 { let p = a * a; p - p }")
    a = Fraction(FLOAT32.round(1.1))
    assert 0 < abs(a * a - Fraction(FLOAT32.round(a * a))) <= bound.error


def test_a_flipped_branch_costs_its_jump():
    template = (
        "fn f(x: real in 0..=2, y: real in 0..=2) -> real {{ if x > y {{ {} }} else {{ y }} }}"
    )
    assert result_of(template.format("x"))[0].error < 4 * HALF_ULP
    assert result_of(template.format("x + 5"))[0].error == pytest.approx(5, abs=1e-5)


def test_a_posit_is_best_near_one():
    def relative(low, number):
        return result_of(f"fn f(x: real in {low}..={low} * 1.5) -> real {{ x }}", number)[
            0
        ].relative

    assert relative(1, POSIT32) == pytest.approx(relative(1, FLOAT32) / 16)
    assert relative(1e12, POSIT32) > relative(1e12, FLOAT32)


def test_an_input_without_a_range_leaves_only_a_relative_bound():
    (bound,) = result_of("fn f(x: real, y: real in 1..=2) -> real { x * y }")
    assert (bound.error, bound.unranged) == (math.inf, {"x"})
    assert bound.relative == pytest.approx(3 * HALF_ULP, rel=1e-6)


@pytest.mark.parametrize(
    ("signature", "fact", "limits"),
    [
        ("3, 0, 0", "self * ~self == 4", [2, 2]),
        ("1, 1, 0", "self * ~self == 1", [math.inf, math.inf]),  # a boost
        ("2, 0, 0", "self.e * self.e + self.e * self.e12 + self.e12 * self.e12 == 3", [2, 2]),
    ],
)
def test_coefficients_are_bounded_by_the_polynomials_of_a_fact(signature, fact, limits):
    bounds = result_of(f"""algebra A = clifford({signature});
        type R = A<0, 2> where {fact};
        fn f(r: R) -> [real; 2] {{ [r.e, r.e12] }}""")
    assert [each.ideal.high for each in bounds] == pytest.approx(limits)


def test_a_long_sum_grows_by_its_trip_count():
    text = "fn f(x: real in 0..=1) -> real { var s = 0.0; for _i in 0..1000000 { s = s + x; } s }"
    (bound,) = result_of(text, FLOAT64)
    assert bound.range[:2] == pytest.approx((0, 1e6), rel=1e-4)
    assert bound.error == pytest.approx(1e6 * math.ulp(1e6) / 2, rel=0.01)


def test_an_exact_dot_product_rounds_once():
    template = "fn f(a: [posit<16> in -1..=1; 32]) -> posit<16> {{ {}(a, a) }}"
    once, often = (result_of(template.format(each))[0] for each in ("exact_dot", "dot"))
    assert once.error == pytest.approx((32 - POSIT16.decode(POSIT16.encode(32) - 1)) / 2)
    assert often.error > 10 * once.error


def test_fields_of_a_long_array_keep_their_own_ranges():
    (bound,) = result_of("""struct P { small: real in 0..=1, large: real in 0..=1000 }
        fn f(p: [P; 100], i: int) -> real { p[i].small }""")
    assert bound.range[:2] == (0, 1)


def test_deeply_nested_loops_end_without_a_bound():
    body = "for _i in 0..1000 { " * 12 + "s = s * 1.5 + x;" + " }" * 12
    (bound,) = result_of(f"fn f(x: real in 0..=1) -> real {{ var s = 0.0; {body} s }}", steps=100)
    assert bound.error == bound.ideal.high == math.inf


def test_the_largest_cause_comes_first():
    source = Source("fn f(x: real in 0..=1) -> real { (x + 1000) - 1000 }")
    (bound,) = analyse(Subject(source.code("f"), FLOAT32)).result
    (origin, amount), *_ = contributions(bound)
    assert (source.text_at(origin.place), amount) == ("x + 1000", pytest.approx(2.0**-15))


def test_a_slow_filter_settles():
    bound = output_of(filtering("var s = 0.0;", "s = 0.999 * s + 0.001 * recv(x); send(y, s);"))
    assert bound.ideal[:2] == pytest.approx((-1, 1), rel=1e-6)
    assert HALF_ULP < bound.error < 2000 * HALF_ULP


def test_a_resonant_filter_is_bounded_by_its_impulse_response():
    step = "let n = recv(x) + 1.2 * a - 0.6 * b; b = a; a = n; send(y, n);"
    bound = output_of(filtering("var a = 0.0; var b = 0.0;", step))
    response = [0, 1]
    for _ in range(300):
        response.append(1.2 * response[-1] - 0.6 * response[-2])
    gain = sum(map(abs, response))
    assert gain <= bound.ideal.high < gain * 1.02
    assert bound.error < 1e-4


@pytest.mark.parametrize("length", [4, 40])
def test_a_delay_line_keeps_its_input(length):
    last = length - 1
    shift = f"for i in 0..{last} {{ w[{last} - i] = w[{last} - 1 - i]; }}"
    step = f"send(y, w[{last}]); {shift} w[0] = recv(x);"
    bound = output_of(filtering(f"var w = [0.0; {length}];", step))
    assert (*bound.range[:2], bound.error) == (-1, 1, HALF_ULP / 2)


def chain_of_variables(length, factor=""):
    state = " ".join(f"var v{at} = 0.0;" for at in range(length))
    shifts = " ".join(f"v{at} = {factor}v{at - 1};" for at in range(length - 1, 0, -1))
    return filtering(state, f"send(y, v{length - 1}); {shifts} v0 = recv(x);")


def test_a_delay_line_of_many_variables_keeps_its_input():
    bound = output_of(chain_of_variables(150))
    assert (*bound.range[:2], bound.error) == (-1, 1, HALF_ULP / 2)


def test_a_long_chain_that_computes_is_given_up_in_fewer_passes_than_it_has_links():
    system = "system s(in x: real, out y: real) { node a = k(x, y); }"
    source, steps = Source(chain_of_variables(60, "0.5 * ") + system), []
    (process,) = flattened(source.db, source.declaration("s")).processes
    subject = Subject(kernel_code(source.db, process.kernel, True))
    found = analyse(subject, steps=100, checkpoint=lambda: steps.append(None))
    assert found.sent[1][0].error == math.inf
    assert 60 < len(steps) < 30 * 60  # there is a checkpoint before each operation


def test_a_moving_average_over_a_ring():
    step = "w[at] = recv(x); at = (at + 1) % 8; send(y, sum(w) / 8);"
    bound = output_of(filtering("var w = [0.0; 8]; var at = 0;", step))
    assert bound.range[:2] == (-1, 1)
    assert bound.error < 4 * HALF_ULP


def test_a_counter_stops_at_what_it_is_compared_with():
    step = "n = if n == 9999 { 0 } else { n + 1 }; send(y, n + recv(x));"
    assert output_of(filtering("var n = 0;", step, "int"), token="int").range[:2] == (-1, 10000)


def test_an_unstable_filter_has_no_bound():
    bound = output_of(filtering("var s = 0.0;", "s = 1.001 * s + recv(x); send(y, s);"))
    assert bound.error == bound.ideal.high == math.inf


FORWARD = "kernel forward(in x: real, out y: real) { loop { send(y, recv(x)); } }"


def test_a_cycle_of_channels_settles():
    mix = """kernel mix(in x: real, in back: real, out y: real, out on: real) {
        send(on, 0.0);
        loop { let v = recv(x) + 0.75 * recv(back); send(y, v); send(on, v); }
    }"""
    nodes = "chan p: real; chan q: real; node a = mix(x, p, y, q); node b = forward(q, p);"
    bound = output_of(f"{mix}\n{FORWARD}", nodes)
    assert bound.ideal.high == pytest.approx(1 / (1 - 0.75), rel=1e-3)
    state, ideal, rng = 0.0, Fraction(0), random.Random(3)
    for _ in range(200):
        given = rng.uniform(0.9, 1)
        state = FLOAT32.round(FLOAT32.round(given) + FLOAT32.round(0.75 * state))
        ideal = Fraction(given) + ideal * 3 / 4
        assert abs(Fraction(state) - ideal) <= bound.error < 40 * HALF_ULP


def test_a_channel_between_formats_rounds_only_where_it_narrows():
    nodes = "chan c: real; node a = forward(x, c); node b = forward(c, y);"
    assert output_of(FORWARD, nodes, numbers=(BFLOAT16, FLOAT32)).error == 2.0**-9
    assert output_of(FORWARD, nodes, numbers=(FLOAT32, BFLOAT16)).error > 2.0**-9
