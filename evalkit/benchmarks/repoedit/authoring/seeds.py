"""What new exercises take their ideas from, and must not copy."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalkit import jsonfile
from evalkit.benchmarks.repoedit.authoring.git import shown
from evalkit.benchmarks.repoedit.authoring.provenance import (
    Provenance,
    SourceTree,
    local_tree,
    printable,
)
from evalkit.benchmarks.repoedit.authoring.repositories import RemoteSources, is_remote
from evalkit.benchmarks.repoedit.exercises import CONFIG, read_exercise
from evalkit.benchmarks.repoedit.testing.project import Files, digest_of_files
from evalkit.cli.terminal import as_text
from evalkit.errors import InputError
from evalkit.folders import TASKS
from evalkit.judge.suite import digest_of

_log = logging.getLogger(__name__)

_ENDINGS = (".c", ".cc", ".cpp", ".h", ".hpp", ".go", ".java", ".js", ".ts", ".py", ".rs")
_NOT_SOURCE = {"__pycache__", "build", "dist", "node_modules", "target", "vendor", "venv"}
_SIZES = range(200, 200_001)  # bytes: a smaller file has no idea in it, and a larger is generated


@dataclass(frozen=True)
class Seed:
    id: str
    statement: str  # empty for a file of a source tree
    code: Files
    provenance: Provenance

    @property
    def digest(self) -> str:
        return digest_of(self.statement, digest_of_files(self.code))


def read_seeds(
    sources: Sequence[str], out: Path, remotes: RemoteSources | None = None
) -> list[Seed]:
    """Each exercise, and each source file outside one, in an order that only content decides."""
    remotes = remotes or RemoteSources()
    # All are checked before any is fetched.
    folders = {source: _folder(source, out) for source in sources if not is_remote(source)}
    seeds: dict[str, Seed] = {}
    for source in sources:
        if root := folders.get(source):
            tree = SourceTree(root, source) if source == "starter" else local_tree(root)
            found = list(_seeds_in(tree, root))
        else:
            clones = remotes.trees(source)
            found = [seed for tree in clones for seed in _seeds_in(tree, tree.top, is_clone=True)]
        if not found:
            raise InputError(
                f"--seeds {shown(source)} holds no exercise (a folder with {CONFIG}), and no file "
                f"of 200 bytes to 200 kB that ends in {', '.join(_ENDINGS)}"
            )
        seeds |= {seed.digest: seed for seed in found}
    return [seeds[digest] for digest in sorted(seeds)]


def _folder(source: str, out: Path) -> Path:
    root = TASKS / "exercises" if source == "starter" else Path(source).expanduser().resolve()
    if not root.is_dir():
        raise InputError(
            f"--seeds {shown(source)}: no such folder. Give folders, git URLs such as "
            "https://HOST/PATH, github:QUERY, or `starter`."
        )
    if out.resolve().is_relative_to(root):
        raise InputError(
            f"--out {out} is inside --seeds {source}, where what is made would become seeds. "
            "Give a folder outside it."
        )
    return root


def _seeds_in(tree: SourceTree, root: Path, is_clone: bool = False) -> Iterator[Seed]:
    """Links are not followed, since a seed is sent to a provider."""
    for parent, folders, names in os.walk(root):
        folder = Path(parent)
        if (folder / CONFIG).exists():
            folders.clear()
            try:
                exercise = read_exercise(folder)
            except InputError as error:
                if not is_clone:  # the user can mend a folder
                    raise
                _log.warning("%s: an exercise is passed over: %s", tree.origin, as_text(str(error)))
                continue
            code = {**exercise.stubs, **exercise.reference}
            yield Seed(
                exercise.id, exercise.instructions, code, tree.provenance(exercise.id, folder)
            )
            continue
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_SOURCE)
        for path in (folder / name for name in sorted(names) if name[0] != "."):
            if text := _source(path):
                name = printable(path.relative_to(root))
                yield Seed(name, "", {name: text}, tree.provenance(name, path, text))


def _source(path: Path) -> str:
    if path.suffix not in _ENDINGS or path.is_symlink() or not path.is_file():
        return ""
    with jsonfile.reading(path):
        data = path.read_bytes() if path.stat().st_size in _SIZES else b""
    text = jsonfile.decode_text(data, str(path), lenient=True)
    return "" if "\0" in text else text.replace("\r\n", "\n")
