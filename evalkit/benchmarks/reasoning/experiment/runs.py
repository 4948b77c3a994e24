"""Turns an experiment file into the flags of one run for each of its models."""

import logging
import os
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from evalkit import jsonfile
from evalkit.benchmarks.reasoning.experiment.file import (
    Experiment,
    Model,
    TaskGeneration,
    read_experiment,
)
from evalkit.benchmarks.reasoning.loading import GENERATING
from evalkit.benchmarks.reasoning.sources.fresh import FreshSettings, fetch_tasks
from evalkit.benchmarks.reasoning.tasks import ReasoningTask, generate, write_tasks
from evalkit.data.fields import validate
from evalkit.errors import InputError, suggestion
from evalkit.folders import cache_dir
from evalkit.judge.suite import digest_of
from evalkit.models.catalog import Catalog
from evalkit.models.registry import BACKENDS
from evalkit.models.settings import ModelChoice
from evalkit.options import Flags
from evalkit.results.journal import SaveError

_log = logging.getLogger(__name__)

_FORMAT_VERSION = 1
_SYNTHETIC = ("synthetic_reasoning", "synthetic_math", "synthetic_code")
_VARIABLES = {
    "LIVINGBENCH_SEED": "random_seed",
    "LIVINGBENCH_OUTPUT_DIR": "output_dir",
    "LIVINGBENCH_LOG_LEVEL": "log_level",
}
_PROVIDERS = {"google": "gemini", "local": "", "huggingface": ""}  # "": inferred from the model
_ATTACKS = {"instruction_injection": "instruction_override"}


class ExperimentRuns:
    """Flags win over the experiment's keys, whether on the command line or beside them."""

    def __init__(self, flags: Flags) -> None:
        self._flags, self._path = flags, flags["config"]
        self._catalog = Catalog(flags.get("model_list"))
        overrides = {key: os.environ[name] for name, key in _VARIABLES.items() if os.getenv(name)}
        self._experiment = experiment = read_experiment(flags["experiment"] | overrides, self._path)
        name = experiment.experiment_name
        if not experiment.resume_from_checkpoint:
            name += f"_{datetime.now():%Y%m%d_%H%M%S}"
        self._folder = flags.get("output_dir", experiment.output_dir) / name

    def each(self) -> list[Flags]:
        experiment, flags = self._experiment, self._flags
        models = {model: self._model_flags(model) for model in experiment.models}
        chosen = list(models.values())
        if names := flags.get("models", [flags["model"]] if "model" in flags else ()):
            chosen = [_entry_for(name, models) or {"model": name} for name in names]
        if not chosen:
            raise InputError(f"{self._path} has no `models`. Add them, or give --model NAME.")
        _start_logging(experiment, to_file="dry_run" not in flags)
        shared = {
            "seed": experiment.random_seed,
            **_given(multiprocess=experiment.max_concurrent_requests),
            **({} if "full_profile" in flags else _form_flags(experiment)),
            **self._judge_flags(models),
        }
        if not flags.keys() & {"dataset", *GENERATING}:
            seed = flags.get("seed", experiment.random_seed)
            shared["dataset"] = str(_task_file(experiment, seed, dry="dry_run" in flags))
        elif "level" in flags and "task_generation" in experiment.model_fields_set:
            _log.warning(
                "with a level, --count and --families choose the tasks: not task_generation"
            )
        fixed = {"output_dir": self._folder}
        return [Flags(shared | own | flags | fixed, model=own["model"]) for own in chosen]

    def _model_flags(self, model: Model) -> dict[str, Any]:
        name = model.model_id or model.name
        provider = _PROVIDERS.get(model.provider or "", model.provider)
        providers = self._catalog.providers
        backend = provider if provider in BACKENDS else None
        if provider in providers and not (backend and model.base_url):
            # Named by its prefix, so that the judges are still free to be another provider's.
            name, backend = f"{provider}:{name}", model.base_url and providers[provider].backend
        elif provider and not backend:
            known = [*providers, *BACKENDS, *_PROVIDERS]
            hint = suggestion(provider, known) or " For another server, use openai and a base_url."
            raise InputError(f'{self._path}: no provider "{provider}".{hint}')
        if backend and model.base_url and not BACKENDS[backend].remote:
            backend = None  # a vLLM server speaks OpenAI's protocol
        is_renamed = model.model_id and model.name not in ("", model.model_id)
        return _given(
            model=name,
            backend=backend,
            tag=re.sub(r"[^\w.+@=-]", "_", model.name) if is_renamed else None,
            openai_timeout=model.timeout_seconds,
            **model.model_dump(exclude={"name", "provider", "model_id", "timeout_seconds"}),
        )

    def _judge_flags(self, models: dict[Model, dict[str, Any]]) -> dict[str, Any]:
        section = self._experiment.evaluation
        flags: dict[str, Any] = {
            "no_confidence": not section.compute_calibration,
            "calibration_bins": section.calibration_bins,
        }
        judges = self._flags.get("judges", section.judge_models[: section.n_judges])
        if not judges:
            others = {"n_judges", "judge_models", "compute_calibration", "calibration_bins"}
            for key in section.model_dump(exclude_defaults=True, exclude=others):
                raise InputError(f'{self._path}: "{key}" needs judge_models')
            return flags
        entries = {name: entry for name in judges if (entry := _entry_for(name, models))}
        if not self._flags.keys() & {"base_url", "judge_base_url"}:
            # A model's base_url is its own. A hosted judge must not be asked for there.
            hosted = [name for name in judges if self._catalog.find(name).provider]
            entries = {name: {"model": name} for name in hosted} | entries
        return flags | {
            "judges": judges,
            "judge_scope": "all" if "judges" in self._flags else "open",
            "judge_choices": {name: Flags(e).fill(ModelChoice) for name, e in entries.items()},
            "judge_temperature": section.judge_temperature,
            "judge_max_tokens": section.judge_max_tokens,
            "ensemble": "unanimous" if section.require_unanimous else "majority",
            "min_agreement": section.min_agreement_threshold,
        }

    def save(self, results: Sequence[dict[str, Any]]) -> None:
        """Each run's figures, as --json prints them."""
        record = {
            "format_version": _FORMAT_VERSION,
            "experiment_name": self._experiment.experiment_name,
            "experiment_description": self._experiment.experiment_description,
            "runs": [{k: v for k, v in result.items() if k != "_tables"} for result in results],
        }
        shard = self._flags.get("shard")
        path = self._folder / f"experiment{shard.suffix if shard else ''}.json"
        try:
            jsonfile.write_json(path, record)
        except OSError as error:
            raise SaveError(path, error) from None


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _entry_for(name: str, models: dict[Model, dict[str, Any]]) -> dict[str, Any] | None:
    by_id = {model.model_id: own for model, own in models.items()}
    return (by_id | {model.name: own for model, own in models.items()}).get(name)


