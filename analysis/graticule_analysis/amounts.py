"""Writes a physical amount for people."""

_PREFIXES = dict(zip(range(-18, 15, 3), (*"afpnum", "", *"kMGT"), strict=True))


def amount(number: float | None, unit: str) -> str:
    """To four digits, with a prefix."""
    if number is None:
        return "-"
    digits, prefix = prefixed(number, unit)
    return f"{digits} {prefix}{unit}"


def prefixed(number: float, unit: str) -> tuple[str, str]:
    exponent = int(f"{number:.3e}".partition("e")[2]) // 3 * 3
    if exponent not in _PREFIXES or (unit == "s" and exponent > 0):
        exponent = 0
    return f"{number / 10.0**exponent:.4g}", _PREFIXES[exponent]
