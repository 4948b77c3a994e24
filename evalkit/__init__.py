"""Evaluate language models on code. The names below are the whole public API."""

# The sandbox imports this package too, under other interpreters, so it loads nothing until asked.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from evalkit.api import Judge, load_problems
    from evalkit.errors import EvalkitError, InputError, JudgeError
    from evalkit.judge.verdict import Grade, Verdict
    from evalkit.problems.problem import Problem

__all__ = [
    "EvalkitError",
    "Grade",
    "InputError",
    "Judge",
    "JudgeError",
    "Problem",
    "Verdict",
    "load_problems",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'evalkit' has no attribute '{name}'")
    from evalkit import api, errors
    from evalkit.judge import verdict

    return next(vars(module)[name] for module in (errors, verdict, api) if name in vars(module))
