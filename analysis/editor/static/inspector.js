// The side panel: the keys of what is selected, or of what a tool will draw, or of the level.

import { button, buttons, byId, fill, html, note } from "./dom.js";
import { moveParts, pens, setKey, splitWall } from "./edits.js";
import { checkField, choiceField, cornersField, numberField, textField } from "./fields.js";
import { levelPanel } from "./level-panel.js";
import {
  KINDS,
  cornersOf,
  fewestCorners,
  isPoint,
  isRing,
  listOf,
  partOf,
  sidesOf,
  valueOf,
} from "./parts.js";
import { deleteSelection } from "./selecting.js";
import { change, on, sameName, select, store } from "./store.js";
import { area, distance, subtract } from "./vectors.js";

const number = (label, limits) => (value, apply, usual) =>
  numberField(label, value, apply, { placeholder: usual ?? "", ...limits });

/** By key, what makes its control from its value, what applies a new one, and its default. */
const CONTROLS = {
  material: (value, apply, usual) =>
    choiceField("Material", value ?? usual, apply, store.choices.materials),
  loss_db: number("Loss, dB", { min: 0, max: 1000, placeholder: "the material's" }),
  width_m: number("Width, m", { min: 0.1, max: 100 }),
  state: (value, apply, usual) => choiceField("State", value ?? usual, apply, ["open", "closed"]),
  height_m: number("Height, m", { min: 0, max: 1000 }),
  technology: (value, apply) =>
    choiceField("Technology", value, apply, store.choices.technologies, "the scenario's"),
  tx_power_dbm: number("Power, dBm", { min: -300, max: 300, placeholder: "the radio's" }),
  facing_deg: number("Facing, °", { min: -360, max: 360, placeholder: "automatic" }),
  fixed: (value, apply) => checkField("Fixed in place", value, apply),
  capacity: number("Capacity", { min: 1, max: 1000, step: 1 }),
};

const KEYS = {
  anchors: ["height_m", "technology", "tx_power_dbm", "facing_deg", "fixed"],
  walls: ["material", "loss_db"],
  doors: ["width_m", "state", "material", "loss_db"],
  obstacles: ["height_m", "material", "loss_db"],
  lifts: ["capacity"],
};

export function startInspector() {
  const panel = byId("inspector");
  let isOwnChange = false; // drawing the panel anew would take the focus from the next field
  panel.addEventListener("change", () => (isOwnChange = true), { capture: true });
  panel.addEventListener("change", () => (isOwnChange = false));
  const draw = () => fill(panel, content());
  on("selection level picture", draw);
  on("commit", () => isOwnChange || draw());
}

function content() {
  if (store.selection.length) return selectionPanel(store.selection);
  return KEYS[store.tool] ? penPanel(store.tool) : levelPanel();
}

function penPanel(kind) {
  const pen = (pens[kind] ??= {});
  const control = (key) =>
    CONTROLS[key](pen[key], (value) => (pen[key] = value), valueOf(kind, {}, key));
  return [html("h2", {}, `New ${KINDS[kind].title.toLowerCase()}s`), ...KEYS[kind].map(control)];
}

function selectionPanel(selection) {
  const [first] = selection;
  const isLone = selection.length === 1;
  const isAlike = selection.every(({ kind }) => kind === first.kind);
  const canSplit = isLone && first.kind === "walls" && cornersOf(first).length > 2;
  const split = () => change(() => select(splitWall(first)));
  return [
    html("h2", {}, isLone ? KINDS[first.kind].title : `${selection.length} parts`),
    isLone && nameField(first),
    ...(isAlike ? (KEYS[first.kind] ?? []).map((key) => sharedField(selection, key)) : []),
    ...(isLone ? [...placeFields(first), ...levelFields(first)] : []),
    buttons(canSplit && button("Split at corners", split), button("Delete", deleteSelection)),
  ];
}

/** One control for a key of all the parts. It is blank if their values differ. */
function sharedField(references, key) {
  const { kind } = references[0];
  const values = new Set(references.map((reference) => partOf(reference)[key]));
  const apply = (value) =>
    change(() => references.forEach((reference) => setKey(reference, key, value)));
  if (values.size > 1) return CONTROLS[key](undefined, apply, "mixed");
  return CONTROLS[key]([...values][0], apply, valueOf(kind, {}, key));
}

function nameField(reference) {
  const { kind, index } = reference;
  if (!KINDS[kind].stem && kind !== "doors") return undefined;
  const isTaken = (name) =>
    listOf(kind).some((part, other) => other !== index && sameName(part.name, name));
  const refuse = (name) => (isTaken(name) ? "Another has this name." : "");
  const apply = (name) => change(() => setKey(reference, "name", name));
  return textField("Name", partOf(reference).name, apply, { required: kind !== "doors", refuse });
}

function placeFields(reference) {
  const corners = cornersOf(reference);
  if (isPoint(reference)) {
    const move = (axis) => (value) => {
      const { at } = partOf(reference);
      change(() => moveParts([reference], subtract(at.with(axis, value), at)));
    };
    return ["x, m", "y, m"].map((label, axis) =>
      numberField(label, corners[0][axis], move(axis), { required: true }),
    );
  }
  const replace = (points) => {
    change(() => cornersOf(reference).splice(0, Infinity, ...points));
    size.textContent = sizeOf(reference);
  };
  const size = note(sizeOf(reference));
  return [cornersField(corners, fewestCorners(reference), replace), size];
}

function sizeOf(reference) {
  if (isRing(reference)) return `${area(cornersOf(reference)).toFixed(1)} m²`;
  return `${sidesOf(reference)
    .reduce((sum, side) => sum + distance(...side), 0)
    .toFixed(2)} m long`;
}

function levelFields(reference) {
  const names = store.layout.levels.map(({ name }) => name);
  const part = partOf(reference);
  if (!names[0]) return [];
  if (reference.kind === "anchors") {
    const move = (name) => {
      change(() => setKey(reference, "level", name));
      select([]);
    };
    return [
      choiceField(
        "Level",
        names.find((name) => sameName(name, part.level)),
        move,
        names,
      ),
    ];
  }
  if (!part.levels) return [];
  const fields = names.map((name) => {
    const isJoined = part.levels.some((other) => sameName(other, name));
    return checkField(`Joins ${name}`, isJoined, () => {
      const joined = names.filter((_, index) => fields[index].control.checked);
      if (joined.length >= 2) change(() => setKey(reference, "levels", joined));
      else fields[names.indexOf(name)].control.checked = true;
    });
  });
  return fields;
}
