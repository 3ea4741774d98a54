// The table of tools, and their bar.
//
// A tool has a `hint`, and any of: hover, click, doubleClick, drag and finish, which take the
// pointer; type, which takes numbers; back and reset; and sketch, which gives what it draws.
// `drag` gives {move, end}, or nothing if the drag should pan.

import { button, byId, fill, html, svg } from "./dom.js";
import { ShapeTool, pointTool } from "./drawing.js";
import { alignTool, scaleTool } from "./scaling.js";
import { selectTool } from "./selecting.js";
import { chooseTool, on, store } from "./store.js";
import { canvas } from "./view.js";

const AREA_HINT = "Drag a rectangle, or click each corner and then the first again.";
const area = (kind, what) => new ShapeTool(kind, `${what} ${AREA_HINT}`);

/** By name. Those with a `key` are in the bar, with their `title` and their `icon`'s path. */
export const TOOLS = {
  select: { title: "Select", key: "v", icon: "M4 2v13l4-3 2 4 2-1-2-4h5z", tool: selectTool },
  outline: {
    title: "Outline",
    key: "o",
    icon: "M2 2h9v6h5v8H2z",
    tool: area("outline", "The edge of the floor."),
  },
  walls: {
    title: "Wall",
    key: "w",
    icon: "M2 15V4h14M9 4v7",
    tool: new ShapeTool(
      "walls",
      "Drag one wall, or click each corner and double-click the last. Type a number for an exact length.",
    ),
  },
  doors: {
    title: "Door",
    key: "d",
    icon: "M1 15h3V4a11 11 0 0 1 11 11h2",
    tool: pointTool("doors", "Click on a wall."),
  },
  rooms: {
    title: "Room",
    key: "r",
    icon: "M2 3h14v12H2zM6 9h6",
    tool: area("rooms", "Double-click within walls to fill the space."),
  },
  obstacles: {
    title: "Obstacle",
    key: "b",
    icon: "M3 4h12v10H3zM3 9l5-5M4 14 14 4M10 14l5-5",
    tool: area("obstacles", "A rack, a machine or a pillar."),
  },
  holes: {
    title: "Hole",
    key: "h",
    icon: "M2 2h14v14H2zM6 6h6v6H6z",
    tool: area("holes", "A courtyard, a shaft or an atrium."),
  },
  keep_out: {
    title: "Keep-out",
    key: "k",
    icon: "M2 9a7 7 0 1 0 14 0A7 7 0 1 0 2 9M4 4l10 10",
    tool: area("keep_out", "No anchor is placed here."),
  },
  stairs: {
    title: "Stairs",
    key: "s",
    icon: "M2 15h4v-4h4V7h4V3h2",
    tool: pointTool("stairs", "Click where the stairs are entered."),
  },
  lifts: {
    title: "Lift",
    key: "l",
    icon: "M5 7l4-4 4 4M5 11l4 4 4-4",
    tool: pointTool("lifts", "Click where the lift is entered."),
  },
  anchors: {
    title: "Anchor",
    key: "a",
    icon: "M9 9v7M6 6a4 4 0 0 0 0 6M12 6a4 4 0 0 1 0 6M3 3a9 9 0 0 0 0 12M15 3a9 9 0 0 1 0 12",
    tool: pointTool("anchors", "Click where an anchor is mounted."),
  },
  scale: { tool: scaleTool },
  align: { tool: alignTool },
};

export const currentTool = () => TOOLS[store.tool].tool;

export function startTools() {
  const inBar = Object.entries(TOOLS).filter(([, { key }]) => key);
  const buttons = inBar.map(([name, { title, key, icon }]) => {
    const element = button(title, () => chooseTool(name), { name });
    element.prepend(svg("svg", { viewBox: "0 0 18 18" }, svg("path", { d: icon })));
    element.append(html("kbd", { ariaHidden: "true" }, key.toUpperCase()));
    return element;
  });
  fill(byId("tools"), buttons);
  on("tool level", () => Object.values(TOOLS).forEach(({ tool }) => tool.reset?.()));
  on("selection commit", selectTool.reset);
  on("tool", () => {
    for (const element of buttons) element.ariaPressed = element.name === store.tool;
    byId("hint").textContent = currentTool().hint;
    byId("typed").hidden = !currentTool().type;
    canvas.dataset.cursor = store.tool === "select" ? "pan" : "";
    canvas.focus();
  });
}
