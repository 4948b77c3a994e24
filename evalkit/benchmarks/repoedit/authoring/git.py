"""Git URLs, and copies of single commits."""

import logging
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from evalkit.caches import FileCache
from evalkit.cli.terminal import as_text
from evalkit.errors import InputError
from evalkit.judge.suite import digest_of
from evalkit.results.journal import saving

_log = logging.getLogger(__name__)

_HOST = r"(?:\w[\w.-]*|\[[\da-fA-F:]+\])"
_ADDRESS = re.compile(
    rf"(?:https?|ssh|git)://(?:(?P<login>[^-/?#\s][^/?#\s]*)@)?{_HOST}(?::\d+)?/[^@\s?]*(?:\?\S*)?"
    rf"|file:///.+|\w[\w.-]*@{_HOST}:[^-:@\s][^@\s]*"
)
_REF = re.compile(r"\w[\w./+-]*")
# In the user's environment, these would point git at another repository.
_LOCATIONS = ("DIR", "WORK_TREE", "INDEX_FILE", "OBJECT_DIRECTORY", "COMMON_DIR")
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.symlinks=false",  # a link is checked out as a small text file
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
)


class GitError(InputError):
    pass


def shown(source: str) -> str:
    """Without a login or a query, even if it is malformed. The name in git@host is no secret."""
    if source.startswith(("file:///", "/", "github:")):
        return source
    source = re.sub(r"^([\w+]+://)?(?!(?:ssh://)?git@[^@]*$).*@", r"\1", source, flags=re.DOTALL)
    return re.sub(r"\?[^#]*", "", source)


@dataclass(frozen=True)
class GitUrl:
    address: str = field(repr=False)  # with any login
    ref: str = "HEAD"

    @classmethod
    def parse(cls, text: str) -> Self:
        address, _, ref = text.partition("#")
        if not _ADDRESS.fullmatch(address) or not _REF.fullmatch(ref or "HEAD"):
            # In a malformed URL, any part may be a piece of the password.
            raise GitError(
                "--seeds has a malformed git URL. Give https://, http://, ssh://, git://, file:/// "
                "or USER@HOST:PATH, and then #BRANCH, #TAG or #COMMIT if you like. "
                "Percent-encode any / ? # @ or comma in a password or a path."
            )
        return cls(address, ref or "HEAD")

    @property
    def origin(self) -> str:
        return shown(self.address)

    def checkout(self, commit: str | None = None) -> tuple[Path, str]:
        """The files of the commit, or else of the ref as it is now, and the commit's hash."""
        store = FileCache("seeds-v1", private=True).create() / digest_of(self.origin)
        # An exercise at the top of a repository takes its name from the folder.
        name = re.sub(r"\W", "-", Path(self.origin).stem, flags=re.ASCII).strip("-")[:99] or "seed"
        if commit and (store / commit / name).is_dir():
            return store / commit / name, commit
        _log.info("fetching %s", self.origin)
        with saving(store), tempfile.TemporaryDirectory(dir=store.parent) as scratch:
            work = Path(scratch, name)
            git(Path(scratch), "init", "--quiet", "--template=", "--", name)
            self._fetch(work, commit or self.ref)
            commit = git(work, "rev-parse", "--verify", "refs/seed^{commit}").strip()
            # Without the user's settings, the repository's attributes can start no filter.
            unset = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
            git(work, "checkout", "--quiet", "--detach", commit, **unset)
            shutil.rmtree(work / ".git")
            (store / commit).mkdir(parents=True, exist_ok=True)
            try:
                work.rename(store / commit / name)
            except OSError:
                if not (store / commit / name).is_dir():  # or an earlier job has put it there
                    raise
        return store / commit / name, commit

    def _fetch(self, work: Path, ref: str) -> None:
        found = _ADDRESS.fullmatch(self.address)
        login = (found and found["login"]) or ""
        # A helper would store the password that the URL has.
        flags = ["-c", "credential.helper="] if ":" in login else []
        flags += ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head"]
        try:
            git(work, *flags, "--no-recurse-submodules", "--", self.address, f"{ref}:refs/seed")
        except GitError as error:
            said = str(error)
            secrets = [*login.split(":"), self.address.partition("?")[2]]
            for secret in sorted({*secrets, *map(unquote, secrets)} - {"", "git"}, key=len)[::-1]:
                said = said.replace(secret, "***")
            raise GitError(
                f"--seeds {self.origin}: git could not fetch {ref} ({as_text(said)}). "
                "Check the URL, and your access to it."
            ) from None


def git(folder: Path, *arguments: str, **variables: str) -> str:
    environment = {n: v for n, v in os.environ.items() if n.removeprefix("GIT_") not in _LOCATIONS}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file"}
    try:
        done = subprocess.run(
            ["git", *(word for each in _SETTINGS for word in ("-c", each)), *arguments],
            cwd=folder,
            env=environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        raise GitError("git is not installed, and --seeds needs it for a URL or a search") from None
    if done.returncode:
        raise GitError(" ".join(done.stderr.decode(errors="replace").split()))
    return os.fsdecode(done.stdout)
