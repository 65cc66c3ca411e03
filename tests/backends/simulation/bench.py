"""What the simulator's tests share."""

from collections import defaultdict
from types import SimpleNamespace

from graticule_backends.simulation import simulate
from tests.support import Source

KERNELS = """
kernel forward(in x: int, out y: int) { loop { send(y, recv(x)); } }
kernel count(out y: int) { var n = 0; loop { send(y, n); n = n + 1; } }
kernel upto(out y: int, n: int) { for i in 0..n { send(y, i); } }
"""


class Recording:
    def begin(self, header):
        self.header, self.records, self.batches = header, [], []

    def record(self, records):
        self.records += map(tuple, records)
        self.batches.append(len(records))

    def finish(self, report):
        self.report = report

    def of(self, kind):
        fields = self.header["fields"][kind]
        rows = (each[1:] for each in self.records if each[0] == kind)
        return [SimpleNamespace(**dict(zip(fields, row, strict=True))) for row in rows]

    def by(self, kind, field):
        groups = defaultdict(list)
        for each in self.of(kind):
            groups[getattr(each, field)].append(each)
        return groups


def simulated(text, data=None, name="s", **options):
    source = text if isinstance(text, Source) else Source(KERNELS + text)
    assert set(source.codes()) <= {"deadlock", "rate-mismatch", "undecided", "redundant-barrier"}
    return simulate(source.db, source.declaration(name), data, **options)
