"""The CPU that a prompt names.

It is no setting of the run, so that each shard can name the machine that will time its replies.
A saved reply is only used for the very prompt that it answered, so a run that is resumed or merged
reads the CPU back from its saved prompts.
"""

import logging
import platform
import re
from collections import defaultdict
from pathlib import Path

from evalkit.benchmarks.optimization.timing.machine import proc_field
from evalkit.judge.settings import usable_cores
from evalkit.models.protocol import Prompt
from evalkit.results.journal import Journal

_log = logging.getLogger(__name__)

_EXTENSIONS = "sse4_2 popcnt avx avx2 fma bmi2 avx512f avx512bw avx512vl avx512_vpopcntdq asimd sve"
_DESCRIPTION = re.compile(r"\d+-core .*? \[ISA: [\w ]*\]")  # saved prompts hold this form


def describe_cpu() -> str:
    """It is empty on a system other than Linux, which will not be the one to time anything."""
    if not (info := Path("/proc/cpuinfo")).exists():
        return ""
    present = f"{proc_field('flags', info)} {proc_field('Features', info)}".split()
    isa = [platform.machine(), *(name for name in _EXTENSIONS.split() if name in present)]
    return f"{usable_cores()}-core {proc_field('model name', info) or 'CPU'} [ISA: {' '.join(isa)}]"


def cpus_by_task(journal: Journal) -> defaultdict[str, str]:
    """A task that has no reply yet gets the CPU that the run was last asked about, or this one."""
    prompts = journal.prompts() if journal.has_begun else {}
    saved = {request: _cpu_in(prompt) for request, prompt in prompts.items()}
    here = describe_cpu()
    if (usual := [here, *saved.values()][-1]) not in (here, ""):
        _log.warning("the prompts go on naming the CPU that this run began on: %s", usual)
    requests = {key.task: reply.request for key, reply in journal.replies.items()}
    known = {task: saved[request] for task, request in requests.items() if request in saved}
    return defaultdict(lambda: usual, known)


def _cpu_in(prompt: Prompt) -> str:
    text = prompt if isinstance(prompt, str) else "\n".join(each.content for each in prompt)
    return found[0] if (found := _DESCRIPTION.search(text)) else ""
