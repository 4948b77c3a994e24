// Reads the filters, and redraws everything when one changes.
"use strict";

/** Give each item its place in its list, and each run's name one colour in every scenario. */
function prepare({ scenarios }) {
  const names = distinct(scenarios.flatMap((scenario) => scenario.runs.map((run) => run.name)));
  const number = (items) => items.forEach((item, place) => (item.place = place));
  number(scenarios);
  for (const { tasks, runs } of scenarios) {
    number(tasks);
    number(runs);
    for (const run of runs) run.colour = RUN_COLOURS[names.indexOf(run.name) % RUN_COLOURS.length];
  }
}

function addChips({ scenarios, difficulties }) {
  const tasks = scenarios.flatMap((scenario) => scenario.tasks);
  for (const field of ["platform", "difficulty"]) {
    const present = distinct(tasks.map((task) => task[field])).sort();
    const ordered = distinct([...difficulties.filter((name) => present.includes(name)), ...present]);
    const box = (value) => make("input", { type: "checkbox", value, checked: true });
    byId(field).append(...ordered.map((value) => make("label", { class: "chip" }, box(value), value)));
  }
}

function readFilters(runsOff) {
  const off = (id) => new Set([...byId(id).querySelectorAll("input:not(:checked)")].map((box) => box.value));
  return {
    start: byId("start").value,
    end: byId("end").value,
    platform: off("platform"),
    difficulty: off("difficulty"),
    shared: byId("shared").checked,
    runs: runsOff,
  };
}

function statusText(view) {
  if (!view.selected.length) return "The selection is empty: no problem matches these filters.";
  if (!view.runs.length) return "Every run is switched off.";
  if (!view.entries.length) {
    return "These runs share no graded problem. Switch some off, or clear “shared by all runs”.";
  }
  const isUneven = view.entries.some((entry) => entry.tasks.length > view.shared.length);
  return isUneven ? "Each run is scored on its own problems, so the scores cannot be compared." : "";
}

async function start() {
  const report = await unpack("figures");
  prepare(report);
  addChips(report);
  byId("across").closest("section").hidden = report.scenarios.length === 1;
  const runsOff = new Set();
  let scenario = report.scenarios[0];
  let view;

  async function show() {
    document.body.ariaBusy = "true";
    const views = report.scenarios.map((each) => new View(report, each, readFilters(runsOff)));
    view = views[scenario.place];
    byId("status").textContent = statusText(view);
    byId("status").hidden = !byId("status").textContent;
    byId("scope").textContent = scopeText(view);
    byId("leaderboard").replaceChildren(leaderboardTable(view, switchRun));
    byId("caveats").replaceChildren(...caveatItems(view));
    byId("own").replaceChildren(...scenario.tables.map((each) => ownTable(each, scenario.runs)));
    byId("own").closest("section").hidden = !scenario.tables.length;
    const isUndated = !scenario.tasks.some((task) => task.day);
    for (const id of ["months", "contamination"]) byId(id).closest("section").hidden = isUndated;
    byId("replies").replaceChildren(repliesTable(view));
    byId("contamination").replaceChildren(contaminationTable(scenario));
    byId("across").replaceChildren(acrossTable(views));
    await Promise.all([drawMonths(view), drawCurves(view), drawVerdicts(view), listTasks(view)]);
    document.body.ariaBusy = "false";
  }

  function switchRun(run) {
    if (!runsOff.delete(run.name)) runsOff.add(run.name);
    show();
  }

  for (const each of report.scenarios) {
    const click = (event) => {
      press(byId("scenarios"), event.currentTarget);
      scenario = each;
      show();
    };
    byId("scenarios").append(make("button", { click, "aria-pressed": each === scenario }, each.name));
  }
  byId("search").addEventListener("input", () => listTasks(view));
  byId("filters").addEventListener("change", show);
  byId("filters").addEventListener("reset", () => {
    runsOff.clear();
    setTimeout(show); // the fields are cleared only after this event
  });
  await show();
}

start();
