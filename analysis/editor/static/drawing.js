// The tools that add parts: by a click for a point, and corner by corner for a line or an area.

import { toast } from "./dom.js";
import { addPart } from "./edits.js";
import { fewestCorners, isRing } from "./parts.js";
import { layoutRequest } from "./server.js";
import { snap } from "./snapping.js";
import { change, select, store } from "./store.js";
import { glyph, label, path, square } from "./symbols.js";
import { add, area, distance, middle, rectangle, scale, subtract, unit } from "./vectors.js";
import { metresOf, pathOf } from "./view.js";

const SAME_CORNER_PX = 4;
const SELECTED_WHEN_NEW = ["rooms", "keep_out", "stairs", "lifts"]; // each wants a name or levels

function create(kind, corners) {
  let reference;
  change(() => (reference = addPart(kind, corners)));
  if (SELECTED_WHEN_NEW.includes(kind)) select([reference]);
}

const snapMark = (landing) => landing?.isHeld && glyph("snapped", landing.at, square(6));

/** A tool that puts down a part of this kind wherever it is clicked. */
export function pointTool(kind, hint) {
  let landing;
  return {
    hint,
    hover({ at, isFree }) {
      landing = snap(at, { kind, isFree });
    },
    click({ at, isFree }) {
      landing = snap(at, { kind, isFree });
      if (kind === "doors" && !landing.isHeld) toast("A door is cut into a wall. Click on one.");
      else if (["stairs", "lifts"].includes(kind) && store.layout.levels.length < 2)
        toast("There is nowhere to go. Add a level first.");
      else create(kind, [landing.at]);
    },
    type(numbers) {
      if (numbers.length !== 2) return toast("Type a point, such as 12, 3.");
      this.click({ at: numbers, isFree: true });
      return numbers;
    },
    sketch: () => [snapMark(landing)],
    reset: () => (landing = undefined),
  };
}

/** A tool that draws a wall or an area of this kind. */
export class ShapeTool {
  #kind;
  #trail = []; // the corners so far
  #landing; // where the next would be

  constructor(kind, hint) {
    this.#kind = kind;
    this.hint = hint;
  }

  get isBusy() {
    return this.#trail.length > 0;
  }

  hover({ at, isFree }) {
    this.#landing = snap(at, { kind: this.#kind, trail: this.#trail, isFree });
  }

  click(pointer) {
    this.hover(pointer);
    this.#addCorner(this.#landing.at, metresOf(SAME_CORNER_PX));
  }

  doubleClick(pointer) {
    if (this.isBusy) this.finish(pointer);
  }

  /** A drag draws one straight wall, or a rectangle. Within a shape, it pans. */
  drag(start) {
    if (this.isBusy) return undefined;
    this.hover(start);
    const first = this.#landing.at;
    const move = ({ at, isFree }) => {
      const end = snap(at, { kind: this.#kind, trail: this.#isRing ? [] : [first], isFree }).at;
      this.#trail = this.#isRing ? rectangle(first, end) : [first, end];
      this.#landing = undefined;
    };
    return { move, end: () => this.#complete() };
  }

  /** Takes a point, or a length in the direction of the pointer. Gives the corner that it made. */
  type(numbers) {
    const last = this.#trail.at(-1);
    if (numbers.length === 1 && !last) return toast("Put down a first corner, or type x, y.");
    const isAimed = last && this.#landing && distance(last, this.#landing.at) > 0;
    const along = isAimed ? unit(subtract(this.#landing.at, last)) : [1, 0];
    const corner = numbers.length === 2 ? numbers : add(last, scale(along, numbers[0]));
    this.#addCorner(corner, 0);
    return corner;
  }

  /** Ends the shape. A room of no more than one corner fills the space that the pointer is in. */
  async finish({ at }) {
    if (this.#kind !== "rooms" || this.#trail.length > 1) return this.#complete();
    this.reset();
    const level = store.level;
    const { outline } = await layoutRequest(`enclosure/${level}`, { at });
    if (level === store.level) create("rooms", outline);
  }

  back() {
    this.#trail.pop();
  }

  reset() {
    this.#trail = [];
    this.#landing = undefined;
  }

  sketch() {
    const corners = this.#landing && this.isBusy ? [...this.#trail, this.#landing.at] : this.#trail;
    const lastSides =
      this.#landing || !this.#isRing
        ? [corners.slice(-2)]
        : [corners.slice(0, 2), corners.slice(1, 3)];
    const lengths = lastSides.filter((side) => side.length === 2 && distance(...side) > 0);
    return [
      this.isBusy &&
        path(
          this.#isRing ? "draft area" : "draft",
          pathOf(corners, this.#isRing && !this.#landing),
        ),
      ...this.#trail.map((corner) => glyph("handle", corner, square(3))),
      ...lengths.map((side) =>
        label("", middle(...side), `${distance(...side).toFixed(2)} m`, [0, -8]),
      ),
      snapMark(this.#landing),
    ];
  }

  get #isRing() {
    return isRing({ kind: this.#kind });
  }

  #addCorner(corner, reach) {
    const isAt = (other) => other && distance(corner, other) <= reach;
    if (isAt(this.#trail.at(-1))) return;
    const closes = this.#trail.length > 2 && isAt(this.#trail[0]);
    if (!closes) this.#trail.push(corner);
    else if (!this.#isRing) this.#trail.push(this.#trail[0]);
    if (closes) this.#complete();
  }

  #complete() {
    const corners = this.#trail;
    this.reset();
    if (corners.length < fewestCorners({ kind: this.#kind })) return;
    const size = this.#isRing ? area(corners) : distance(corners[0], corners[1]);
    if (size > 0) create(this.#kind, corners);
  }
}
