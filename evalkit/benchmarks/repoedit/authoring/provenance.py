"""Where a seed comes from, and under which licence."""

import os
import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from evalkit import jsonfile
from evalkit.benchmarks.repoedit.authoring.git import GitError, git, shown

UNKNOWN = "NOASSERTION"  # the word of SPDX, and of GitHub

_FILE = re.compile(r"((un)?licen[cs]e|copying)([-_][\w.-]+|\.(md|txt|rst|lesser))?", re.IGNORECASE)
_SPDX = re.compile(r"SPDX-License-Identifier: *([\w(][\w.+() -]*[\w+)])")
# A licence can mention another, so the one that starts first in the text counts.
_WORDINGS = {
    "MIT": r"permission is hereby granted, free of charge, to any person obtaining a copy of this",
    "Apache-2.0": r"apache license,? version 2\.0",
    "BSD-3-Clause": r"redistribution and use in source(?!.*all advertising).*to endorse or promote",
    "BSD-2-Clause": r"redistribution and use in source(?!.*to endorse or promote)",
    "ISC": r"distribute this software for any purpose with or without fee is hereby granted, prov",
    "MPL-2.0": r"mozilla public license,? (version|v\.) 2\.0",
    "AGPL-3.0": r"gnu affero general public license version 3",
    "LGPL-3.0": r"gnu lesser general public license version 3",
    "LGPL-2.1": r"gnu lesser general public license version 2\.1",
    "GPL-3.0": r"gnu general public license version 3",
    "GPL-2.0": r"gnu general public license version 2",
    "BSL-1.0": r"boost software license - version 1\.0",
    "CC0-1.0": r"cc0 1\.0 universal",
    "Unlicense": r"free and unencumbered software released into the public domain",
}


class Provenance(BaseModel):
    id: str
    origin: str  # a URL without its login, a folder's name, or "starter"
    commit: str | None
    path: str  # within the origin
    licence: str | None  # as SPDX names it; None if no file states one
    licence_files: list[str]

    def describe(self) -> str:
        commit = f" at {self.commit[:12]}" if self.commit else ""
        return f"{self.path} of {self.origin}{commit} ({self.licence or 'no licence found'})"


@dataclass(frozen=True)
class SourceTree:
    top: Path
    origin: str
    commit: str | None = None
    licence: str | None = None  # what GitHub says of the whole
    committed: Container[str] | None = None  # the paths that the commit has, if not all
    _found: dict[Path, dict[str, str]] = field(default_factory=dict)

    def provenance(self, id: str, place: Path, text: str = "") -> Provenance:
        """The licence is that of the seed's own SPDX line, or else of the nearest licence files."""
        path = printable(place.relative_to(self.top))
        folders = [each for each in (place, *place.parents) if each.is_relative_to(self.top)]
        files = next(filter(None, map(self._licences, folders)), {})
        licence = " AND ".join(sorted(set(files.values()))) or self.licence
        if licence == UNKNOWN and not any("/" in name for name in files):
            licence = self.licence or UNKNOWN
        if own := _SPDX.search(text[:2000]):
            licence, files = own[1], {path: own[1]}
        is_committed = self.committed is None or path in self.committed or path == "."
        return Provenance(
            id=id,
            origin=self.origin,
            commit=self.commit if is_committed else None,
            path=path,
            licence=licence,
            licence_files=list(files),
        )

    def _licences(self, folder: Path) -> dict[str, str]:
        if folder not in self._found:
            self._found[folder] = {
                printable(path.relative_to(self.top)): _identified(path)
                for path in sorted(folder.glob("*"))
                if _is_licence(path)
            }
        return self._found[folder]


def local_tree(folder: Path) -> SourceTree:
    """A folder that git tracks has its checkout's origin and commit. Any other has just a name."""
    with suppress(GitError):
        if git(folder, "ls-tree", "HEAD"):
            top = Path(git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
            url = git(top, "config", "--default=", "--get", "remote.origin.url").strip()
            paths = git(top, "ls-tree", "-rtz", "--name-only", "HEAD").split("\0")
            commit = git(top, "rev-parse", "HEAD").strip()
            return SourceTree(top, printable(shown(url) or top.name), commit, committed=set(paths))
    return SourceTree(folder, printable(folder.name))


def printable(path: Path | str) -> str:
    """A file's name need not be UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def _is_licence(path: Path) -> bool:
    is_code = re.fullmatch(r"\.(c|cc|cpp|h|hpp|go|java|js|ts|py|rs|json|sh)", path.suffix)
    return (
        bool(_FILE.fullmatch(path.name)) and not (is_code or path.is_symlink()) and path.is_file()
    )


def _identified(path: Path) -> str:
    with jsonfile.reading(path), path.open("rb") as file:
        text = jsonfile.decode_text(file.read(20_000), str(path), lenient=True)
    if stated := _SPDX.search(text):
        return stated[1]
    words = " ".join(text.lower().split())
    starts = {name: hit.start() for name, p in _WORDINGS.items() if (hit := re.search(p, words))}
    return min(starts, key=starts.__getitem__, default=UNKNOWN)
