// The SVG elements of which the plan, its marks and its sketches are drawn.

import { svg } from "./dom.js";
import { cornersOf, isPoint, isRing } from "./parts.js";
import { pathOf, toScreen } from "./view.js";

const HALO_PX = 11;

export const path = (className, d) => svg("path", { class: className, d });

/** A path that is given in pixels from a point on the floor, and so keeps its size. */
export const glyph = (className, at, d) => path(className, `M${toScreen(at)}${d}`);

export const disc = (radius) =>
  `m${-radius},0a${radius},${radius} 0 1 0 ${2 * radius},0a${radius},${radius} 0 1 0 ${-2 * radius},0`;
export const square = (half) => `m${-half},${-half}h${2 * half}v${2 * half}h${-2 * half}z`;

export function label(className, at, text, [right, down] = [0, 4]) {
  const [x, y] = toScreen(at);
  return svg("text", { class: className, x: x + right, y: y + down }, text);
}

/** A line along a part, or a circle round one that is a point. */
export function halo(className, reference) {
  const corners = cornersOf(reference);
  if (isPoint(reference)) return glyph(className, corners[0], disc(HALO_PX));
  return path(className, pathOf(corners, isRing(reference)));
}
