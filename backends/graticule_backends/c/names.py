"""C identifiers for names in the source."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await
    co_return co_yield compl concept const const_cast consteval constexpr constinit continue
    decltype default delete do double dynamic_cast else enum explicit export extern false float for
    friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or
    or_eq private protected public register reinterpret_cast requires restrict return short signed
    sizeof static static_assert static_cast struct switch template this thread_local throw true try
    typedef typeid typename typeof typeof_unqual union unsigned using virtual void volatile while
    xor xor_eq char8_t char16_t char32_t wchar_t
"""
# Those that compilers and C libraries define in lower case.
_MACROS = "complex errno i386 imaginary linux math_errhandling mips stderr stdin stdout sun unix"
RESERVED = frozenset(f"{_KEYWORDS} {_MACROS}".split())


def escaped(name: str) -> str:
    """The tail of a C identifier. Different names stay different."""
    return re.sub(r"[^A-Za-z0-9_]|_(?=U)", lambda found: f"_U{ord(found[0]):06X}", name)


def symbol(role: str, name: str) -> str:
    """The name comes last, so that it cannot be mistaken for another with a suffix."""
    return f"grat_{role}_{escaped(name)}"


class Names:
    """Hands out local identifiers that clash with nothing in C, in C++ or in their libraries."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*RESERVED, *taken}
        self._counts = Counter[str]()

    def claim(self, *parts: object) -> str:
        name = identifier(parts, ("grat_",))
        # It could be a macro or a type.
        if not name[0].islower() or name.endswith("_t"):
            name += "_"
        if name in self._taken:
            return self.numbered(f"{name.rstrip('_')}_")
        self._taken.add(name)
        return name

    def numbered(self, stem: str) -> str:
        while True:
            self._counts[stem] += 1
            name = f"{stem}{self._counts[stem]}{'' if stem[0].islower() else '_'}"
            if name not in self._taken:
                self._taken.add(name)
                return name


def identifier(parts: Iterable[object], reserved_prefixes: tuple[str, ...]) -> str:
    """Of their ASCII words, with single underscores. It starts with a letter."""
    name = "_".join(re.findall("[A-Za-z0-9]+", "".join(map(spelt, "_".join(map(str, parts))))))
    is_free = name[:1].isalpha() and not name.lower().startswith(reserved_prefixes)
    return name if is_free else f"v_{name}"


def spelt(character: str) -> str:
    """`θ` is `theta`, and `é` is `e`."""
    base = unicodedata.normalize("NFKD", character)[0]
    if base.isascii():
        return base
    description = unicodedata.name(base, "")
    return description.split()[-1].lower() if description.startswith("GREEK") else f"u{ord(base):x}"
