"""What some tests need from outside. They skip without it, but fail where CI promised it."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def need(present, reason):
    if present:
        return
    if os.environ.get("EVALKIT_TEST_STRICT"):
        pytest.fail(f"CI must provide this: {reason}")
    pytest.skip(reason)


def need_program(name):
    path = shutil.which(name)
    need(path, f"needs {name} on PATH")
    return path


def need_module(name):
    need(importlib.util.find_spec(name), f"needs the Python package {name}")


def need_variable(name, meaning):
    need(os.environ.get(name), f"needs {name}: {meaning}")
    return os.environ[name]


def need_data(relative):
    """A file of the reference data, which is public data and so stays outside the project."""
    path = Path(os.environ.get("EVALKIT_TEST_DATA", ROOT.parent / "shared" / "data")) / relative
    need(path.exists(), f"needs {relative} under EVALKIT_TEST_DATA")
    return path