def _form_flags(experiment: Experiment) -> dict[str, Any]:
    flags: dict[str, Any] = {}
    if section := experiment.robustness:
        attacks = tuple(_ATTACKS.get(name, name) for name in section.adversarial_strategies)
        flags = {
            "paraphrases": section.n_paraphrases * section.paraphrase_enabled,
            "counterfactuals": section.n_counterfactuals * section.counterfactual_enabled,
            "attacks": attacks * section.adversarial_enabled,
            "rotations": section.paraphrase_enabled,
        }
    if (temporal := experiment.temporal).enabled:
        flags |= {"rounds": temporal.n_sessions, "round_tasks": temporal.tasks_per_session}
    return flags


def _task_file(experiment: Experiment, seed: int, dry: bool) -> Path:
    """The tasks are kept in a file, so that every model, and a resumed run, has the same."""
    section = experiment.task_generation
    digest = digest_of(str(seed), section.model_dump_json(exclude={"cache_dir", "cache_ttl_hours"}))
    path = experiment.data_dir / f"{experiment.experiment_name}-{digest[:8]}.jsonl"
    if path.exists():
        return path
    if dry:
        path = cache_dir() / "dry-runs" / path.name
    if not (tasks := _generated_tasks(section, seed) + _fresh_tasks(section, seed)):
        raise InputError("task_generation gives no task: enable a source, with a count above 0")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_tasks(path, tasks)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Change data_dir.") from None
    _log.info("wrote %d tasks to %s", len(tasks), path)
    return path


def _generated_tasks(section: TaskGeneration, seed: int) -> list[ReasoningTask]:
    synthetic = [source for source in _SYNTHETIC if getattr(section, f"{source}_enabled")]
    tools = ["tool_use_scenario"] * section.tool_use_enabled
    wanted = ((synthetic, section.synthetic_tasks_count), (tools, section.tool_scenarios_count))
    return [task for names, n in wanted if names for task in generate(seed, n, sources=names)]


def _fresh_tasks(section: TaskGeneration, seed: int) -> list[ReasoningTask]:
    fields = section.model_dump(include=set(FreshSettings.model_fields), exclude_none=True)
    fields["github_repos"] *= section.github_enabled
    fields["arxiv_categories"] *= section.arxiv_enabled
    return fetch_tasks(validate(FreshSettings, fields, "task_generation"), seed)


def _start_logging(experiment: Experiment, to_file: bool) -> None:
    logger = logging.getLogger("evalkit")
    logger.setLevel(experiment.log_level)
    if not experiment.log_to_console:
        logger.handlers = [logging.NullHandler()]
    is_wanted = experiment.log_to_file
    if to_file and ("log_dir" in experiment.model_fields_set if is_wanted is None else is_wanted):
        path: Path = experiment.log_dir / f"{experiment.experiment_name}.log"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}. Change log_dir.") from None
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logger.addHandler(handler)
