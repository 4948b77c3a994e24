"""Checks the user's flags against what the chosen back end can do. None is dropped in silence."""

import logging
from collections.abc import Iterable

from evalkit.errors import InputError
from evalkit.models.base_models import may_be_base
from evalkit.models.catalog import EFFORTS, ModelEntry
from evalkit.models.protocol import Style
from evalkit.models.registry import BackendSpec
from evalkit.models.settings import Sampling
from evalkit.models.target import Target

log = logging.getLogger(__name__)

BASE_STOP = ("###",)
_WITH_DEFAULTS = {"temperature", "top_p", "max_tokens", "stop"}
_CHAT_ONLY = ("thinking", "thinking_budget", "reasoning_effort", "chat_template_kwargs")

# Set through --extra_body, these would make the manifest or the count of samples untrue.
_OURS = {
    *("model", "messages", "prompt", "n", "stream", "seed", "temperature", "top_p"),
    *("stop", "stop_sequences", "max_tokens", "max_completion_tokens"),
    "max_output_tokens",
}


def effective_sampling(sampling: Sampling, entry: ModelEntry, style: Style) -> Sampling:
    effort = sampling.reasoning_effort or entry.reasoning_effort
    if entry.reasoning_effort not in (None, effort):
        raise InputError(
            f"--reasoning_effort {effort} contradicts {entry.short_name}. Give only one of them."
        )
    if effort not in (None, *EFFORTS):
        raise InputError(f'No reasoning effort "{effort}". Choose from {", ".join(EFFORTS)}.')
    stop = sampling.stop
    if stop is None:
        stop = BASE_STOP if style == "base" else ()
    return sampling.model_copy(
        update={"reasoning_effort": effort, "stop": tuple(filter(None, stop))}
    )


def withheld_defaults(sampling: Sampling, entry: ModelEntry, spec: BackendSpec) -> frozenset[str]:
    chosen = {flag for flag in sampling.model_fields_set if getattr(sampling, flag) is not None}
    if ignored := sorted(chosen.intersection(entry.ignores)):
        raise InputError(f"{entry.name} ignores --{ignored[0]}. Leave that flag out.")
    unwanted = {*entry.ignores, *(_WITH_DEFAULTS & spec.lacks)}
    if spec.name == "anthropic":  # its models take a temperature or top_p, not both
        unwanted.add("top_p")
    return frozenset(unwanted - chosen - {"seed"})


def unheeded_while_thinking(sampling: Sampling, entry: ModelEntry) -> frozenset[str]:
    is_off = (
        sampling.thinking == "off"
        or sampling.reasoning_effort == "none"
        or sampling.extra_body.get("thinking") == {"type": "disabled"}
    )
    return frozenset(() if is_off else entry.ignores_while_thinking)


def refuse_unsupported(target: Target) -> None:
    """A flag that would shape replies, but cannot, is an error."""
    sampling = target.sampling
    hosted = target.endpoint is not None and target.endpoint.official
    given = {flag for flag, value in sampling if value not in (None, {})}
    if lacking := sorted((given - target.withheld) & target.spec.lacks):
        mend = ", or use it in the back end and add it to its `flags`" if target.spec.plugin else ""
        raise InputError(
            f"The {target.backend} back end has no --{lacking[0]}. Leave it out{mend}."
        )
    if target.style == "base" and (chat_only := sorted(given.intersection(_CHAT_ONLY))):
        raise InputError(f"--{chat_only[0]} needs chat prompts. Use --prompt_style chat.")
    if target.style == "base" and target.backend in ("anthropic", "openai-responses"):
        raise InputError(
            f"The {target.backend} back end takes only chat prompts. Use --prompt_style chat."
        )
    if sampling.thinking and target.backend == "openai" and hosted:
        raise InputError(
            "--thinking works through a chat template, which a provider may ignore. Use "
            "--reasoning_effort, or the provider's own field through --extra_body."
        )
    if ours := sorted(_OURS.intersection(sampling.extra_body)):
        raise InputError(f'--extra_body cannot set "{ours[0]}". Use the flag for it.')
    if sampling.thinking_budget and sampling.thinking == "off":
        raise InputError("--thinking_budget contradicts --thinking off. Give only one of them.")
    if sampling.thinking_budget and sampling.thinking_budget >= sampling.max_tokens:
        raise InputError("--max_tokens includes thinking. Raise it above --thinking_budget.")
    if target.settings.engine.tensor_parallel_size == 0:
        raise InputError("--tensor_parallel_size must be a number of GPUs, or -1 for all.")


def refuse_without_tools(target: Target) -> None:
    if not target.spec.remote:
        raise InputError(
            f"The {target.backend} back end has no tool calling of its own. Give --tool_calling "
            "text, or serve the model and give --base_url."
        )
    if target.style == "base":
        raise InputError(
            f"--tool_calling native needs a chat model, and {target.entry.name} is run as a base "
            "model. Give --tool_calling text, or --prompt_style chat."
        )
    if "tools" in target.sampling.extra_body:
        raise InputError('--extra_body cannot set "tools", since each task has its own.')


def warn_of_unused(target: Target) -> None:
    """Warn of flags that only tune another back end, and of defaults that are not used."""
    settings = target.settings
    given = {flag for flag, value in settings.choice if value}
    given |= settings.engine.model_fields_set | settings.transport.model_fields_set
    if unused := given & target.spec.lacks:
        log.warning("The %s back end makes no use of %s.", target.backend, _listed(unused))
    if defaults := (target.withheld & target.spec.lacks) - {"stop"}:
        log.info("%s does not take %s: the model uses its own.", target.backend, _listed(defaults))
    for flag in sorted(target.unheeded & settings.sampling.model_fields_set):
        log.warning("%s ignores --%s while it thinks, so it is not sent.", target.entry.name, flag)


def warn_of_style(target: Target, is_listed: bool) -> None:
    """Warn where the prompt style was guessed from the model's name, and may be wrong."""
    entry, choice = target.entry, target.settings.choice
    if is_listed or choice.prompt_style:
        return
    if target.style == "base":
        log.warning(
            "%s is named as a base model, so it gets base prompts. If it is a chat model, add "
            "--prompt_style chat.",
            entry.name,
        )
    elif may_be_base(target.model) or may_be_base(str(target.checkpoint or "")):
        log.warning(
            "%s gets chat prompts. If it is a base model, add --prompt_style base.", entry.name
        )


def _listed(flags: Iterable[str]) -> str:
    return ", ".join(f"--{flag}" for flag in sorted(flags))
