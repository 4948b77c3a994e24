"""The addresses of web APIs, as settings. Reading a flag does not load an HTTP client."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

GITHUB_URL = "https://api.github.com"


def _address(url: str) -> str:
    parts = urlsplit(url)
    is_plain = parts.hostname and parts.port != 0 and not re.search(r"[^!-~]|[@?#]", url)
    if parts.scheme not in ("http", "https") or not is_plain:
        raise ValueError("give an http(s) address, with no user name and no query")
    return url.rstrip("/")


ApiAddress = Annotated[str, AfterValidator(_address)]
