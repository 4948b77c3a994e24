"""The scenarios, by name. A new one is a module and a line here."""

import importlib
from pathlib import Path

from evalkit.scenarios.protocol import Scenario

_CLASSES = {
    "codegeneration": "codegeneration.CodeGeneration",
    "selfrepair": "selfrepair.SelfRepair",
    "testoutputprediction": "testoutputprediction.OutputPrediction",
    "codeexecution": "codeexecution.CodeExecution",
    "repoedit": "repoedit.scenario.RepoEdit",
    "optimization": "optimization.scenario.Optimization",
    "reasoning": "reasoning.scenario.Reasoning",
}


def _load(path: str) -> type[Scenario]:
    module, _, name = path.rpartition(".")
    found: type[Scenario] = getattr(importlib.import_module(f"evalkit.scenarios.{module}"), name)
    return found


SCENARIOS = {
    name: _load(path)
    for name, path in _CLASSES.items()
    if path.count(".") == 1 or Path(__file__).with_name(name).joinpath("scenario.py").exists()
}
