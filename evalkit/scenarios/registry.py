"""The scenarios, by name. A new one is a module and a line here."""

from evalkit.scenarios.codeexecution import CodeExecution
from evalkit.scenarios.codegeneration import CodeGeneration
from evalkit.scenarios.optimization.scenario import Optimization
from evalkit.scenarios.protocol import Scenario
from evalkit.scenarios.reasoning.scenario import Reasoning
from evalkit.scenarios.repoedit.scenario import RepoEdit
from evalkit.scenarios.selfrepair import SelfRepair
from evalkit.scenarios.testoutputprediction import OutputPrediction

_ALL: tuple[type[Scenario], ...] = (
    CodeGeneration,
    SelfRepair,
    OutputPrediction,
    CodeExecution,
    RepoEdit,
    Optimization,
    Reasoning,
)
SCENARIOS = {scenario.traits.name: scenario for scenario in _ALL}
