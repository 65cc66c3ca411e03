"""Says why text that was meant for JSON is not, or would be misread."""

import json
import re

from graticule_language.look_alikes import DASHES, character

_SLIPS = (
    (r"['‘’“”„]", 'write keys and text between straight double quotes, `"`'),
    (f"[eE]?[{DASHES}]", "write a minus as `-`"),
    (r"/[/*]|#", "JSON has no comments"),
    (r"True|False|None", "write `true`, `false` and `null`"),
    (r"\.\d|\.\s*[,\]}]", "a number needs a digit on each side of its decimal point"),
)
_KEY_OR_BRACE = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[{}]')


class RepeatedKeyError(Exception):
    """An object gives this key two values, of which Python would keep the last in silence."""


def unambiguous(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(found := dict(pairs)) < len(pairs):
        for key, value in pairs:
            if value is not found[key] and value != found[key]:
                raise RepeatedKeyError(key)
    return found


def repetition(text: str, key: str) -> int:
    """Where an object first has the key again."""
    has_key: list[bool] = []
    for token in _KEY_OR_BRACE.finditer(text):
        if token[0] == "{":
            has_key.append(False)
        elif token[0] == "}":
            has_key.pop()
        elif token[2] and json.loads(token[1]) == key:
            if has_key[-1]:
                return token.start()
            has_key[-1] = True
    return 0


def workbook_hint(text: str) -> str | None:
    if text.startswith("PK\3\4"):
        return "this is a zip archive, as a workbook is; save its sheet as CSV"
    return None


def slip(text: str, offset: int) -> str | None:
    """A hint for a mistake at `offset`."""
    before, rest = text[:offset].rstrip(), text[offset : offset + 100]
    if not text.strip():
        return "the file is empty"
    if hint := workbook_hint(text):
        return hint
    for pattern, hint in _SLIPS:
        if re.match(pattern, rest):
            return hint
    if not rest[:1].isascii():
        return f"this is the character {character(rest[0])}"
    if re.match(r",\s*[\]}]", before[-1:] + rest) or re.match(r",\s*[\]}]", rest):
        return "remove the comma after the last item"
    if re.search(r"\d,$", before[-2:]) and rest[:1].isdigit():
        return "write a number with a decimal point, and no commas"
    if before.endswith("}") and rest.startswith("{"):
        return "put several objects in one list, with commas between them"
    if not before:
        return "a file of another kind needs its own suffix, such as `.csv`"
    return None
