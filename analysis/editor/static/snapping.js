// Where a point that the hand offers should land: on a corner, a wall, a right angle or the grid.

import { byId } from "./dom.js";
import { cornersOf, isPoint, nearestSide, shownParts, sidesOf, wallSides } from "./parts.js";
import { drawingCorners } from "./underlay.js";
import {
  add,
  cross,
  distance,
  distanceToSide,
  dot,
  least,
  nearestOnSide,
  scale,
  subtract,
  toMillimetres,
  unit,
} from "./vectors.js";
import { metresOf, roundLength } from "./view.js";

const REACH_PX = 9;
const ANGLE_REACH_PX = 5;
const DOOR_REACH_PX = 30;
const LEAST_STEP_PX = 2;
const EVEN_DIRECTIONS = [[1, 0], [0, 1], unit([1, 1]), unit([1, -1])];

export const gridStep = () => Math.max(roundLength(LEAST_STEP_PX), 0.001);

const toStep = (length) => Math.round(length / gridStep()) * gridStep();

/**
 * The point's landing, as {at, isHeld}. It is held if it is on something that is drawn.
 *
 * `kind` is that of the part which is being placed; `trail` has the corners that lead up to it;
 * `moving` has corners that move with it, and so are no target; `isFree` turns snapping off.
 */
export function snap(point, { kind, trail = [], moving = new Set(), isFree = false }) {
  const landing = (at, isHeld = false) => ({ at: toMillimetres(at), isHeld });
  if (kind === "doors") {
    const side = nearestSide(point, wallSides(), metresOf(DOOR_REACH_PX));
    return side ? landing(nearestOnSide(point.map(toStep), side), true) : landing(point);
  }
  if (isFree || !byId("snap").checked) return landing(point);
  if (kind && isPoint({ kind })) return landing(point.map(toStep));

  const reach = metresOf(REACH_PX);
  const nearest = (corners) => least(corners, (corner) => distance(point, corner), reach);
  if (!kind) return landing(nearest(drawingCorners()) ?? point);

  const shapes = shownParts().filter((reference) => !isPoint(reference));
  const corners = shapes.flatMap(cornersOf).filter((corner) => !moving.has(corner));
  const corner = nearest([...corners, ...trail]) ?? nearest(drawingCorners());
  if (corner) return landing(corner, true);

  const still = shapes.flatMap(sidesOf).filter((side) => !side.some((end) => moving.has(end)));
  const side = nearestSide(point, still, reach);
  const ray = evenRay(point, trail);
  const crossing = side && ray && meet(ray, side);
  if (crossing && distance(crossing, point) < 2 * reach) return landing(crossing, true);
  if (side) return landing(nearestOnSide(point.map(toStep), side), true);
  if (!ray) return landing(point.map(toStep));
  return landing(
    add(ray.start, scale(ray.along, toStep(dot(subtract(point, ray.start), ray.along)))),
  );
}

/** The line from the last corner that the point is nearly on: even, or square to the last side. */
function evenRay(point, trail) {
  const start = trail.at(-1);
  if (!start) return undefined;
  const directions = [...EVEN_DIRECTIONS];
  if (trail.length > 1) {
    const [x, y] = unit(subtract(start, trail.at(-2)));
    directions.push([-y, x]);
  }
  const aside = (along) => Math.abs(cross(along, subtract(point, start)));
  const along = least(directions, aside, metresOf(ANGLE_REACH_PX));
  return along && { start, along };
}

function meet({ start, along }, side) {
  const span = subtract(side[1], side[0]);
  const at = add(start, scale(along, cross(subtract(side[0], start), span) / cross(along, span)));
  return distanceToSide(at, side) < 0.001 ? at : undefined;
}
