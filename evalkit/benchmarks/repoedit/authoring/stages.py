"""Takes a draft through the stages, until it is an exercise or is dropped."""

from evalkit.benchmarks.repoedit.authoring import similarity
from evalkit.benchmarks.repoedit.authoring.choosing import CrossExecution
from evalkit.benchmarks.repoedit.authoring.context import GenerationContext, together
from evalkit.benchmarks.repoedit.authoring.draft import DroppedError, ExerciseDraft, Stage
from evalkit.benchmarks.repoedit.authoring.plan import AuthoringPlan
from evalkit.benchmarks.repoedit.authoring.seeds import Seed
from evalkit.benchmarks.repoedit.authoring.strength import StrengthProbe
from evalkit.benchmarks.repoedit.authoring.trial import ExerciseTrial, FailedAttempt
from evalkit.benchmarks.repoedit.authoring.writing import Candidate, Dialogue
from evalkit.benchmarks.repoedit.benchmark import RepoEdit
from evalkit.benchmarks.repoedit.exercises import Exercise
from evalkit.context import BenchmarkSettings, Context
from evalkit.judge.suite import digest_of


class DraftPipeline:
    def __init__(self, plan: AuthoringPlan, context: GenerationContext) -> None:
        self._plan = plan
        self._context = context
        settings = BenchmarkSettings(prompts=plan.options.prompts)
        self._benchmark = RepoEdit(Context("repoedit", settings))
        self._benchmark.context.templates.restore(plan.solver_templates.digest)
        self._seeds = similarity.SimilarityIndex()
        for seed in plan.seeds:
            statement, code = similarity.of_statement(seed.statement), similarity.of_code(seed.code)
            self._seeds.add(seed.id, statement, code)

    async def make(self, number: int) -> ExerciseDraft:
        language, seeds = self._plan.draw(number)
        draft = ExerciseDraft(
            number=number, language=language, source_ids={"seed": [s.id for s in seeds]}
        )
        draft.seeds = [seed.provenance for seed in seeds]
        try:
            candidates, probe = await self._write(draft, seeds)
            assert draft.checks
            trial = ExerciseTrial(self._context, self._benchmark, draft)
            failures = await self._solve(draft, trial)
            draft.checks.mutants, killed = await probe.score(self._plan.options.mutants)
            draft.repairs = await trial.repairs(candidates, failures, killed)
        except DroppedError as error:
            draft.dropped_at, draft.reason = error.stage, str(error)
        return draft

    async def _write(
        self, draft: ExerciseDraft, seeds: list[Seed]
    ) -> tuple[list[Candidate], StrengthProbe]:
        dialogue = Dialogue(self._context, self._plan.templates, self._plan.authors, draft)
        statement = await dialogue.statement(seeds)
        # Checked at once, so that no more requests are spent on a copy.
        self._compare(draft, "statement", similarity.of_statement(statement))
        self._compare(draft, "statement", similarity.of_code({"": statement}))
        outline = await dialogue.outline()
        candidates = await dialogue.candidates(outline)
        repeats = self._plan.options.repeats
        chosen = await CrossExecution(self._context, outline, candidates, repeats).choose()
        for step, candidate in (("unit_test", chosen.testers[0]), ("answer", chosen.answerer)):
            draft.source_models[step] = candidate.model
            draft.source_messages[step] = candidate.chats[step]
        draft.checks = chosen.checks
        draft.exercise = Exercise(
            language=draft.language,
            name=outline.name,
            group=digest_of(str(draft.number), statement)[:8],
            instructions=statement,
            stubs=outline.stubs,
            tests=chosen.tests,
            support=outline.fixed,
            reference=chosen.probe.reference,
        )
        self._compare(draft, "solution", similarity.of_code(draft.exercise.reference))
        return candidates, chosen.probe

    def _compare(
        self, draft: ExerciseDraft, part: str, fingerprint: similarity.Fingerprint
    ) -> None:
        draft.nearest_seed = match = max(draft.nearest_seed, self._seeds.nearest(fingerprint))
        if match.similarity > self._plan.options.max_similarity:
            reason = f"its {part} has a similarity of {match.similarity} to {match.id}"
            raise DroppedError(Stage.LIKE_A_SEED, reason)

    async def _solve(self, draft: ExerciseDraft, trial: ExerciseTrial) -> list[FailedAttempt]:
        models = self._plan.options.solvers
        outcomes = await together([trial.solve(model) for model in models])
        draft.solved_on = {m: attempt for m, (attempt, _) in zip(models, outcomes, strict=True)}
        if models and all(draft.solved_on.values()):
            raise DroppedError(Stage.TOO_EASY, "every solver solved it")
        return [failure for _, failure in outcomes if failure]
