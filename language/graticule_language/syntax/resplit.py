"""Splits an edited file by looking only near the edit."""

from bisect import bisect_left, bisect_right

from graticule_language.source import shared_ends
from graticule_language.syntax.outline import Chunk, split

# Where a declaration starts may depend on the text of its neighbours, but no further.
_MARGIN = 2


def resplit(before: str, chunks: tuple[Chunk, ...], text: str) -> tuple[Chunk, ...]:
    """The same as `split(text)`, given that `chunks` is `split(before)`."""
    head, tail = shared_ends(before, text)
    first = bisect_left(chunks, head, key=_start) - 1 - _MARGIN
    while first > 0 and not _is_at_margin(before, chunks[first]):
        first -= 1
    last = bisect_right(chunks, len(before) - tail, key=_start) + _MARGIN
    growth = len(text) - len(before)
    first, start = (first, chunks[first].start) if first > 0 else (0, 0)
    end = chunks[last].start + growth if last < len(chunks) else len(text)
    middle = _moved(split(text[start:end]), start)
    if first and middle[:1] != chunks[first : first + 1]:
        return split(text)
    if last < len(chunks) and middle[-1:] != _moved(chunks[last - 1 : last], growth):
        return split(text)
    return (*chunks[:first], *middle, *_moved(chunks[last:], growth))


def _start(chunk: Chunk) -> int:
    return chunk.start


def _is_at_margin(text: str, chunk: Chunk) -> bool:
    return text[chunk.start - 1] in "\r\n"


def _moved(chunks: tuple[Chunk, ...], distance: int) -> tuple[Chunk, ...]:
    if not distance:
        return chunks
    return tuple([Chunk(word, name, start + distance, text) for word, name, start, text in chunks])
