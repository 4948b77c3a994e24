"""Folders that a candidate wrote to, in whatever state it left them."""

import os
import shutil
import stat
import subprocess
from pathlib import Path

_BLOCK = 512
_ENTRY_COST = 8192  # so that a flood of empty files counts too


def usage(folder: Path, stop_at: int) -> int:
    """The bytes held. A folder made too deep or closed to be measured counts as full."""
    total, pending = 0, [str(folder)]
    while pending and total < stop_at:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    info = entry.stat(follow_symlinks=False)
                    total += max(info.st_blocks * _BLOCK, _ENTRY_COST)
                    if stat.S_ISDIR(info.st_mode):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return stop_at
    return total


def clear(folder: Path) -> None:
    """Empty the folder but keep it: mounts and Landlock rules are tied to its inode."""
    for name in os.listdir(folder):
        remove(folder / name)


def remove(path: Path) -> None:
    try:
        if stat.S_ISDIR(path.lstat().st_mode):
            shutil.rmtree(path)
        else:
            path.unlink()
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):  # closed folders, or ones nested past Python's reach
        subprocess.run(["chmod", "-R", "u+rwx", "--", path], capture_output=True)
        subprocess.run(["rm", "-rf", "--", path], capture_output=True, check=True)
