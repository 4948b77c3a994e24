"""What a user can say about a model. Each field is the flag of the same name."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from evalkit.errors import InputError
from evalkit.flags import Flag
from evalkit.models.protocol import Style
from evalkit.options import Flags


class _Settings(BaseModel):
    """`model_fields_set` tells what the user chose from what is a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class ModelChoice(_Settings):
    """Which model, and how to reach it."""

    model: Annotated[
        str, Field(min_length=1), Flag("any name; `evalkit models` lists the known ones")
    ]
    backend: Annotated[
        str | None,
        Flag("vllm, transformers, openai, openai-responses, anthropic or a plugin", "inferred"),
    ] = None
    base_url: Annotated[str | None, Flag("an OpenAI- or Anthropic-compatible server")] = None
    api_key_env: Annotated[
        str | None, Flag("the variable that holds the key", "the provider's usual one")
    ] = None
    prompt_style: Annotated[
        Style | None, Flag("the form of the prompts", "the model list's, or else chat")
    ] = None
    local_model_path: Annotated[Path | None, Flag("a folder of weights to load as --model")] = None
    model_list: Annotated[Path | None, Flag("a file that extends the list of known models")] = None


class Sampling(_Settings):
    """What shapes a reply. Replies made under different values must not be mixed."""

    temperature: Annotated[float, Field(ge=0), Flag("the sampling temperature")] = 0.2
    top_p: Annotated[float, Field(gt=0, le=1), Flag("the share for nucleus sampling")] = 0.95
    max_tokens: Annotated[int, Field(ge=1), Flag("the longest reply, thinking included")] = 2000
    stop: Annotated[
        tuple[str, ...] | None, Flag("texts that end a reply", "### for base prompts, else none")
    ] = None
    seed: Annotated[int | None, Flag("each sample gets a seed made from this one")] = None
    reasoning_effort: Annotated[str | None, Flag("a level such as low, medium or high")] = None
    thinking: Annotated[
        Literal["on", "off"] | None, Flag("whether the model thinks first", "the model's own")
    ] = None
    thinking_budget: Annotated[int | None, Field(ge=1), Flag("the most tokens to think for")] = None
    chat_template_kwargs: Annotated[dict[str, Any], Flag("variables for the chat template")] = {}
    extra_body: Annotated[dict[str, Any], Flag("further fields for each request")] = {}


@dataclass
class Spending:
    """What the models under one --max_cost have spent together."""

    dollars: float = 0.0


class Transport(_Settings):
    """How requests travel to a server."""

    multiprocess: Annotated[
        int, Field(ge=-1), Flag("requests at once; -1 is the number of cores, and 0 is one")
    ] = 16
    openai_timeout: Annotated[float, Field(gt=0), Flag("seconds that a server may be silent")] = 90
    max_retries: Annotated[int, Field(ge=0), Flag("retries of a failed request")] = 8
    requests_per_minute: Annotated[float | None, Field(gt=0), Flag("a limit on requests")] = None
    tokens_per_minute: Annotated[float | None, Field(gt=0), Flag("a limit on tokens")] = None
    max_cost: Annotated[
        float | None, Field(gt=0), Flag("stop when this command has spent so much", metavar="USD")
    ] = None
    batch: Annotated[bool, Flag("use the provider's batch API")] = False
    log_requests: Annotated[Path | None, Flag("a file for requests and raw responses")] = None

    _spending: Spending | None = None  # not a flag, but copies made for judges keep it

    def charged_to(self, spending: Spending) -> Self:
        shared = self.model_copy()
        shared._spending = spending
        return shared

    def spending(self) -> Spending:
        return self._spending or Spending()


class Engine(_Settings):
    """How a local model is loaded."""

    trust_remote_code: Annotated[bool, Flag("run the model's own code")] = False
    dtype: Annotated[
        Literal["auto", "bfloat16", "float16", "float32"] | None,
        Flag("the type of the weights", "chosen for the device"),
    ] = None
    tensor_parallel_size: Annotated[
        int, Field(ge=-1), Flag("GPUs for vLLM; -1 is as many as fit the model")
    ] = -1
    max_model_len: Annotated[int | None, Field(ge=1), Flag("a cap on the context's tokens")] = None
    gpu_memory_utilization: Annotated[
        float, Field(gt=0, le=1), Flag("the share of each GPU's memory for vLLM")
    ] = 0.9
    enable_prefix_caching: Annotated[bool, Flag("vLLM's cache of shared prefixes", "on")] = True
    enforce_eager: Annotated[bool, Flag("run vLLM without CUDA graphs")] = False
    batch_size: Annotated[int | None, Field(ge=1), Flag("sequences to generate at once")] = None


class ModelSettings(_Settings):
    choice: ModelChoice
    sampling: Sampling = Field(default_factory=Sampling)
    transport: Transport = Field(default_factory=Transport)
    engine: Engine = Field(default_factory=Engine)


def model_settings_of(flags: Flags, **defaults: Any) -> ModelSettings:
    """`defaults` are for sampling. They do not count as the user's choice."""
    if "model" not in flags:
        raise InputError("--model is needed. `evalkit models` lists some, and any name works.")
    chosen = flags.fill(Sampling)
    unchosen = {name: value for name, value in defaults.items() if name not in flags}
    return ModelSettings(
        choice=flags.fill(ModelChoice),
        sampling=Sampling.model_construct(chosen.model_fields_set, **dict(chosen) | unchosen),
        transport=flags.fill(Transport),
        engine=flags.fill(Engine),
    )
