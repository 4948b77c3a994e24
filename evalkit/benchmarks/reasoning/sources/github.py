"""A repository's newest issues, through GitHub's REST API."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import AwareDatetime, BaseModel, TypeAdapter

from evalkit.benchmarks.reasoning.sources.questions import BUG, FEATURE, Document
from evalkit.benchmarks.reasoning.sources.settings import FreshSettings
from evalkit.cached_http import CachedHttpClient, HttpRefusedError, Page
from evalkit.errors import InputError
from evalkit.github import TOKEN, github_client

_LONGEST_BODY = 2000
# The whole label, after any prefix like "type: ". So "not a bug" and "debugger" are no bugs.
_LABELS = {
    BUG: re.compile(r"((?!no[nt]?\b)\w+ ?[:/-] ?)?(bug|defect|regression)( report)?"),
    FEATURE: re.compile(r"(\w+ ?[:/-] ?)?(enhancement|feature([ -]request)?)"),
}
_ADVICE = {
    401: f"The token in {TOKEN} was not accepted.",
    403: f"The token in {TOKEN} may lack access to it.",
    404: f"Check the name. A private repository needs a token in {TOKEN}.",
    410: "It has its issues turned off.",
}


class _IssueLabel(BaseModel):
    name: str = ""


class _Issue(BaseModel):
    html_url: str
    title: str
    body: str | None = None
    created_at: AwareDatetime
    labels: list[_IssueLabel | str] = []
    pull_request: Any = None  # the API lists pull requests as issues too


_ISSUES = TypeAdapter(list[_Issue])


def fetch_issues(settings: FreshSettings) -> list[list[Document]]:
    """For each repository, newest first."""
    with github_client() as client:
        api = CachedHttpClient(client, settings.cache, settings.cache_ttl_hours)
        return [_documents(api, repo, settings) for repo in settings.github_repos]


def _documents(api: CachedHttpClient, repo: str, settings: FreshSettings) -> list[Document]:
    # The API's `since` is about the last update, and would make each request new to the cache.
    oldest = datetime.now(UTC) - timedelta(days=settings.github_days)
    found: dict[str, Document] = {}  # an issue comes twice if a new one shifts the pages
    for issue in _issues(api, repo, settings.github_url):
        if issue.created_at < oldest:
            break
        body = re.sub(r"<!--.*?-->", "", issue.body or "", flags=re.DOTALL)
        body = body.replace("\r\n", "\n").strip()
        if issue.pull_request is None and len(body) >= settings.github_min_issue_length:
            found[issue.html_url] = Document(
                source="github_issue",
                origin=repo,
                url=issue.html_url,
                published=issue.created_at,
                title=" ".join(issue.title.split()),
                text=body[:_LONGEST_BODY],
                label=_kind(issue),
            )
        if len(found) == settings.github_issues_per_repo:
            break
    return list(found.values())


def _issues(api: CachedHttpClient, repo: str, base: str) -> Iterator[_Issue]:
    def parse(page: Page) -> tuple[list[_Issue], str | None]:
        return _ISSUES.validate_json(page.text), page.next

    url: str | None
    url, seen = f"{base}/repos/{repo}/issues?state=all&sort=created&direction=desc&per_page=100", []
    while url and url not in seen:
        if not url.startswith(f"{base}/"):  # the token is for that server alone
            raise InputError(f"--github_url {base}: its next page is on another server, at {url}")
        seen.append(url)
        try:
            issues, url = api.read(url, parse, f"--github_repos {repo}")
        except HttpRefusedError as error:
            raise InputError(
                f"{error}. {_ADVICE.get(error.status, 'Check --github_url.')}"
            ) from None
        yield from issues


def _kind(issue: _Issue) -> str | None:
    names = [(label if isinstance(label, str) else label.name).lower() for label in issue.labels]
    kinds = [kind for kind, pattern in _LABELS.items() if any(map(pattern.fullmatch, names))]
    return kinds[0] if len(kinds) == 1 else None
