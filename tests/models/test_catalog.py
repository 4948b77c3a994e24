import re
from datetime import date

import platformdirs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit.errors import InputError
from evalkit.models.catalog import BUNDLED, Catalog, find_entry, load_catalog

CATALOG = Catalog(BUNDLED)


def test_the_bundled_list_is_sound():
    entries = load_catalog(None)
    assert len({entry.short_name.lower() for entry in entries}) == len(entries)
    assert all(bool(entry.cutoff) == bool(entry.cutoff_source) for entry in entries)
    assert {entry.provider for entry in entries} == {None, *CATALOG.providers}


@pytest.mark.parametrize(
    ("given", "name", "short_name", "provider"),
    [
        ("Qwen2-Ins-72B", "Qwen/Qwen2-72B-Instruct", "Qwen2-Ins-72B", None),
        ("deepseek-chat", "deepseek:deepseek-chat", "deepseek-chat", "deepseek"),
        ("openai:gpt-4o", "gpt-4o", "gpt-4o", "openai"),
        ("o3-mini__high", "o3-mini", "o3-mini__high", "openai"),
        ("groq:org/new", "groq:org/new", "new", "groq"),
        ("groq/compound", "groq/compound", "compound", None),
        ("openai/gpt-oss-20b", "openai/gpt-oss-20b", "gpt-oss-20b", None),
        ("qwen3:8b", "qwen3:8b", "qwen3_8b", None),
        ("my__model", "my__model", "my__model", None),
        ("/runs/step-500/", "/runs/step-500/", "step-500", None),
    ],
)
def test_find_entry(given, name, short_name, provider):
    entry = find_entry(given, None)
    assert (entry.name, entry.short_name, entry.provider) == (name, short_name, provider)


@given(st.text(min_size=1) | st.text("./\\:_a ", min_size=1))
def test_any_name_gives_one_safe_folder(name):
    assert re.fullmatch(r"(?!\.)[\w.+@=-]{1,130}", CATALOG.find(name).short_name)


def test_a_users_file_extends_and_overrides(model_list):
    path = model_list("""
        [models."me/mine"]
        style = "base"
        [models."gpt-4o-2024-08-06"]
        cutoff = 2023-10-31
    """)
    assert find_entry("mine", path).style == "base"
    changed = find_entry("gpt-4o-2024-08-06", path)
    assert (changed.cutoff, changed.cutoff_source) == (date(2023, 10, 31), None)
    assert changed.backend == "openai"


def test_the_file_in_the_config_folder_is_read(model_list, monkeypatch):
    path = model_list('[models.mine]\nshort_name = "Mine"')
    monkeypatch.setattr(platformdirs, "user_config_path", lambda _: path.parent)
    assert find_entry("mine", None).short_name == "Mine"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[models.a]\ncutof = 2024-01-01",
            r'models."a": unknown key "cutof". Did you mean "cutoff"',
        ),
        ("[model.a]", 'unknown key "model"'),
        ('[models.a]\nshort_name = "../b"', r'models."a", short_name'),
        ('[models.a]\nprovider = "grok"', 'no provider "grok"'),
        ('[providers.p]\nbackend = "openai"', "providers.p, base_url"),
        ("[models", "not valid TOML"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(model_list, text, message):
    with pytest.raises(InputError, match=f"models.toml.*{message}"):
        load_catalog(model_list(text))


def test_a_missing_file_or_another_version_is_refused(tmp_path):
    path = tmp_path / "list.toml"
    with pytest.raises(InputError, match="Cannot read"):
        load_catalog(path)
    path.write_text("version = 2")
    with pytest.raises(InputError, match="version = 1"):
        load_catalog(path)
