"""Finds the back end that `--backend` names. A built-in one is described without importing it."""

import inspect
import os
import sys
from collections.abc import Collection
from dataclasses import dataclass
from importlib.util import find_spec

from evalkit.errors import InputError, suggestion
from evalkit.models.protocol import Backend
from evalkit.models.settings import Engine, Sampling, Transport
from evalkit.plugins import Registry, is_subclass

_SERVER_FLAGS = frozenset({*Transport.model_fields, "base_url", "api_key_env"})
_LOCAL_FLAGS = frozenset({*Engine.model_fields, "local_model_path"})
_VLLM_FLAGS = {
    "tensor_parallel_size",
    "gpu_memory_utilization",
    "enable_prefix_caching",
    "enforce_eager",
}
_ALL_FLAGS = _SERVER_FLAGS | _LOCAL_FLAGS | set(Sampling.model_fields)


@dataclass(frozen=True)
class BackendSpec:
    name: str  # in the manifest and in messages
    lacks: frozenset[str] = frozenset()  # the flags that it cannot honour
    source: str = ""  # of a built-in one, as "module:Name"
    plugin: type[Backend] | None = None
    packages: tuple[str, ...] = ()
    extra: str | None = None  # what installs them
    provider: str | None = None  # of a server's: the one in the model list whose API it speaks
    wants_gpu: bool = False

    @property
    def remote(self) -> bool:
        return self.provider is not None

    def why_not_installed(self) -> str | None:
        missing = [name for name in self.packages if find_spec(name) is None]
        if not missing:
            return None
        cause = f"{' and '.join(missing)} {'is' if len(missing) == 1 else 'are'} not installed"
        if self.extra is None:
            return f"{cause}: install evalkit again, with its dependencies"
        return (
            f'{cause}: in a clone of evalkit, run pip install ".[{self.extra}]" '
            f"or uv sync --extra {self.extra}"
        )

    def why_unavailable(self) -> str | None:
        if self.wants_gpu and sys.platform != "linux":
            return "it needs Linux"
        if self.wants_gpu and not _has_gpu():
            return self.why_not_installed() or "no GPU was found"
        return self.why_not_installed()


BACKENDS = {
    "vllm": BackendSpec(
        name="vllm",
        source="evalkit.models.local.vllm_backend:VllmBackend",
        lacks=_SERVER_FLAGS | {"thinking_budget"},
        packages=("vllm",),
        extra="vllm",
        wants_gpu=True,
    ),
    "transformers": BackendSpec(
        name="transformers",
        source="evalkit.models.local.transformers_backend:TransformersBackend",
        lacks=_SERVER_FLAGS | _VLLM_FLAGS | {"thinking_budget"},
        packages=("torch", "transformers", "accelerate"),
        extra="local",
    ),
    "openai": BackendSpec(
        name="openai",
        source="evalkit.models.remote.openai_backend:OpenAIBackend",
        lacks=_LOCAL_FLAGS | {"thinking_budget"},
        packages=("openai",),
        provider="openai",
    ),
    "openai-responses": BackendSpec(
        name="openai-responses",
        source="evalkit.models.remote.responses_backend:ResponsesBackend",
        lacks=_LOCAL_FLAGS
        | {"thinking", "thinking_budget", "chat_template_kwargs", "seed", "stop"},
        packages=("openai",),
        provider="openai",
    ),
    "anthropic": BackendSpec(
        name="anthropic",
        source="evalkit.models.remote.anthropic_backend:AnthropicBackend",
        lacks=_LOCAL_FLAGS | {"seed", "chat_template_kwargs"},
        packages=("anthropic",),
        provider="anthropic",
    ),
}

REGISTRY: Registry[type[Backend]] = Registry(
    flag="backend",
    group="evalkit.backends",
    kind="Backend subclass",
    built_in={name: spec.source for name, spec in BACKENDS.items()},
    accepts=is_subclass("evalkit.models.protocol:Backend"),
)


def find_backend(name: str) -> BackendSpec:
    """Raises InputError if there is no such back end, or it does not fit the interface."""
    if name in BACKENDS:
        return BACKENDS[name]
    plugin = REGISTRY.load(name)
    if mistake := _method_mistake(plugin) or _flags_mistake(plugin.flags):
        raise InputError(f"--backend {name}: {plugin.__name__} {mistake}")
    honoured = {*plugin.flags, "max_cost", "max_retries"}
    if plugin.complete is not Backend.complete:
        honoured |= {"multiprocess", "requests_per_minute"}
    return BackendSpec(plugin.__name__, _ALL_FLAGS - honoured, plugin=plugin)


def _method_mistake(plugin: type[Backend]) -> str | None:
    if plugin.complete is Backend.complete and plugin.generate is Backend.generate:
        return "needs this method: def complete(self, request)"
    for name in ("__init__", "complete", "generate", "close"):
        wanted = inspect.signature(getattr(Backend, name)).parameters
        method = getattr(plugin, name)
        try:
            inspect.signature(method).bind(*wanted)
            fits = not (inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method))
        except TypeError:
            fits = False
        if not fits:
            return f"needs this method: def {name}({', '.join(wanted)})"
    return None


def _flags_mistake(flags: object) -> str | None:
    if isinstance(flags, str) or not isinstance(flags, Collection):
        return 'needs a set of names as its flags, such as {"temperature"}'
    for flag in map(str, flags):
        if flag not in _ALL_FLAGS:
            return f'has "{flag}" in its flags, and no model has it.{suggestion(flag, _ALL_FLAGS)}'
    return None


def _has_gpu() -> bool:
    """Look for the device file of NVIDIA, AMD or WSL. Asking torch would take seconds."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    return any(map(os.path.exists, ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")))
