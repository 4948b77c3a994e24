"""The back ends, and what can be known of each without importing it."""

import os
import sys
from dataclasses import dataclass
from importlib.util import find_spec


@dataclass(frozen=True)
class Registration:
    module: str  # under evalkit.models; it has `open_backend(target, ledger)`
    packages: tuple[str, ...]
    extra: str | None = None  # what installs them
    remote: bool = False  # then the model list has a provider of the same name
    wants_gpu: bool = False
    lacks: tuple[str, ...] = ()  # the flags of its kind that it cannot honour

    def not_installed(self) -> str | None:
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

    def obstacle(self) -> str | None:
        """Why it cannot run here, if it cannot."""
        if self.wants_gpu and sys.platform != "linux":
            return "it needs Linux"
        if self.wants_gpu and not _has_gpu():
            return self.not_installed() or "no GPU was found"
        return self.not_installed()


BACKENDS = {
    "vllm": Registration(
        "local.vllm_backend", ("vllm",), "vllm", wants_gpu=True, lacks=("thinking_budget",)
    ),
    "transformers": Registration(
        "local.transformers_backend",
        ("torch", "transformers", "accelerate"),
        "local",
        lacks=(
            "thinking_budget",
            "tensor_parallel_size",
            "gpu_memory_utilization",
            "enable_prefix_caching",
            "enforce_eager",
        ),
    ),
    "openai": Registration(
        "remote.openai_api", ("openai",), remote=True, lacks=("thinking_budget",)
    ),
    "anthropic": Registration(
        "remote.anthropic_api", ("anthropic",), remote=True, lacks=("seed", "chat_template_kwargs")
    ),
}


def _has_gpu() -> bool:
    """Look for the device file of NVIDIA, AMD or WSL. Asking torch would take seconds."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    return any(map(os.path.exists, ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")))
