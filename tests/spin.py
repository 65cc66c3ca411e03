"""Runs the Spin model checker on what `--emit promela` writes."""

import re
import subprocess
from pathlib import Path

from graticule_backends import pipeline

_CUT_SHORT = ("max search depth too small", "Search not completed", "out of memory")


def write_model(source, folder, name="top"):
    options = pipeline.Options("reference", emit="promela")
    pipeline.build_listing(source.db, source.declaration(name), options, Path(folder))
    return Path(folder, f"{name}.pml")


def output_of(command, folder, timeout=120):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compile_verifier(model, spin_flags=(), gcc_flags=("-O0",)):
    said = output_of(["spin", *spin_flags, "-a", model.name], model.parent)
    assert not said, said
    output_of(["gcc", *gcc_flags, "-o", "pan", "pan.c"], model.parent)


def search(folder, flags=(), timeout=120):
    """`free`, `deadlock`, or `truncated` if the search found nothing but did not finish."""
    said = output_of(["./pan", "-n", *flags], folder, timeout)
    if re.search(r"^pan:1: invalid end state", said, re.MULTILINE):
        return "deadlock"
    if any(words in said for words in _CUT_SHORT):
        assert not re.search(r"^pan:1: (?!aborting)|VECTORSZ", said, re.MULTILINE), said
        return "truncated"
    assert "errors: 0" in said, said
    return "free"


def verdict(model, spin_flags=(), pan_flags=()):
    compile_verifier(model, spin_flags)
    return search(model.parent, pan_flags)
