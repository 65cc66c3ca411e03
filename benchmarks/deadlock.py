"""Times the deadlock check on systems of growing size, each in a fresh process.

`Check` is the first check of the file, from its text, with the compiler already loaded. `Edit` is
the check after a change to a channel's depth. Both are processor time, and include the solver and,
for a deadlock, finding its fixes. Name some shapes as arguments to time only those.
"""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from math import isqrt

from graticule_analysis.checks.declarations import module_findings
from graticule_analysis.database import open_database
from graticule_language.query import Database

PATH = "/benchmark/main.grat"
KERNELS = """
kernel echo(in x: int, out y: int) { loop { send(y, recv(x)); } }
kernel lead(in x: int, out y: int) { send(y, 0); loop { send(y, recv(x)); } }
kernel fork(in x: int, out a: int, out b: int) { loop { let v = recv(x); send(a, v); send(b, v); } }
kernel add(in a: int, in b: int, out y: int) { loop { send(y, recv(a) + recv(b)); } }
kernel gather(in x: int, out y: int, k: int) {
    loop {
        var total = 0;
        for _i in 0..k { total = total + recv(x); }
        for _i in 0..k { send(y, total); }
    }
}
"""


def ring(nodes: int, head: str = "lead") -> str:
    return f"""system top() {{
        chan c[{nodes}]: int depth 0;
        node head = {head}(c[{nodes - 1}], c[0]);
        node w[i in 0..{nodes - 1}] = echo(c[i], c[i + 1]);
    }}"""


def systolic(nodes: int) -> str:
    side = isqrt(nodes + 1) - 1  # with a node at each end of each row and column
    inner = side - 1
    return f"""
    kernel cell(in a: int, in b: int, out c: int, out d: int) {{
        loop {{ let u = recv(a); let v = recv(b); send(c, u); send(d, u * v); }}
    }}
    system top(in x[2][{inner}]: int, out y[2][{inner}]: int) {{
        chan across[{inner}][{side}]: int depth 0;
        chan down[{side}][{inner}]: int;
        node w[r in 0..{inner}][c in 0..{inner}] =
            cell(across[r][c], down[r][c], across[r][c + 1], down[r + 1][c]);
        node west[i in 0..{inner}] = echo(x[0][i], across[i][0]);
        node north[i in 0..{inner}] = echo(x[1][i], down[0][i]);
        node east[i in 0..{inner}] = echo(across[i][{inner}], y[0][i]);
        node south[i in 0..{inner}] = echo(down[{inner}][i], y[1][i]);
    }}"""


def written_out(nodes: int, depth: int = 3) -> str:
    """Skip connections in series, with a clause for each channel and node."""
    count, clauses = nodes // 3, []
    for n in range(count):
        source, sink = f"c{n - 1}" if n else "x", "y" if n == count - 1 else f"c{n}"
        clauses += [f"chan {sink}: int;"] * (sink != "y")
        clauses.append(
            f"chan p{n}: int depth 0; chan q{n}: int; chan skip{n}: int depth {depth};\n"
            f"node f{n} = fork({source}, p{n}, skip{n}); node g{n} = gather(p{n}, q{n}, 4);\n"
            f"node a{n} = add(q{n}, skip{n}, {sink});"
        )
    return "\n".join(["system top(in x: int, out y: int) {", *clauses, "}"])


def skip(rate: int, depth: int, arm: str = "gather") -> str:
    return f"""
    kernel keep(in x: int, out y: int, k: int) {{
        loop {{ let v = recv(x); if v < k {{ send(y, v); }} }}
    }}
    kernel relay(in x: int, out y: int, k: int) {{
        loop {{ for _i in 0..k {{ send(y, recv(x)); }} }}
    }}
    system top(in x: int, out y: int) {{
        chan p: int depth 0; chan q: int; chan skip: int depth {depth};
        node split = fork(x, p, skip);
        node stage = {arm}(p, q, {rate});
        node merge = add(q, skip, y);
    }}"""


def coprime(rate: int) -> str:
    return f"""
    kernel burst(in x: int, out y: int, k: int) {{
        for _i in 0..k {{ send(y, 0); }}
        loop {{ for _i in 0..k {{ send(y, 0); }} for _i in 0..k {{ let _v = recv(x); }} }}
    }}
    system top() {{
        chan there: int depth {2 * rate}; chan back: int depth {2 * rate};
        node a = burst(back, there, {rate});
        node b = gather(there, back, {rate - 1});
    }}"""


def frames(rate: int) -> str:
    """Two ports in turn, within one long firing."""
    return f"""
    kernel frame(in x: int, out a: int, out b: int) {{
        loop {{ for _i in 0..{rate} {{ let v = recv(x); send(a, v); send(b, v); }} send(b, 0); }}
    }}
    kernel unframe(in a: int, in b: int, out y: int) {{
        loop {{ for _i in 0..{rate} {{ send(y, recv(a) + recv(b)); }} send(y, recv(b)); }}
    }}
    system top(in x: int, out y: int) {{
        chan p: int depth 0; chan q: int;
        node first = frame(x, p, q); node second = unframe(p, q, y);
    }}"""


NODES, RATES = (50, 500, 2000, 8000), (256, 65_536)
SHAPES: dict[str, tuple[Callable[[int], str], tuple[int, ...]]] = {
    "ring": (ring, NODES),
    "stuck-ring": (lambda nodes: ring(nodes, "echo"), NODES),
    "systolic": (systolic, NODES),
    "written-out": (written_out, NODES[:3]),
    "stuck-written-out": (lambda nodes: written_out(nodes, 1), NODES[:3]),
    "gather": (lambda rate: skip(rate, rate - 1), RATES),
    "stuck-gather": (lambda rate: skip(rate, 1), RATES),
    "relay": (lambda rate: skip(rate, 1, "relay"), RATES),
    "frames": (frames, RATES),
    "coprime": (coprime, RATES),
    "filter": (lambda depth: skip(1000, depth, "keep"), (4, 4096)),
}


def timed_check(db: Database, text: str) -> tuple[float, str]:
    start = time.process_time()
    db.set_file(PATH, KERNELS + text)
    codes = [each.code for _, found in module_findings(db, PATH) for each in found.diagnostics]
    return time.process_time() - start, ", ".join(codes) or "free"


def measure(shape: str, size: int) -> tuple[str, float, float, float]:
    timed_check(open_database(lambda _: None), ring(3))
    db, text = open_database(lambda _: None), SHAPES[shape][0](size)
    first, verdict = timed_check(db, text)
    again, _ = timed_check(db, text.replace("depth ", "depth 1 + ", 1))
    return verdict, first, again, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(shapes: list[str]) -> None:
    print("| Shape | Nodes, rate or depth | Verdict | Check, ms | Edit, ms | Peak, MB |")
    print("|---|--:|---|--:|--:|--:|")
    for shape in shapes or SHAPES:
        for size in SHAPES[shape][1]:
            output = subprocess.check_output([sys.executable, __file__, "--one", shape, str(size)])
            verdict, first, again, peak = json.loads(output)
            figures = f"{1000 * first:,.0f} | {1000 * again:,.0f} | {peak:.0f}"
            print(f"| {shape} | {size:,} | {verdict} | {figures} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(sys.argv[2], int(sys.argv[3]))))
    elif set(sys.argv[1:]) <= set(SHAPES):
        main(sys.argv[1:])
    else:
        sys.exit(f"the shapes are {', '.join(SHAPES)}")
