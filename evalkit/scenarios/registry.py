"""The scenarios, by name. A new one is a module and a line here."""

import importlib

from evalkit.scenarios.codeexecution import CodeExecution
from evalkit.scenarios.codegeneration import CodeGeneration
from evalkit.scenarios.optimization import options as optimization
from evalkit.scenarios.protocol import Scenario
from evalkit.scenarios.reasoning import options as reasoning
from evalkit.scenarios.repoedit import options as repoedit
from evalkit.scenarios.selfrepair import SelfRepair
from evalkit.scenarios.testoutputprediction import OutputPrediction

# The traits give the flags. The rest of a large scenario is loaded only when it is chosen.
_ALL = (
    (CodeGeneration.traits, "codegeneration.CodeGeneration"),
    (SelfRepair.traits, "selfrepair.SelfRepair"),
    (OutputPrediction.traits, "testoutputprediction.OutputPrediction"),
    (CodeExecution.traits, "codeexecution.CodeExecution"),
    (repoedit.TRAITS, "repoedit.scenario.RepoEdit"),
    (optimization.TRAITS, "optimization.scenario.Optimization"),
    (reasoning.TRAITS, "reasoning.scenario.Reasoning"),
)
TRAITS = {traits.name: traits for traits, _ in _ALL}


def scenario_named(name: str) -> type[Scenario]:
    module, _, kind = next(path for traits, path in _ALL if traits.name == name).rpartition(".")
    found: type[Scenario] = getattr(importlib.import_module(f"evalkit.scenarios.{module}"), kind)
    return found
