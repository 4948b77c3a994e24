"""The repositories behind a git URL or a search of GitHub, each held at one commit."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlencode, urlsplit

from pydantic import BaseModel, Field

from evalkit.addresses import GITHUB_URL
from evalkit.benchmarks.repoedit.authoring.git import GitError, GitUrl, shown
from evalkit.benchmarks.repoedit.authoring.provenance import SourceTree
from evalkit.data.fields import validate
from evalkit.errors import InputError
from evalkit.folders import cache_dir
from evalkit.results.journal import Journal

if TYPE_CHECKING:
    from evalkit.cached_http import Page

_log = logging.getLogger(__name__)

_SEARCH = "github:"
_NOTE = "repositories"
_CACHE_HOURS = 24


class PinnedRepository(BaseModel):
    origin: str
    commit: str = Field(pattern=r"^[0-9a-f]{40,64}$")
    licence: str | None = None


Pins = dict[str, list[PinnedRepository]]  # by the entry of --seeds, without its login


class _SavedPins(BaseModel):
    sources: Pins = {}


def pins_in(journal: Journal) -> Pins:
    return validate(_SavedPins, journal.note(_NOTE) or {}, f"{journal.path}, {_NOTE}").sources


def save_pins(journal: Journal, pins: Pins) -> None:
    if pins != pins_in(journal):
        journal.save_note(_NOTE, _SavedPins(sources=pins).model_dump())


def is_remote(source: str) -> bool:
    """Raises InputError for a URL that git must not be given."""
    if re.match(r"[\w+]+(://|::)|[^/]+@[^/]+:", source) and not source.startswith(_SEARCH):
        return bool(GitUrl.parse(source))
    return source.startswith(_SEARCH)


class _FoundLicence(BaseModel):
    spdx_id: str | None = None


class _FoundRepository(BaseModel):
    clone_url: str
    license: _FoundLicence | None = None


class _SearchPage(BaseModel):
    incomplete_results: bool = False
    items: list[_FoundRepository]


@dataclass
class RemoteSources:
    saved: Pins = field(default_factory=dict)
    github_url: str = GITHUB_URL
    max_repos: int = 10
    pins: Pins = field(default_factory=dict)  # of the sources that have been read

    def trees(self, source: str) -> list[SourceTree]:
        is_search = source.startswith(_SEARCH)
        if saved := self.saved.get(shown(source)):
            trees = [
                _tree(GitUrl.parse(pin.origin if is_search else source), pin.commit, pin.licence)
                for pin in saved
            ]
        else:
            trees = list(self._found(source)) if is_search else [_tree(GitUrl.parse(source))]
        self.pins[shown(source)] = [
            PinnedRepository.model_validate(tree, from_attributes=True) for tree in trees
        ]
        return trees

    def _found(self, source: str) -> Iterator[SourceTree]:
        is_local = urlsplit(self.github_url).hostname in ("localhost", "127.0.0.1", "::1")
        for found in self._search(source):
            try:
                url = GitUrl.parse(found.clone_url)
                if not is_local and not url.origin.startswith(("https://", "http://")):
                    # It could name the user's own files.
                    raise GitError("its URL is not one of the web")
                yield _tree(url, None, found.license.spdx_id if found.license else None)
            except GitError as error:
                _log.warning("a repository that %s found is passed over: %s", source, error)

    def _search(self, source: str) -> list[_FoundRepository]:
        from evalkit.cached_http import CachedHttpClient, HttpRefusedError  # too slow for --help
        from evalkit.github import TOKEN, github_client

        if not (query := source.removeprefix(_SEARCH).strip()):
            raise InputError(f'--seeds {source}: add a query, as in "github:topic:parser"')
        fields = urlencode({"q": query, "sort": "stars", "per_page": self.max_repos})
        with github_client() as client:
            api = CachedHttpClient(client, cache_dir() / "sources", _CACHE_HOURS)
            try:
                url = f"{self.github_url}/search/repositories?{fields}"
                found = api.read(url, _repositories, f"--seeds {source}")
            except HttpRefusedError as error:
                by_status = {401: f"The token in {TOKEN} was not accepted", 422: "Check the query"}
                advice = by_status.get(error.status, "Check --github_url") + "."
                raise InputError(f"{error}. {advice}") from None
        if not found:
            raise InputError(f"--seeds {source}: GitHub found no repository. Widen the query.")
        return found[: self.max_repos]


def _repositories(page: "Page") -> list[_FoundRepository]:
    found = _SearchPage.model_validate_json(page.text)
    if found.incomplete_results and not found.items:
        raise ValueError("the search ran out of time")
    return found.items


def _tree(url: GitUrl, commit: str | None = None, licence: str | None = None) -> SourceTree:
    folder, commit = url.checkout(commit)
    return SourceTree(folder, url.origin, commit, licence)
