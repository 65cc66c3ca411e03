"""The user's settings, as an editor sends them under `graticule`."""

import logging
from dataclasses import dataclass, replace

_log = logging.getLogger(__name__)

SECTION = "graticule"
_FIELDS = {
    "inlayHints.units": "unit_hints",
    "inlayHints.grades": "grade_hints",
    "codeLens.enable": "code_lenses",
    "diagnostics.workspace": "checks_closed_files",
    "diagnostics.pull": "offers_pull",
}


@dataclass(frozen=True, slots=True)
class Settings:
    unit_hints: bool = True
    grade_hints: bool = True
    code_lenses: bool = True
    checks_closed_files: bool = True
    offers_pull: bool = True

    def updated(self, sent: object) -> "Settings":
        """What `sent` leaves out stays. Its keys may be nested or dotted, and under the section."""
        changes = {}
        for key, value in _flattened(sent).items():
            field = _FIELDS.get(key.removeprefix(f"{SECTION}."))
            if field and isinstance(value, bool):
                changes[field] = value
            elif field and value is not None:
                _log.warning("ignored the setting %s, which takes true or false", key)
        return replace(self, **changes)


def _flattened(sent: object, key: str = "") -> dict[str, object]:
    if not isinstance(sent, dict):
        return {key: sent}
    return {
        inner: value
        for name, part in sent.items()
        for inner, value in _flattened(part, f"{key}.{name}" if key else name).items()
    }
