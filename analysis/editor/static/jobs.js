// Running the scenario and placing anchors, with their progress and their results.

import { ask, button, buttons, byId, fill, html, note } from "./dom.js";
import { layoutRequest, request } from "./server.js";
import { change, committedText, select, store } from "./store.js";

const POLL_MS = 300;
const USUAL_LIMITS = { p90_m: 3, rmse_m: 2, right_room: 0.95, right_level: 0.99 };
const USUAL_COUNT = 6;

const panel = byId("job");

export function startJobs() {
  byId("run").onclick = () => perform("Run", "run");
  byId("place").onclick = askAndPlace;
}

async function askAndPlace() {
  const { aim, limit, anchors, on_walls } = byId("place-dialog").firstElementChild.elements;
  aim.onchange = () => {
    limit.parentElement.hidden = !aim.value;
    limit.disabled = !aim.value;
    limit.value = USUAL_LIMITS[aim.value] ?? "";
    anchors.required = !aim.value;
    anchors.value = aim.value ? "" : store.layout.anchors.length || USUAL_COUNT;
    byId("count-label").textContent = aim.value ? "Anchors, at most" : "Anchors";
  };
  aim.onchange();
  if (!(await ask("place-dialog"))) return;
  const options = {
    anchors: anchors.value ? anchors.valueAsNumber : null,
    target: aim.value ? { [aim.value]: limit.valueAsNumber } : null,
    on_walls: on_walls.checked,
  };
  await perform("Placement", "place", { options });
}

async function perform(title, action, more) {
  const startedFrom = committedText();
  const show = (...content) => fill(panel, [html("h2", {}, title), ...content]);
  const close = button("Close", () => (panel.hidden = true));
  setBusy(true);
  show(html("progress"));
  panel.hidden = false;
  try {
    const { job } = await layoutRequest(action, more);
    const status = await follow(job, show);
    if (status.state === "stopped") return show(note("Stopped."), buttons(close));
    if (status.state === "failed") throw new Error(status.error);
    const report = html(
      "a",
      { href: `jobs/${job}/${status.report}`, target: "_blank", className: "button primary" },
      "Open the report",
    );
    show(
      html("p", {}, status.answer),
      ...status.notes.map(note),
      buttons(report, offer(status.changes, startedFrom), close),
    );
  } catch (error) {
    show(html("p", { className: "failure" }, error.message), buttons(close));
  } finally {
    setBusy(false);
  }
}

/** Shows a job's progress until it ends, and gives its last status. */
async function follow(job, show) {
  const stages = html("div");
  const stop = button("Stop", () => {
    Object.assign(stop, { disabled: true, textContent: "Stopping…" });
    request(`jobs/${job}/stop`, {});
  });
  const clock = note("");
  const started = performance.now();
  show(stages, clock, buttons(stop));
  for (;;) {
    const status = await request(`jobs/${job}`);
    if (status.state !== "running") return status;
    fill(
      stages,
      status.stages.length ? status.stages.flatMap(stageBar) : stageBar({ label: "working" }),
    );
    clock.textContent = `${Math.round((performance.now() - started) / 1000)} s so far`;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function stageBar({ label, done, total }) {
  return [
    note(total ? `${label}: ${done} of ${total}` : label),
    html("progress", total ? { value: done, max: total } : {}),
  ];
}

/** Makes a job's changes or, if the user has edited meanwhile, gives a button that does. */
function offer(changes, startedFrom) {
  if (!Object.keys(changes).length) return undefined;
  const apply = () => {
    select([]);
    change(() => Object.assign(store.layout, structuredClone(changes)));
  };
  if (JSON.stringify(store.layout) !== startedFrom) return button("Use these anchors", apply);
  apply();
  return undefined;
}

function setBusy(isBusy) {
  byId("run").disabled = isBusy;
  byId("place").disabled = isBusy;
}
