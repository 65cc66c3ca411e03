"""Runs a C preprocessor over device tree source, as the builds of Linux and Zephyr do."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NoReturn

import pcpp

from graticule_backends.cartography.chart import SourceError
from graticule_backends.cartography.device_tree.files import Files, Where, too_large
from graticule_language import limits
from graticule_language.diagnostics import Code

# `#address-cells` is a property, which a C preprocessor would take for a directive.
_PROPERTY = re.compile(r"(?<!#)#(?=[A-Za-z][\w,.+-]*[ \t]*[=;])")
_HASH = "__graticule_hash__"
_CONDITION_BITS = 64


class Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    def __init__(self, files: Files, includes: Sequence[str], defines: Sequence[str]) -> None:
        super().__init__()
        self._files = files
        self.rewrite_paths: list[object] = []
        self._depth = self._made = 0  # of the macro that is being expanded
        for rule in self.evaluator.parser.productions:
            if "CPP_LSHIFT" in rule.str:
                rule.callable = partial(_shift, rule.callable)
        for folder in includes:
            self.add_path(folder)
        for define in ("__DTS__", *defines):
            name, equals, value = define.partition("=")
            self.define(f"{name} {value if equals else 1}")

    def expand(self, files: Sequence[str]) -> Iterator[str]:
        """With a `#line` wherever a line does not follow the one before."""
        for file in files:
            yield f'#line 1 "{file}"\n'
            self.parse(self._text(file, (file, 1)), file)
            due, line = None, []
            for token in self._tokens(file):
                line.append(token)
                if not token.value.endswith("\n"):
                    continue
                if first := next((each for each in line if each.value.strip()), None):
                    if (first.source, first.lineno) != due:
                        yield f'#line {first.lineno} "{first.source}"\n'
                    text = "".join(each.value for each in line).replace(_HASH, "#")
                    due = first.source, first.lineno + text.count("\n")
                    yield text
                line = []

    def _tokens(self, file: str) -> Iterator[Any]:
        try:
            yield from iter(self.token, None)
        # pcpp takes a directive apart without seeing that its parts are there.
        except (LookupError, AttributeError, TypeError, AssertionError):
            if self._depth or not self.lastdirective:
                raise SourceError("a macro cannot be expanded", file, self.linemacro or 1) from None
            self._refuse(f"this `#{self.lastdirective.value}` is incomplete", "finish or remove it")

    def expand_macros(self, tokens: list[Any], expanding_from: Sequence[str] = ()) -> list[Any]:
        """pcpp calls it on a run of lines, and from there on each macro's body and arguments."""
        self._depth += 1
        if self._depth == 2:
            self._made = 0
        expanded: list[Any] = super().expand_macros(tokens, list(expanding_from))
        self._depth -= 1
        self._made += len(expanded) if self._depth else 0
        if self._made > limits.DEVICE_TREE_MACRO_TOKENS:
            message = f"expanding a macro takes over {limits.DEVICE_TREE_MACRO_TOKENS:,} tokens"
            raise too_large(message, self._macro)
        if self._depth:  # `##` and `#` can double a token's length at each level
            self._files.count(sum(len(each.value) for each in expanded), self._macro)
        return expanded

    def on_file_open(self, is_system_include: bool, includepath: str) -> io.StringIO:
        return io.StringIO(self._text(includepath, self._directive))

    def on_include_not_found(
        self, is_malformed: bool, is_system_include: bool, curdir: str, includepath: str
    ) -> NoReturn:
        hint = "name the folder that holds it with `-I`: "
        hint += "in Linux, `include` or `scripts/dtc/include-prefixes`"
        self._refuse(f"cannot find `{includepath}`", hint, Code.UNKNOWN_NAME)

    def on_directive_unknown(self, directive: Any, toks: Any, *_: Any) -> bool:
        if directive.value == "error":
            reason = "".join(each.value for each in toks).strip()
            raise SourceError(f"#error {reason}", directive.source, directive.lineno)
        return True

    def on_error(self, file: str, line: int, msg: str) -> NoReturn:
        raise SourceError(msg, file, line)

    def _text(self, path: str, where: Where) -> str:
        return _PROPERTY.sub(_HASH, self._files.text(path, where, self.include_depth))

    @property
    def _macro(self) -> Where:
        return self.source, self.linemacro

    @property
    def _directive(self) -> Where:
        return self.lastdirective.source, self.lastdirective.lineno

    def _refuse(self, message: str, hint: str, code: Code = Code.SYNTAX) -> NoReturn:
        raise SourceError(message, *self._directive, hint=hint, code=code)


def _shift(evaluate: Callable[[Any], None], parts: Any) -> None:
    """In an `#if`. pcpp would make the whole number, and only then cut it to a word."""
    if isinstance(parts[3], int) and int(parts[3]) > _CONDITION_BITS:
        parts[3] = _CONDITION_BITS
    evaluate(parts)
