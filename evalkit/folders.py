"""Where evalkit finds its bundled files and keeps its caches."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

# A wheel carries these inside the package; a checkout has them beside it.
_BUNDLE = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
PROMPTS = _BUNDLE / "prompts"
TASKS = _BUNDLE / "tasks"


def cache_dir() -> Path:
    """The root of every cache. It may not exist yet."""
    if chosen := os.environ.get("EVALKIT_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("evalkit")
