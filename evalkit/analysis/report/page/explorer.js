// The problem explorer. It unpacks the texts of one task at a time.
"use strict";

let openTask = null;

function listTasks(view) {
  const wanted = byId("search").value.trim().toLowerCase();
  const tasks = view.selected.filter(({ id, title }) => `${id} ${title}`.toLowerCase().includes(wanted));
  const chosen = tasks.includes(openTask) ? openTask : tasks[0];
  const buttons = tasks.map((task) => {
    const shares = view.runs.map((run) => run.results[task.place]).filter(Boolean).map(shareOf);
    const click = (event) => {
      press(byId("tasks"), event.currentTarget);
      showTask(view, task);
    };
    return make(
      "button",
      { click, "aria-pressed": task === chosen },
      make("span", {}, task.id, " ", make("small", {}, task.title)),
      make("small", {}, shares.length ? `${Math.round((100 * sum(shares)) / shares.length)}%` : NONE),
    );
  });
  byId("tasks").replaceChildren(...buttons);
  return showTask(view, chosen);
}

async function showTask(view, task) {
  openTask = task;
  if (!task) return byId("task").replaceChildren("No problem matches.");
  const texts = await unpack(`texts-${view.scenario.place}-${task.place}`);
  if (openTask !== task) return; // another was chosen meanwhile
  const facts = [task.id, task.platform, task.difficulty, task.day, task.flag].filter(Boolean);
  const rows = view.runs.flatMap((run) => [runName(run), squares(view, run, task, texts)]);
  byId("task").replaceChildren(
    make("h3", {}, task.title || task.id, " ", make("small", {}, facts.join(" · "))),
    make("div", { id: "samples" }, rows),
    ...textBlock("Statement", texts.statement),
    make("div", { id: "sample" }),
  );
  byId("samples").querySelector("button")?.click();
}

function squares(view, run, task, texts) {
  const samples = texts.samples[run.place];
  if (!samples) return make("small", {}, run.gaps[task.place] ? "samples are missing" : "not run");
  const buttons = samples.map((sample, number) => {
    const verdict = view.report.verdicts[run.results[task.place].verdicts[number]];
    const title = `${run.name}, sample ${number + 1}: ${words(verdict)}`;
    const click = (event) => {
      press(byId("samples"), event.currentTarget);
      showSample(title, sample);
    };
    return make("button", { click, title, style: `--colour:${VERDICT_COLOURS[verdict]}` });
  });
  return make("div", {}, buttons);
}

function showSample(title, { answer, aroundAnswer, truncated, failure = {} }) {
  const test = Number.isInteger(failure.test) ? `Test ${failure.test + 1}` : "The failing test";
  byId("sample").replaceChildren(
    make("h3", {}, title),
    ...textBlock(`${test}: input`, failure.input),
    ...textBlock("Expected", failure.expected),
    ...textBlock("Output", failure.output),
    ...textBlock("Error", failure.error),
    ...textBlock("Program or answer", answer),
    ...textBlock(truncated ? "Reply, cut at the token cap" : "Reply", aroundAnswer.join(answer)),
  );
}

function textBlock(heading, text) {
  return text ? [make("h4", {}, heading), make("pre", {}, text)] : [];
}
