"""A category's newest abstracts, through arXiv's Atom API."""

from contextlib import suppress
from datetime import datetime
from functools import partial
from urllib.parse import urlencode
from xml.etree import ElementTree

import httpx2

from evalkit.benchmarks.reasoning.sources.questions import Document
from evalkit.benchmarks.reasoning.sources.settings import FreshSettings
from evalkit.cached_http import CachedHttpClient, HttpRefusedError, Page
from evalkit.errors import InputError

PER_MINUTE = 20  # its manual asks for 3 seconds between calls

_PAGE = 100
_MOST_RESULTS = 30_000
_SHORTEST = 200
_SPACES = {"": "http://www.w3.org/2005/Atom", "search": "http://a9.com/-/spec/opensearch/1.1/"}


def fetch_abstracts(settings: FreshSettings) -> list[list[Document]]:
    """For each category, newest first."""
    with httpx2.Client(headers={"User-Agent": "evalkit"}) as client:
        api = CachedHttpClient(client, settings.cache, settings.cache_ttl_hours, PER_MINUTE)
        return [_documents(api, category, settings) for category in settings.arxiv_categories]


def _documents(api: CachedHttpClient, category: str, settings: FreshSettings) -> list[Document]:
    found: dict[str, Document] = {}
    start, total, wanted = 0, 1, settings.arxiv_papers_per_category
    while start < min(total, _MOST_RESULTS) and len(found) < wanted:
        query = {
            "search_query": f"cat:{category}",
            "sortBy": "submittedDate",
            "sortOrder": "descending",
            "start": start,
            "max_results": _PAGE,
        }
        url, parse = f"{settings.arxiv_url}?{urlencode(query)}", partial(_parse, category, start)
        try:
            papers, total = api.read(url, parse, f"--arxiv_categories {category}")
        except HttpRefusedError as error:
            with suppress(ValueError):
                _entries(category, error.text)  # which raises, if the body is one of its errors
            raise InputError(f"{error}. Check --arxiv_url.") from None
        found |= {paper.url: paper for paper in papers if len(paper.text) >= _SHORTEST}
        start += len(papers)
    if not total:
        raise InputError(
            f"--arxiv_categories {category}: arXiv has no paper there. Check the name."
        )
    return list(found.values())[:wanted]


def _parse(category: str, start: int, page: Page) -> tuple[list[Document], int]:
    entries, total = _entries(category, page.text)
    if not entries and (start or total):
        raise ValueError("no entries, though there are more results")
    papers = [
        Document(
            source="arxiv_abstract",
            origin=category,
            url=_text(entry, "id"),
            published=datetime.fromisoformat(_text(entry, "published")),
            title=_text(entry, "title"),
            text=_text(entry, "summary"),
        )
        for entry in entries
    ]
    return papers, total


def _entries(category: str, text: str) -> tuple[list[ElementTree.Element], int]:
    """An error is a feed too, with one entry."""
    try:
        feed = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError(f"not XML: {error}") from None
    entries = feed.findall("entry", _SPACES)
    if entries and "/api/errors" in _text(entries[0], "id"):
        raise InputError(f"--arxiv_categories {category}: {_text(entries[0], 'summary')}")
    return entries, int(_text(feed, "search:totalResults"))


def _text(element: ElementTree.Element, name: str) -> str:
    return " ".join(element.findtext(name, "", _SPACES).split())
