"""A client for GitHub's REST API, with the user's token."""

import os
import re

import httpx2

from evalkit.errors import InputError

TOKEN = "GITHUB_TOKEN"


def github_client() -> httpx2.Client:
    headers = {
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
        "User-Agent": "evalkit",
    }
    if token := os.environ.get(TOKEN, "").strip():
        if not re.fullmatch(r"[!-~]+", token):
            raise InputError(f"{TOKEN} has a space or an odd character in it. Copy it again.")
        headers["Authorization"] = f"Bearer {token}"
    return httpx2.Client(headers=headers)
