"""`--use_cache`: replies shared between runs whose settings and prompts are the same."""

import inspect
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from evalkit.caches import FileCache
from evalkit.judge.suite import digest_of
from evalkit.models.protocol import Backend, BatchStore, Reply, Usage, add_not_sent, not_sent
from evalkit.models.tool_calling import ToolUse


class ReplyCache:
    """Reads the replies of any of the `settings`, and writes under the first.

    An entry also lists the defaults that were not sent, which pass to and from `store`.
    """

    def __init__(
        self, settings: Sequence[Mapping[str, Any]], plugin: type[Backend] | None, store: BatchStore
    ) -> None:
        # Unrelated plugins can have one class name, so their source tells them apart.
        source = [Path(inspect.getfile(plugin)).read_bytes()] if plugin else []
        digests = (digest_of(json.dumps(each, sort_keys=True), *source) for each in settings)
        self._folders = [FileCache(f"replies-v1/{digest}") for digest in digests]
        self._store = store

    def get(self, request: str, sample: int) -> Reply | None:
        for folder in self._folders:
            if entry := folder.get(f"{request}-{sample}.json", _parse):
                reply, flags = entry
                add_not_sent(self._store, flags)
                return reply
        return None

    def put(self, reply: Reply) -> None:
        fields = {name: value for name, value in asdict(reply).items() if value is not None}
        if flags := not_sent(self._store):
            fields["not_sent"] = flags
        self._folders[0].put(f"{reply.request}-{reply.sample}.json", json.dumps(fields).encode())


def _parse(content: bytes) -> tuple[Reply, list[str]]:
    fields = json.loads(content)
    flags = list(fields.pop("not_sent", ()))
    use = ToolUse.from_json(fields.get("tool_use"))
    return Reply(**fields | {"usage": Usage(**fields["usage"]), "tool_use": use}), flags
