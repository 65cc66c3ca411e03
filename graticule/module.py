"""A checked module, answered from the disk cache where it can be and by the compiler otherwise."""

from threading import Lock
from typing import TYPE_CHECKING

from graticule.cache import Cache
from graticule.exports import Checked, Export, data_digest
from graticule_ide.disk import Disk
from graticule_ide.located import FileDiagnostic
from graticule_language import limits
from graticule_language.diagnostics import Diagnostic
from graticule_language.formats import FLOAT64, RealFormat

if TYPE_CHECKING:
    from graticule.compiler import Compiler


class Module:
    """Any thread may ask it for code."""

    def __init__(self, file: str, text: str, number: RealFormat | None, target: str) -> None:
        """Raises CompileError."""
        limits.allow_deep_nesting()  # cached code is walked too, with no compiler to ask for this
        self.file = file
        self.number = number  # what `real` is, unless each call chooses
        self.target = target
        self.cache = Cache(file)
        self._lock = Lock()
        self._compiler: Compiler | None = None
        self._texts: tuple[tuple[str, str], ...] = ((file, text),)
        self._data: dict[str, bytes] = {}
        checked = self.cache.read("module", file, text)
        if not isinstance(checked, Checked) or not self._adopt(checked):
            checked = self._started().check()
            self.cache.write(checked, "module", file, text)
        self._texts = checked.texts
        self._digests = checked.data
        self.names = checked.names
        self.warnings = checked.warnings

    def export(self, name: str) -> Export:
        """Raises KeyError."""
        number = self.number or FLOAT64
        key = (
            "export",
            name,
            number.word,
            *(part for pair in (*self._texts, *self._digests) for part in pair),
        )
        found = self.cache.read(*key)
        if not isinstance(found, Export):
            with self._lock:
                found = self._started().export(name, number)
            self.cache.write(found, *key)
        return found

    def locate(self, diagnostic: Diagnostic) -> FileDiagnostic:
        with self._lock:
            return self._started().locate(diagnostic)

    def _adopt(self, checked: Checked) -> bool:
        """Whether its files are unchanged. If so the data is kept, as it may yet change."""
        if any(Disk().read_module(path) != text for path, text in checked.texts[1:]):
            return False
        data = {}
        for path, digest in checked.data:
            contents = Disk().read_data(path)
            if not isinstance(contents, bytes) or data_digest(contents) != digest:
                return False
            data[path] = contents
        self._data = data
        return True

    def _started(self) -> "Compiler":
        if self._compiler is None:
            from graticule.compiler import Compiler

            self._compiler = Compiler(self.file, self._texts, self._data)
        return self._compiler
