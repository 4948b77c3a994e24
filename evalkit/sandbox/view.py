"""The part of the file system that a confined process can read."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class View:
    granted: list[str] = field(default_factory=list)  # real paths, with all that is beneath them
    listed: list[str] = field(default_factory=list)  # folders whose entries are granted singly
    links: dict[str, str] = field(default_factory=dict)  # symbolic links on the way to them


def view_of(readable: Iterable[Path], hidden: Iterable[Path] = ()) -> View:
    """Grant `readable` less `hidden`; where the two nest, the deeper path decides.

    Landlock cannot exclude a subfolder, so a folder with something hidden beneath it is granted
    entry by entry. Paths that do not exist are passed over.
    """
    view = View()
    secrets = {path.resolve() for path in hidden if path.exists()}
    above_secrets = {parent for path in secrets for parent in path.parents}

    def grant(path: Path) -> None:
        if path not in above_secrets:
            view.granted.append(str(path))
            return
        view.listed.append(str(path))
        for entry in path.iterdir():
            if entry.is_symlink():
                view.links[str(entry)] = os.readlink(entry)
            elif entry not in secrets:
                grant(entry)

    for root in sorted(
        {_resolve(path.absolute(), view.links) for path in readable if path.exists()}
    ):
        is_covered = any(f"{root}/".startswith(f"{granted}/") for granted in view.granted)
        if not is_covered and str(root) not in view.listed:
            grant(root)
    return view


def _resolve(path: Path, links: dict[str, str]) -> Path:
    """Like Path.resolve, but note each link followed: a private root has to recreate them."""
    real = Path("/")
    for part in path.parts[1:]:
        real = real.parent if part == ".." else real / part
        if real.is_symlink():
            links[str(real)] = os.readlink(real)
            real = _resolve(real.parent / links[str(real)], links)
    return real
