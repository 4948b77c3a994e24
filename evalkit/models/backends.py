"""From the user's settings to a running back end. SDKs and torch load only in the last step."""

import logging
from dataclasses import replace
from pathlib import Path

from evalkit.errors import InputError
from evalkit.models import flags
from evalkit.models.catalog import Catalog, ModelEntry
from evalkit.models.endpoint import find_endpoint, first_set
from evalkit.models.protocol import Backend, BatchStore
from evalkit.models.registry import BACKENDS, REGISTRY, find_backend
from evalkit.models.settings import ModelChoice, ModelSettings
from evalkit.models.target import Target

__all__ = ["Target", "availability", "check_ready", "open_backend", "resolve", "resolve_beside"]

log = logging.getLogger(__name__)


def resolve(settings: ModelSettings, *, calls_tools: bool = False) -> Target:
    """Decide how the model will be asked. This needs no key, network or weights."""
    choice = settings.choice
    catalog = Catalog(choice.model_list)
    entry = catalog.find(choice.model)
    stated = _stated_backend(choice, entry)
    spec = find_backend(stated or _infer_backend(choice, entry, catalog))

    endpoint = checkpoint = None
    if choice.base_url and "base_url" in spec.lacks:
        raise InputError(f"The {spec.name} back end takes no --base_url. Drop one of them.")
    if spec.provider:
        endpoint = find_endpoint(catalog, entry, spec.provider, choice.base_url)
        is_openai = endpoint.official and endpoint.provider.name == "openai"
        if calls_tools and is_openai and not choice.backend:
            spec = BACKENDS["openai-responses"]
        if choice.api_key_env:
            provider = endpoint.provider.model_copy(update={"key_variables": (choice.api_key_env,)})
            endpoint = replace(endpoint, provider=provider)
    elif "local_model_path" not in spec.lacks:
        checkpoint = _checkpoint(choice, entry)

    # The user's own server or plugin knows a model by the name typed, not by the one in our list.
    name = choice.model if spec.plugin or (endpoint and not endpoint.official) else entry.name
    style = choice.prompt_style or entry.style
    sampling = flags.effective_sampling(settings.sampling, entry, style)
    unheeded = flags.unheeded_while_thinking(sampling, entry) if endpoint else frozenset()
    target = Target(
        settings=settings,
        entry=entry,
        spec=spec,
        inferred=stated is None,
        style=style,
        sampling=sampling,
        withheld=flags.withheld_defaults(settings.sampling, entry, spec) | unheeded,
        unheeded=unheeded,
        model=catalog.bare_name(name),
        endpoint=endpoint,
        checkpoint=checkpoint,
    )
    if calls_tools:
        flags.refuse_without_tools(target)
    flags.refuse_unsupported(target)
    flags.warn_of_unused(target)
    flags.warn_of_style(target, is_listed=entry.name in catalog.entries)
    return target


def resolve_beside(settings: ModelSettings, model: str) -> Target:
    """Another model, such as a judge or a solver, under the same flags and at the same server."""
    own = settings.choice
    key = own.api_key_env if own.base_url else None  # one provider's must not go to another
    choice = own.model_copy(update={"model": model, "local_model_path": None, "api_key_env": key})
    return resolve(settings.model_copy(update={"choice": choice}))


def check_ready(target: Target) -> None:
    """Raise InputError for what can be known at once: a missing extra, key or price."""
    if reason := target.spec.why_not_installed():
        raise InputError(f"The {target.backend} back end cannot run, as {reason}.")
    if target.endpoint:
        variable = target.settings.choice.api_key_env
        if variable and not first_set((variable,)):  # not quoted, in case it is the key itself
            raise InputError("--api_key_env must name a variable that is set, here or in .env")
        target.endpoint.key()
    max_cost = target.settings.transport.max_cost
    if max_cost and "max_cost" not in target.spec.lacks and target.cost(1, 1) is None:
        raise InputError(
            f"--max_cost needs a price, and none is known for {target.entry.name}. Add one to "
            "its entry in a --model_list file: price = { input = 1.0, output = 4.0 }."
        )


def open_backend(target: Target, store: BatchStore) -> Backend:
    """Connect, or load the weights."""
    from evalkit.models.checked import CheckedBackend
    from evalkit.models.host import Host

    check_ready(target)
    host, plugin = Host(target, store), target.spec.plugin
    return CheckedBackend(host, plugin) if plugin else REGISTRY.load(target.backend)(host)


def availability() -> dict[str, str | None]:
    """For each installed back end, the reason it cannot run here, or None."""
    reasons = {}
    for name in REGISTRY.installed():
        try:
            reasons[name] = find_backend(name).why_unavailable()
        except InputError as error:
            reasons[name] = str(error)
    return reasons


def _stated_backend(choice: ModelChoice, entry: ModelEntry) -> str | None:
    if choice.backend:
        return choice.backend
    if choice.base_url:
        return "openai"
    return None if choice.local_model_path and entry.provider else entry.backend


def _infer_backend(choice: ModelChoice, entry: ModelEntry, catalog: Catalog) -> str:
    if not _checkpoint(choice, entry):
        if entry.provider:
            return catalog.providers[entry.provider].backend
        if variable := first_set(catalog.providers["openai"].base_url_variables):
            if "/" not in entry.name:
                return "openai"
            # The variable may be set for other tools, so it does not capture a Hub id.
            log.warning(
                "%s is set, but %s will run here. To ask that server, add --backend openai.",
                variable,
                entry.name,
            )
    return "transformers" if BACKENDS["vllm"].why_unavailable() else "vllm"


def _checkpoint(choice: ModelChoice, entry: ModelEntry) -> Path | None:
    """The folder of weights that the user named, whether or not it exists."""
    if choice.local_model_path:
        return choice.local_model_path.expanduser().resolve()
    path = Path(entry.name)
    if path.is_absolute() or entry.name.startswith((".", "~")) or (path / "config.json").exists():
        return path.expanduser().resolve()
    return None
