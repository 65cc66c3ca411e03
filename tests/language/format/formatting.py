from graticule_language.format.modules import format_module
from tests.support import Source


def outcome(text):
    source = Source(text)
    return format_module(source.db, source.path)


def formatted(text):
    result = outcome(text)
    assert not result.diagnostics, (result.diagnostics[0].message, text)
    return result.text


def applied(text, changes):
    for start, end, new in reversed(changes):
        text = text[:start] + new + text[end:]
    return text
