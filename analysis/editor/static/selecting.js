// The select tool: picking parts, and dragging them or their corners.

import { deleteParts, moveCorners, moveParts } from "./edits.js";
import {
  cornersOf,
  fewestCorners,
  isPoint,
  isRing,
  isSame,
  isSelected,
  partAt,
  shownParts,
  sidesOf,
} from "./parts.js";
import { gridStep, snap } from "./snapping.js";
import { change, commit, preview, select, store } from "./store.js";
import { disc, glyph, halo, path, square } from "./symbols.js";
import {
  contains,
  distance,
  least,
  middle,
  rectangle,
  scale,
  subtract,
  toMillimetres,
} from "./vectors.js";
import { metresOf, pathOf, reveal } from "./view.js";

const HANDLE_REACH_PX = 8;
const LEAST_SIDE_PX = 40; // a shorter side has no room for a handle in its middle
const JOINED_M = 0.002;

let hovered;
let box; // the corners of one that is being dragged out

export const selectTool = {
  hint: "Click to select, and drag to move. Drag the floor to pan, and Shift+drag to select within a box.",

  hover({ at }) {
    hovered = partAt(at);
    if (handleAt(at) || (hovered && isGrabbed(hovered))) return "move";
    return hovered ? "pick" : "pan";
  },

  click({ at, isAdding }) {
    if (handleAt(at) && !isAdding) return;
    const part = partAt(at);
    if (!isAdding) select(part ? [part] : []);
    else if (part && isSelected(part))
      select(store.selection.filter((other) => !isSame(part, other)));
    else if (part) select([...store.selection, part]);
  },

  doubleClick({ at }) {
    const handle = handleAt(at);
    if (!handle || handle.isNew) return;
    const corners = cornersOf(handle.reference);
    if (corners.length > fewestCorners(handle.reference))
      change(() => corners.splice(handle.index, 1));
  },

  drag({ at, isAdding }) {
    hovered = undefined;
    if (isAdding) return dragBox(at);
    const handle = handleAt(at);
    if (handle) return dragCorner(handle);
    const part = partAt(at);
    if (!part || !isGrabbed(part)) return undefined;
    if (!isSelected(part)) select([part]);
    return dragSelection(at, part);
  },

  sketch() {
    const handleGlyph = ({ at, isNew }) =>
      isNew ? glyph("handle middle", at, disc(3.5)) : glyph("handle", at, square(4));
    return [
      hovered && !isSelected(hovered) && halo("hovered", hovered),
      ...handles().map(handleGlyph),
      box && path("draft area", pathOf(box, true)),
    ];
  },

  reset() {
    hovered = undefined;
    box = undefined;
  },
};

export function deleteSelection() {
  const doomed = store.selection;
  select([]);
  if (doomed.length) change(() => deleteParts(doomed));
}

/** Moves the selection by so many steps of the grid along x and y. */
export function nudgeSelection(steps) {
  change(() => moveParts(store.selection, scale(steps, gridStep())));
}

/** Selects the part that comes so many places after the selected one. */
export function selectNext(places) {
  const shown = shownParts();
  if (!shown.length) return;
  const current = shown.findIndex(isSelected);
  const next = shown.at(current < 0 ? Math.min(places, 0) : (current + places) % shown.length);
  select([next]);
  reveal(cornersOf(next)[0]);
}

/** Areas cover the floor, so a drag on one pans unless it has been selected. */
const isGrabbed = (reference) => !isRing(reference) || isSelected(reference);

/** Those of a lone selected shape: its corners, and the middles at which a corner can be added. */
function handles() {
  const [reference, ...others] = store.selection;
  if (!reference || others.length || isPoint(reference)) return [];
  const middles = sidesOf(reference).flatMap((side, index) =>
    distance(...side) > metresOf(LEAST_SIDE_PX)
      ? [{ reference, at: middle(...side), index: index + 1, isNew: true }]
      : [],
  );
  return [...cornersOf(reference).map((at, index) => ({ reference, at, index })), ...middles];
}

const handleAt = (point) =>
  least(handles(), ({ at }) => distance(at, point), metresOf(HANDLE_REACH_PX));

function dragCorner({ reference, at, index, isNew }) {
  const move = (pointer) =>
    preview(() => {
      const corners = cornersOf(reference);
      if (isNew) corners.splice(index, 0, toMillimetres(at));
      const corner = corners[index];
      const shapes = shownParts().filter((each) => !isPoint(each));
      const joined = shapes
        .flatMap(cornersOf)
        .filter((other) => distance(other, corner) < JOINED_M);
      const moving = new Set(pointer.isFree || isNew ? [corner] : joined);
      const trail = [corners[index - 1] ?? corners[1]];
      const landing = snap(pointer.at, {
        kind: reference.kind,
        trail,
        moving,
        isFree: pointer.isFree,
      });
      moveCorners([...moving], subtract(landing.at, corner));
    });
  return { move, end: () => commit() };
}

function dragSelection(start, grabbed) {
  const move = (pointer) =>
    preview(() => {
      const moving = new Set(store.selection.flatMap(cornersOf));
      const lead = least(cornersOf(grabbed), (corner) => distance(corner, start));
      const wish = subtract(pointer.at, subtract(start, lead));
      // A door that moves with other parts is not drawn to the walls that stay.
      const kind =
        store.selection.length > 1 && grabbed.kind === "doors" ? "anchors" : grabbed.kind;
      moveParts(
        store.selection,
        subtract(snap(wish, { kind, moving, isFree: pointer.isFree }).at, lead),
      );
    });
  return { move, end: () => commit() };
}

function dragBox(start) {
  return {
    move: ({ at }) => (box = rectangle(start, at)),
    end() {
      const isWithin = (reference) => cornersOf(reference).every((corner) => contains(box, corner));
      select(shownParts().filter((reference) => isSelected(reference) || isWithin(reference)));
      box = undefined;
    },
  };
}
