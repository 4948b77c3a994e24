// One scenario under the filters: which runs and tasks count, and their rates.
"use strict";

class View {
  /** `filters` holds the dates, and sets of the platforms, difficulties and runs switched off. */
  constructor(report, scenario, filters) {
    Object.assign(this, { report, scenario, isShared: filters.shared });
    this.runs = scenario.runs.filter((run) => !filters.runs.has(run.name));
    this.selected = scenario.tasks.filter(
      ({ day, platform, difficulty }) =>
        !filters.platform.has(platform) &&
        !filters.difficulty.has(difficulty) &&
        (!filters.start || (day && day >= filters.start)) &&
        (!filters.end || (day && day <= filters.end)),
    );
    this.shared = this.selected.filter((task) => this.runs.every((run) => run.results[task.place]));
    /** The runs that have a score, each with the tasks that it covers. The best comes first. */
    this.entries = this.runs
      .map((run) => ({ run, tasks: this.isShared ? this.shared : this.graded(run) }))
      .filter(({ tasks }) => tasks.length)
      .map(({ run, tasks }) => this.#entry(run, tasks))
      .sort((a, b) => b.rate.value - a.rate.value);
  }

  #entry(run, tasks) {
    const results = tasks.map((task) => run.results[task.place]);
    const fewest = results.reduce((n, result) => Math.min(n, result.verdicts.length), Infinity);
    return { run, tasks, results, fewest, rate: this.passAt(1, run, tasks) };
  }

  graded(run) {
    return this.selected.filter((task) => run.results[task.place]);
  }

  gaps(run) {
    return this.selected.map((task) => run.gaps[task.place]).filter(Boolean);
  }

  rate(run, tasks, scoreOf) {
    const scores = tasks.map((task) => scoreOf(run.results[task.place]));
    return meanRate(scores, tasks.map((task) => task.problem), this.report.z);
  }

  passAt(k, run, tasks) {
    const { passAtK } = this.scenario;
    return this.rate(run, tasks, ({ passed, verdicts }) => passAtK[`${passed}/${verdicts.length}`][k]);
  }
}
