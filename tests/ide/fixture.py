"""Projects written as text: `// file: NAME` starts a file, and `$0` marks the cursor."""

import re
from dataclasses import dataclass
from textwrap import dedent

from graticule_ide.workspace import Workspace

FOLDER = "/project"
CURSOR = "$0"


@dataclass
class Project:
    workspace: Workspace
    file: str  # the one with the cursor, or else the first
    offset: int | None

    @property
    def db(self):
        return self.workspace.db

    def text(self, file=None):
        return self.db.file(file or self.file)

    def apply(self, edits):
        for edit in sorted(edits, key=lambda edit: edit.start, reverse=True):
            text = self.text(edit.file)
            self.workspace.change(edit.file, text[: edit.start] + edit.text + text[edit.end :])


def project(text):
    pieces = re.split(r"^// file: (\S+)\n", dedent(text).lstrip("\n"), flags=re.MULTILINE)
    files = {"main.grat": pieces[0]} if pieces[0] or len(pieces) == 1 else {}
    files |= dict(zip(pieces[1::2], pieces[2::2], strict=True))
    found = Project(Workspace(), f"{FOLDER}/{next(iter(files))}", None)
    for name, source in files.items():
        file = found.workspace.open(f"{FOLDER}/{name}", source.replace(CURSOR, ""))
        if CURSOR in source:
            found.file, found.offset = file, source.index(CURSOR)
    return found
