// The keys, which reach everything that the mouse does.

import { ask, byId, toast } from "./dom.js";
import { nextLayer } from "./heat.js";
import { fitLevel } from "./levels.js";
import { shownParts } from "./parts.js";
import { abandonDrag, drawSketch, isDragging, moveCrosshair, pointer } from "./pointer.js";
import { save } from "./saving.js";
import { deleteSelection, nudgeSelection, selectNext } from "./selecting.js";
import { gridStep } from "./snapping.js";
import { chooseTool, redo, select, showLevel, store, undo } from "./store.js";
import { TOOLS, currentTool } from "./tools.js";
import { add, scale } from "./vectors.js";
import { canvas, roundLength, zoomBy } from "./view.js";

const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, 1], arrowdown: [0, -1] };
const LONG_STEP = 10;
const CROSSHAIR_STEP_PX = 10; // more than snapping reaches, or it could not leave a corner
const ZOOM_STEP = 1.4;

const erase = () => (currentTool().isBusy ? currentTool().back() : deleteSelection());

const WITH_CTRL = {
  z({ shiftKey }) {
    if (shiftKey) redo();
    else if (currentTool().isBusy) currentTool().back();
    else undo();
  },
  y: redo,
  a() {
    chooseTool("select");
    select(shownParts());
  },
};

const PLAIN = {
  escape() {
    if (currentTool().isBusy) currentTool().reset();
    else if (store.tool !== "select") chooseTool("select");
    else select([]);
  },
  delete: erase,
  backspace: erase,
  n({ shiftKey }) {
    chooseTool("select");
    selectNext(shiftKey ? -1 : 1);
  },
  f: fitLevel,
  m: nextLayer,
  "+": () => zoomBy(ZOOM_STEP),
  "=": () => zoomBy(ZOOM_STEP),
  "-": () => zoomBy(1 / ZOOM_STEP),
  "?": () => ask("help-dialog"),
  pageup: () => showLevel(store.level + 1),
  pagedown: () => showLevel(store.level - 1),
};

/** These have a meaning of their own on a button, so they count only on the plan. */
const ON_CANVAS = {
  " ": ({ shiftKey }) => currentTool().click?.({ ...pointer, isAdding: shiftKey }),
  enter: () => currentTool().finish?.(pointer),
  ...Object.fromEntries(Object.keys(ARROWS).map((key) => [key, (event) => onArrow(key, event)])),
};

export function startKeyboard() {
  document.addEventListener("keydown", onKey);
  byId("typed").addEventListener("keydown", onTypedKey);
  byId("help").onclick = PLAIN["?"];
}

function onKey(event) {
  const key = event.key?.toLowerCase();
  const hasCtrl = event.ctrlKey || event.metaKey;
  if (document.querySelector("dialog[open]")) return;
  if (isDragging()) {
    if (key === "escape") abandonDrag();
  } else if (hasCtrl && key === "s") {
    event.preventDefault();
    canvas.focus(); // a field takes effect as it is left
    save();
  } else if (event.target.matches("input:not([type=checkbox]), select, textarea")) {
    if (key === "escape" || (key === "enter" && event.target.matches("input"))) canvas.focus();
  } else if (!hasCtrl && /^[\d.]$/.test(key) && currentTool().type) {
    byId("typed").focus();
  } else {
    const action = hasCtrl ? WITH_CTRL[key] : plainAction(key, event);
    if (!action || event.altKey) return;
    event.preventDefault();
    action(event);
  }
  drawSketch();
}

function plainAction(key, event) {
  const tool = Object.keys(TOOLS).find((name) => TOOLS[name].key === key);
  if (tool) return () => chooseTool(tool);
  return PLAIN[key] ?? (event.target === canvas ? ON_CANVAS[key] : undefined);
}

function onArrow(key, { shiftKey }) {
  const steps = scale(ARROWS[key], shiftKey ? LONG_STEP : 1);
  if (store.tool === "select" && store.selection.length) return nudgeSelection(steps);
  const step = Math.max(roundLength(CROSSHAIR_STEP_PX), gridStep());
  moveCrosshair(add(pointer.at, scale(steps, step)));
}

function onTypedKey(event) {
  if (event.key !== "Enter" && event.key !== "Escape") return;
  const words = event.target.value.split(/[\s,;]+/).filter(Boolean);
  const numbers = words.map(Number);
  event.stopPropagation();
  event.target.value = "";
  canvas.focus();
  if (event.key === "Escape" || !words.length) return;
  if (numbers.length > 2 || !numbers.every(Number.isFinite))
    return toast("Type a length such as 4.5, or a point such as 12, 3.");
  moveCrosshair(currentTool().type(numbers) ?? pointer.at);
}
