"""Which fresh sources to read. Each field is a flag, and a key of the experiment file."""

import re
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, field_validator

from evalkit import folders
from evalkit.addresses import GITHUB_URL, ApiAddress


class FreshSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    github_repos: tuple[str, ...] = Field(
        default=(), description="take new issues of each OWNER/NAME"
    )
    github_issues_per_repo: int = Field(default=50, ge=1, description="the most issues to take")
    github_min_issue_length: int = Field(default=100, ge=1, description="the fewest characters")
    github_days: int = Field(default=30, ge=1, le=10_000, description="the oldest issue's age")
    github_url: ApiAddress = Field(default=GITHUB_URL, description="the API's address")
    arxiv_categories: tuple[str, ...] = Field(default=(), description="take papers of, say, cs.CL")
    arxiv_papers_per_category: int = Field(default=50, ge=1, description="the most papers to take")
    arxiv_url: ApiAddress = Field(
        default="https://export.arxiv.org/api/query", description="the API's address"
    )
    cache_dir: Path | None = Field(default=None, description="the folder for fetched pages")
    cache_ttl_hours: float = Field(default=24, ge=0, description="how long a page stays fresh")

    @property
    def cache(self) -> Path:
        return self.cache_dir or folders.cache_dir() / "sources"

    @field_validator("github_repos")
    @classmethod
    def _are_repositories(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return _matching(names, r"[\w-]+/(?!\.+$)[\w.-]+", "OWNER/NAME, such as python/cpython")

    @field_validator("arxiv_categories")
    @classmethod
    def _are_categories(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return _matching(names, r"[a-z-]+(\.[A-Za-z-]+)?", "a category, such as cs.CL or hep-th")


def _matching(names: tuple[str, ...], pattern: str, wanted: str) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(name.strip() for name in names))
    for name in names:
        if not re.fullmatch(pattern, name, re.ASCII):
            raise ValueError(f'"{name}" is not {wanted}')
    return names
