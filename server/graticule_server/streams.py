"""Keeps a process's output for its protocol."""

import os
import sys
from typing import BinaryIO


def take_stdout() -> BinaryIO:
    """The real standard output. Whatever else is printed, even from C, goes to standard error."""
    sys.stdout.flush()
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return output
