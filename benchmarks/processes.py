"""Times a new Python process from start to exit, for the other benchmarks."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Process(NamedTuple):
    wall: float
    busy: float
    mebibytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.wall:7.2f} s {self.busy:7.2f} s of CPU {self.mebibytes:7.0f} MiB"


class Ending(NamedTuple):
    status: int
    busy: float
    mebibytes: float


def waited_for(child: int) -> Ending:
    _, status, usage = os.wait4(child, 0)
    return Ending(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measured(folder: Path, *arguments: str | Path) -> Process:
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE
    ) as child:
        output = child.stdout.read().decode()
        status, busy, mebibytes = waited_for(child.pid)
    if status:
        sys.exit(f"{' '.join(map(str, arguments))} failed: {output}")
    return Process(time.perf_counter() - began, busy, mebibytes, output)
