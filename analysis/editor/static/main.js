// Opens the scenario, and starts each part of the page.

import { byId, fill, html, toast } from "./dom.js";
import { startHeat } from "./heat.js";
import { startInspector } from "./inspector.js";
import { startJobs } from "./jobs.js";
import { startKeyboard } from "./keyboard.js";
import { fitLevel, startLevels } from "./levels.js";
import { shownParts } from "./parts.js";
import { startPlan } from "./plan.js";
import { startPointer } from "./pointer.js";
import { startProblems } from "./problems.js";
import { startSaving } from "./saving.js";
import { chooseUnderlay, startScaling } from "./scaling.js";
import { Refusal, request } from "./server.js";
import { chooseTool, currentFloor, emit, load, on, store } from "./store.js";
import { startTools } from "./tools.js";
import { loadPicture, startUnderlay } from "./underlay.js";
import { startView } from "./view.js";

// Whatever the server refuses is told to the user, unless the caller has a better place for it.
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Refusal)) return;
  event.preventDefault();
  toast(event.reason.message);
});

function startWelcome() {
  byId("welcome-underlay").onclick = chooseUnderlay;
  byId("welcome-outline").onclick = () => chooseTool("outline");
  on("commit level tool", () => {
    byId("welcome").hidden =
      store.tool !== "select" || Boolean(currentFloor().underlay) || shownParts().length > 0;
  });
}

async function start(opened) {
  Object.assign(store, { draft: opened.draft, choices: opened.choices, plans: opened.plans });
  load(opened.layout);
  startTools();
  startView(); // once the tools have taken their room
  startSaving(opened);
  startUnderlay();
  startPlan();
  startHeat();
  startProblems();
  startLevels();
  startInspector();
  startScaling();
  startJobs();
  startPointer();
  startKeyboard();
  startWelcome();
  emit("level tool commit");
  fitLevel();
  await loadPicture();
  if (!currentFloor().outline) fitLevel();
  document.body.dataset.ready = "";
}

function explain(refusal) {
  fill(byId("inspector"), [
    html("h2", {}, "The scenario cannot be opened"),
    html("p", {}, refusal.message),
  ]);
}

request("drafts", {}).then(start, explain);
