// The kinds of part, and finding parts in the layout. A reference to one is {kind, index}.

import { currentFloor, currentLevel, sameName, store } from "./store.js";
import { area, contains, distance, distanceToSide, least, sides } from "./vectors.js";
import { metresOf } from "./view.js";

export const DOOR_REACH_M = 0.25; // a door further from every wall is refused when the floor is built
const POINT_REACH_PX = 10;
const LINE_REACH_PX = 6;

/** By the layout's key. `stem` begins the names of new parts, and `isOfSite` parts name levels. */
export const KINDS = {
  anchors: { title: "Anchor", shape: "point", stem: "ap", isOfSite: true },
  stairs: { title: "Stairs", shape: "point", isOfSite: true },
  lifts: { title: "Lift", shape: "point", isOfSite: true },
  doors: { title: "Door", shape: "point" },
  walls: { title: "Wall", shape: "line" },
  obstacles: { title: "Obstacle", shape: "ring" },
  keep_out: { title: "Keep-out zone", shape: "ring", stem: "zone " },
  rooms: { title: "Room", shape: "ring", stem: "room " },
  holes: { title: "Hole", shape: "ring" },
  outline: { title: "Outline", shape: "ring" },
};

export const isRing = ({ kind }) => KINDS[kind].shape === "ring";
export const isPoint = ({ kind }) => KINDS[kind].shape === "point";
export const isSame = (one, other) => one.kind === other.kind && one.index === other.index;
export const isSelected = (reference) => store.selection.some((other) => isSame(reference, other));
export const fewestCorners = (reference) => (isRing(reference) ? 3 : 2);

export function listOf(kind) {
  if (kind === "outline") return currentFloor().outline ? [currentFloor().outline] : [];
  return KINDS[kind]?.isOfSite ? store.layout[kind] : currentFloor()[kind];
}

export const partOf = ({ kind, index }) => listOf(kind)[index];

/** The part's own points, so that changing one changes the part. */
export function cornersOf(reference) {
  const part = partOf(reference);
  return Array.isArray(part) ? part : (part.points ?? part.outline ?? [part.at]);
}

export const sidesOf = (reference) => sides(cornersOf(reference), isRing(reference));

/** A key's value, or its default. */
export const valueOf = (kind, part, key) => part[key] ?? store.choices.defaults[kind]?.[key];

export function isOnLevel(part, level) {
  if (store.layout.levels.length === 1) return true;
  const isKnown = (name) => store.layout.levels.some((other) => sameName(other.name, name));
  const names = (part.levels ?? [part.level]).filter(isKnown);
  // One that is on no level is shown on all, so that it can be mended.
  return !names.length || names.some((name) => sameName(name, level.name));
}

/** References to the parts of these kinds that are on the level shown. */
export function shownParts(kinds = Object.keys(KINDS)) {
  return kinds.flatMap((kind) =>
    listOf(kind).flatMap((part, index) =>
      !KINDS[kind].isOfSite || isOnLevel(part, currentLevel()) ? [{ kind, index }] : [],
    ),
  );
}

/** The straight pieces of a floor into which a door can be cut. */
export function wallSides(floor = currentFloor()) {
  const rings = floor.outline && floor.outline_material ? [floor.outline, ...floor.holes] : [];
  return [
    ...floor.walls.flatMap((wall) => sides(wall.points, false)),
    ...rings.flatMap((ring) => sides(ring, true)),
  ];
}

export const nearestSide = (point, among, reach) =>
  least(among, (side) => distanceToSide(point, side), reach);

/** What a click at this point means: a point before a line, and a line before the smallest area. */
export function partAt(point) {
  const shown = shownParts();
  const nearestLine = (kinds) =>
    least(
      shown.filter(({ kind }) => kinds.includes(kind)),
      (reference) => Math.min(...sidesOf(reference).map((side) => distanceToSide(point, side))),
      metresOf(LINE_REACH_PX),
    );
  const holders = shown.filter(
    (each) => isRing(each) && each.kind !== "outline" && contains(cornersOf(each), point),
  );
  return (
    least(
      shown.filter(isPoint),
      (each) => distance(point, partOf(each).at),
      metresOf(POINT_REACH_PX),
    ) ??
    nearestLine(["walls"]) ??
    nearestLine(["outline", "holes", "obstacles", "keep_out"]) ??
    least(holders, (each) => area(cornersOf(each)))
  );
}

/** The stem with the lowest number that makes it unlike every name. */
export function freeName(stem, names) {
  const taken = new Set(names.map((name) => name?.toLowerCase()));
  let number = 1;
  while (taken.has(`${stem}${number}`.toLowerCase())) number += 1;
  return `${stem}${number}`;
}
