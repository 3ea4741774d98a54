// Which part of the floor is shown. Metres run up and to the right, and pixels down.

import { byId } from "./dom.js";
import { emit } from "./store.js";
import { add, bounds, middle, subtract } from "./vectors.js";

const LEAST_PX_PER_M = 0.001; // a drawing in millimetres that is yet to be scaled
const MOST_PX_PER_M = 2000;
const MARGIN_PX = [40, 100]; // clear of the buttons above and the legend below

export const canvas = byId("canvas");
export const view = { centre: [15, 10], pxPerM: 24, size: [0, 0] };

export function toScreen([x, y]) {
  const { centre, pxPerM, size } = view;
  return [size[0] / 2 + (x - centre[0]) * pxPerM, size[1] / 2 - (y - centre[1]) * pxPerM];
}

export function toFloor([x, y]) {
  const { centre, pxPerM, size } = view;
  return [centre[0] + (x - size[0] / 2) / pxPerM, centre[1] - (y - size[1] / 2) / pxPerM];
}

export const metresOf = (pixels) => pixels / view.pxPerM;

/** The least round length, such as 0.5 m or 10 m, that spans so many pixels. */
export function roundLength(pixels) {
  const decade = 10 ** Math.floor(Math.log10(metresOf(pixels)));
  return [1, 5, 10].map((step) => step * decade).find((length) => length >= metresOf(pixels));
}

/** An SVG path through corners on the floor. */
export function pathOf(corners, isRing) {
  const points = corners.map((corner) => toScreen(corner).map((value) => value.toFixed(1)));
  return `M${points.join("L")}${isRing ? "Z" : ""}`;
}

/** The attributes of an SVG image that covers a box on the floor. */
export function boxOf(low, high) {
  const [x, y] = toScreen([low[0], high[1]]);
  const [width, height] = subtract(high, low).map((length) => length * view.pxPerM);
  return { x, y, width, height };
}

export function panBy(offset) {
  view.centre = add(view.centre, offset);
  emit("view");
}

/** Zooms, while a point of the screen stays over the same place. */
export function zoomBy(factor, pixel = toScreen(view.centre)) {
  const held = toFloor(pixel);
  setZoom(view.pxPerM * factor);
  panBy(subtract(held, toFloor(pixel)));
}

export function fitTo(points) {
  if (!points.length) return;
  const [low, high] = bounds(points);
  const room = view.size.map((pixels, axis) => pixels - 2 * MARGIN_PX[axis]);
  setZoom(Math.min(...room.map((pixels, axis) => pixels / Math.max(high[axis] - low[axis], 1))));
  view.centre = middle(low, high);
  emit("view");
}

export const isInView = (point) =>
  toScreen(point).every((pixel, axis) => pixel > 0 && pixel < view.size[axis]);

/** Pans, if that is needed to show a point. */
export function reveal(point) {
  if (!isInView(point)) panBy(subtract(point, view.centre));
}

export function startView() {
  const measure = () => {
    view.size = [canvas.clientWidth, canvas.clientHeight];
    emit("view");
  };
  measure();
  new ResizeObserver(measure).observe(canvas.parentElement);
}

function setZoom(pxPerM) {
  view.pxPerM = Math.min(Math.max(pxPerM, LEAST_PX_PER_M), MOST_PX_PER_M);
}
