"""The shards of a `run` or a `grade`, joined into the files that one would have written."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.pipeline.rows import Rows
from evalkit.pipeline.session import summary_of
from evalkit.pipeline.store import Store, locked
from evalkit.results.journal import Journal
from evalkit.results.manifest import Manifest, Obstacle
from evalkit.results.paths import RunFiles
from evalkit.results.shards import Part
from evalkit.scenarios.registry import TRAITS, scenario_named


def merge_shards(parts: Sequence[Part], out: Path | None) -> dict[str, Any]:
    """`out` is a folder. The shards are left as they are."""
    first = parts[0]
    if (name := str(first.settings.get("scenario"))) not in TRAITS:
        raise InputError(f'{first.path} is of an unknown scenario, "{name}"')
    scenario = scenario_named(name)
    shards = [Store(RunFiles(p.path.parent, p.path.name), scenario.traits, True) for p in parts]
    rows, manifest = _joined(shards, bool(first.settings.get("evaluate")))
    files = RunFiles(out or first.path.parent, first.whole.name)
    with locked(files), Journal(files.journal) as journal:
        store = Store(files, scenario.traits, accumulate=first.job == "run")
        if (store.generated or journal.replies) and _is_another(store, journal, manifest):
            raise InputError(f"{files.generations} is from another run. Give --out DIR.")
        journals = [Journal(shard.files.journal, dry=True) for shard in shards]
        # Shards may each have put one question to a judge, and the last one's reply stands.
        replies = {key: reply for each in journals for key, reply in each.replies.items()}
        for key, reply in replies.items():
            if reply.request and journal.replies.get(key, reply) != reply:
                raise InputError(
                    f'{files.journal} has other replies to "{key.task}". Give --out DIR.'
                )
        for each in journals:
            journal.absorb(each)
        store.save(rows, manifest)
        return summary_of(scenario, files, rows, manifest)


def _is_another(store: Store, journal: Journal, manifest: Manifest) -> bool:
    if not (there := store.previous):
        return journal.settings != manifest.generation
    is_other_data = there.data.name != manifest.data.name and there.data.hash != manifest.data.hash
    return is_other_data or there.generation != manifest.generation


def _joined(shards: Sequence[Store], is_graded: bool) -> tuple[Rows, Manifest]:
    rows = Rows()
    left_out: dict[str, Obstacle] = {}
    holders: dict[str, Path] = {}
    manifests = []
    for shard in shards:
        if not (manifest := shard.previous):
            raise InputError(f"{shard.files.manifest} is missing. Run that shard again.")
        if not is_graded:  # verdicts of an earlier command may be in some shards and not in others
            lacking = [gap for gap in manifest.missing if gap.facts.id not in shard.generated]
            manifest = manifest.model_copy(
                update={"grading": None, "missing": lacking, "left_out": {}}
            )
        results = shard.files.eval_all if manifest.grading else shard.files.generations
        if not results.exists():
            raise InputError(f"{results} is missing. Run that shard again.")
        gaps = {gap.facts.id: gap for gap in manifest.missing}
        for name in {**shard.generated, **shard.graded, **gaps}:
            if (holder := holders.setdefault(name, results)) != results:
                raise InputError(f'the shards overlap: "{name}" is in {holder} and in {results}')
        rows.generated |= shard.generated
        rows.graded |= shard.graded if is_graded else {}
        rows.gaps |= gaps
        left_out |= manifest.left_out
        manifests.append(manifest)
    update = {"missing": list(rows.gaps.values()), "left_out": left_out}
    return rows, manifests[0].model_copy(update=update)
