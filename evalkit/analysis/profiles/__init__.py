"""A scenario's own figures are the `PROFILE` of the module here that has its name."""

import importlib
from importlib.util import find_spec

from evalkit.analysis.profiles.protocol import Profile


def profile_of(scenario: str) -> Profile:
    name = f"{__name__}.{scenario}"
    module = importlib.import_module(name) if scenario.isidentifier() and find_spec(name) else None
    return getattr(module, "PROFILE", Profile())
