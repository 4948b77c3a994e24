"""The one table of what the folders under `benchmarks/` offer, each as "module:Name".

The core knows them by these strings alone. An entry whose folder is not there is passed over.
"""

DEFAULT_SCENARIO = "codegeneration"

BENCHMARKS = {
    "codegeneration": "evalkit.benchmarks.livecodebench.codegeneration:CodeGeneration",
    "selfrepair": "evalkit.benchmarks.livecodebench.selfrepair:SelfRepair",
    "testoutputprediction": (
        "evalkit.benchmarks.livecodebench.testoutputprediction:OutputPrediction"
    ),
    "codeexecution": "evalkit.benchmarks.livecodebench.codeexecution:CodeExecution",
    "humaneval": "evalkit.benchmarks.humaneval.original:HumanEval",
    "mbpp": "evalkit.benchmarks.humaneval.original:Mbpp",
    "humanevalplus": "evalkit.benchmarks.humaneval.plus:HumanEvalPlus",
    "mbppplus": "evalkit.benchmarks.humaneval.plus:MbppPlus",
    "cruxeval": "evalkit.benchmarks.cruxeval.benchmark:CruxEval",
    "multipl-e": "evalkit.benchmarks.multiple.benchmark:MultiplE",
    "bigcodebench": "evalkit.benchmarks.bigcodebench.benchmark:BigCodeBench",
    "repoedit": "evalkit.benchmarks.repoedit.benchmark:RepoEdit",
    "optimization": "evalkit.benchmarks.optimization.benchmark:Optimization",
    "reasoning": "evalkit.benchmarks.reasoning.benchmark:Reasoning",
}

# Names that `evalkit` itself exports.
EXPORTS = {
    "audit_tests": "evalkit.benchmarks.testsuites.api:audit_tests",
    "harden_tests": "evalkit.benchmarks.testsuites.api:harden_tests",
}

# What `evalkit.evaluate` is without a scenario, and the option that takes its `judge`.
DEFAULT_EVALUATE = "evalkit.benchmarks.reasoning.api:evaluate"
OWN_JUDGE_OPTION = "own_judge"

# The default data set of contest problems, with its releases and errata.
PUBLISHED_PROBLEMS = {
    "livecodebench": "evalkit.benchmarks.livecodebench.published:LiveCodeBenchProblems",
}

# Commands, each a module like those of `evalkit.cli`, and their lines in `evalkit --help`.
COMMANDS = {
    "tests audit": "evalkit.benchmarks.testsuites.audit_command",
    "tests harden": "evalkit.benchmarks.testsuites.harden_command",
    "levels": "evalkit.benchmarks.reasoning.search.command",
}
COMMAND_SUMMARIES = {
    "tests audit": "Measure a test suite's TPR and TNR on known right and wrong solutions",
    "tests harden": "Strengthen a test suite, with a model and feedback",
    "levels": "Find the level of reasoning tasks at which a model falls to 50%",
}

# For `tasks generate`, by scenario: a module with `add_flags`, `main` and `merge`.
TASK_MAKERS = {
    "repoedit": "evalkit.benchmarks.repoedit.authoring.command",
    "reasoning": "evalkit.benchmarks.reasoning.command",
}

# Further sections of `doctor`: a function that returns findings by name.
DOCTOR_SECTIONS = {"repoedit": "evalkit.benchmarks.repoedit.doctor:toolchains"}

# Experiment files as `run --config`, by scenario: the module that recognises one by its keys, and
# the class that turns one into runs.
EXPERIMENT_FILES = {"reasoning": "evalkit.benchmarks.reasoning.experiment.file"}
EXPERIMENT_RUNS = {"reasoning": "evalkit.benchmarks.reasoning.experiment.runs:ExperimentRuns"}

# LiveCodeBench's scripts pass this flag to every scenario, so the others only warn of it.
TOLERATED_FLAG = "codegen_n"

# For a command with several scenarios. General flags that only some of them mean anything by:
FLAG_OWNERS = {
    "release_version": ("codegeneration", "selfrepair", "testoutputprediction", "codeexecution")
}
# A scenario that starts from another's run, with its flag for that run's --n:
BUILDS_ON = {"selfrepair": ("codegeneration", "codegen_n")}

# Flags whose default changes with time. Repeating a run takes them from its manifest.
PINNED_SETTINGS = ("day",)

# The flag that names judge models. Without it, no built-in scenario asks a model in `grade`.
JUDGES_FLAG = "judges"

# A scenario, and the value of its --tool_calling that needs an API's own tool calling.
NATIVE_TOOL_CALLING = {("reasoning", "native")}

# Switches by which `score --model` finds a run, and what each adds to the file's name.
FILE_SUFFIXES = {"cot_code_execution": "_cot"}
# Likewise, flags with a number, which follows that text anywhere in the name's ending.
FILE_NUMBERS = {"level": "_level"}
