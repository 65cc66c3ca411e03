"""Results written directly as JSON, since lsprotocol takes too long over thousands of objects."""

from dataclasses import dataclass

from graticule_language.source import Encoding, LineIndex

Json = dict[str, object]


@dataclass(frozen=True, slots=True)
class Plain:
    """A result of lists, dictionaries, strings and numbers, which is sent as it is."""

    value: object


def plain_range(lines: LineIndex, start: int, end: int, encoding: Encoding) -> Json:
    line, character = lines.position(start, encoding)
    end_line, end_character = lines.position(end, encoding)
    return {
        "start": {"line": line, "character": character},
        "end": {"line": end_line, "character": end_character},
    }
