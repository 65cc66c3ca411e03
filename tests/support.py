"""Programs held in memory, for tests of every layer."""

from pathlib import Path

from graticule_analysis.code import function_code
from graticule_analysis.database import open_database
from graticule_analysis.ir.interpreter import run_function
from graticule_ide.verdicts import module_findings
from graticule_language import modules, names
from graticule_language.diagnostics import Diagnostic
from graticule_language.imports import STANDARD_LIBRARY

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
FOLDER = "/project"


def read_standard_library(path):
    file = Path(path)
    is_there = file.parent == Path(STANDARD_LIBRARY) and file in file.parent.iterdir()
    return file.read_text(encoding="utf-8") if is_there else None


class Source:
    def __init__(self, text, files=None):
        self.db = open_database(read_standard_library)
        self.path = f"{FOLDER}/main.grat"
        self.edit(text)
        for name, contents in (files or {}).items():
            self.edit(contents, name)

    @property
    def text(self):
        return self.db.file(self.path)

    def edit(self, text, name="main.grat"):
        self.db.set_file(f"{FOLDER}/{name}", text)

    def declaration(self, name):
        found = names.lookup(self.db, self.path, name)
        assert found, f"nothing is called {name}"
        return found

    def findings(self):
        return [found for _, found in module_findings(self.db, self.path)]

    def diagnostics(self):
        return [diagnostic for found in self.findings() for diagnostic in found.diagnostics]

    def codes(self):
        return [str(diagnostic.code) for diagnostic in self.diagnostics()]

    def text_at(self, place):
        return modules.source_at(self.db, place)

    def offset_of(self, place):
        return modules.offset(self.db, place.declaration) + place.span.start

    def fixed(self, fix):
        text = self.text
        for edit in sorted(fix.edits, key=lambda edit: -self.offset_of(edit.place)):
            start = self.offset_of(edit.place)
            text = text[:start] + edit.text + text[start + len(self.text_at(edit.place)) :]
        return text

    def code(self, name):
        function = function_code(self.db, self.declaration(name))
        assert not isinstance(function, Diagnostic), (function.message, self.diagnostics())
        return function

    def call(self, name, *rows):
        return run_function(self.code(name), rows)
