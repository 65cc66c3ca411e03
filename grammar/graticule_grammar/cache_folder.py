"""Where Graticule keeps what it can work out again."""

import os
from pathlib import Path


def cache_folder() -> Path | None:
    """The user's own, and never a project's. It may not exist yet."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "")
    if not base.is_absolute():
        try:
            base = Path.home() / ".cache"
        except RuntimeError:
            return None
    return base / "graticule"
