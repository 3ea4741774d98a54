// Choosing an underlay, scaling it by two points and a distance, and moving it into place.

import { ask, byId, toast } from "./dom.js";
import { draftRequest } from "./server.js";
import { snap } from "./snapping.js";
import { change, chooseTool, commit, currentFloor, preview } from "./store.js";
import { glyph, path, square } from "./symbols.js";
import { fetchPicture, pictureBox, picturePath } from "./underlay.js";
import { add, bounds, distance, scale, subtract, toMillimetres } from "./vectors.js";
import { fitTo, pathOf } from "./view.js";

const UNSCALED_WIDTH_M = 50;

let first; // of the two points
let next;

export const scaleTool = {
  hint: "Click two points of the underlay whose distance you know, the further apart the better. Scroll to zoom.",

  hover({ at, isFree }) {
    next = snap(at, { isFree }).at;
  },

  async click(pointer) {
    this.hover(pointer);
    if (!first || !distance(first, next)) return void (first = next);
    const pivot = first;
    const apart = distance(first, next);
    const field = byId("scale-dialog").querySelector("input");
    field.value = "";
    field.placeholder = `now ${apart.toFixed(2)}`;
    const isAccepted = await ask("scale-dialog");
    if (isAccepted) rescale(pivot, field.valueAsNumber / apart);
    chooseTool(currentFloor().outline || !isAccepted ? "select" : "outline");
  },

  sketch: () =>
    first ? [path("draft", pathOf([first, next])), glyph("handle", first, square(3))] : [],
  reset: () => (first = undefined),
};

export const alignTool = {
  hint: "Drag the underlay until it lies beneath the floor, or type where its lower left corner is. Esc ends.",

  drag(start) {
    const move = ({ at }) =>
      preview(() => {
        const underlay = currentFloor().underlay;
        if (underlay)
          underlay.at = toMillimetres(add(underlay.at ?? [0, 0], subtract(at, start.at)));
      });
    return { move, end: () => commit() };
  },

  type(numbers) {
    const underlay = currentFloor().underlay;
    if (underlay && numbers.length === 2) change(() => (underlay.at = numbers));
  },
};

export const chooseUnderlay = () => byId("picker").click();

export function startScaling() {
  const picker = byId("picker");
  picker.onchange = () => {
    const [file] = picker.files;
    picker.value = "";
    if (file) useFile(file);
  };
  // Left to the browser, a dropped file would take the editor's place.
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    if (event.dataTransfer.files.length) useFile(event.dataTransfer.files[0]);
  };
}

async function useFile(upload) {
  toast(`Reading ${upload.name}…`);
  const { file } = await draftRequest(
    `uploads?${new URLSearchParams({ name: upload.name })}`,
    upload,
  );
  const picture = await fetchPicture(picturePath({ file }));
  const outline = currentFloor().outline;
  const [low, high] = outline
    ? bounds(outline)
    : [
        [0, 0],
        [UNSCALED_WIDTH_M, 0],
      ];
  const [at, width_m] = picture.is_to_scale ? [picture.at, picture.width] : [low, high[0] - low[0]];
  change(() => (currentFloor().underlay = { file, at: toMillimetres(at), width_m }));
  fitTo(pictureBox());
  toast(
    picture.is_to_scale
      ? `${file} is shown to its own scale.`
      : "Now click two points whose distance you know.",
  );
  if (!picture.is_to_scale) chooseTool("scale");
  else chooseTool(outline ? "select" : "outline");
}

/** The pivot stays in place, unless nothing is drawn yet for it to stay in line with. */
function rescale(pivot, factor) {
  const { underlay, outline, walls } = currentFloor();
  const corner = add(pivot, scale(subtract(underlay.at ?? [0, 0], pivot), factor));
  change(() => {
    underlay.width_m = Number((underlay.width_m * factor).toPrecision(6));
    underlay.at = outline || walls.length ? toMillimetres(corner) : [0, 0];
  });
  fitTo(pictureBox());
  toast(`The underlay is ${underlay.width_m.toFixed(1)} m wide.`);
}
