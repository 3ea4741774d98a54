// The side panel while nothing is selected: the level's own keys, and its underlay.

import { button, buttons, html, note } from "./dom.js";
import { choiceField, numberField, sliderField, textField } from "./fields.js";
import { deleteLevel, renameLevel } from "./levels.js";
import { chooseUnderlay } from "./scaling.js";
import { change, chooseTool, currentFloor, currentLevel, sameName, store } from "./store.js";
import { currentPicture, opacity, planOf, setOpacity } from "./underlay.js";

export function levelPanel() {
  const { name } = currentLevel();
  const setMaterial = (material) =>
    change(() => (currentFloor().outline_material = material ?? null));
  const plan = planOf().name;
  return [
    html("h2", {}, name ? "Level" : "Floor"),
    ...(name ? nameFields() : []),
    choiceField(
      "Outer wall",
      currentFloor().outline_material,
      setMaterial,
      store.choices.materials,
      "none",
    ),
    plan &&
      note(`Read from ${plan}. Your changes go into the scenario, and that file stays as it is.`),
    ...kinshipNotes(),
    store.layout.levels.length > 1 && buttons(button("Delete level", deleteLevel)),
    html("h2", {}, "Underlay"),
    ...underlayFields(),
  ];
}

function nameFields() {
  const { name, elevation_m } = currentLevel();
  const isTaken = (text) =>
    store.layout.levels.some((level, index) => index !== store.level && sameName(level.name, text));
  const refuse = (text) => (isTaken(text) ? "Another level has this name." : "");
  const setElevation = (value) => change(() => (currentLevel().elevation_m = value));
  const placeholder = store.level ? `${store.choices.storey_height_m} above the last` : "0";
  return [
    textField("Name", name, renameLevel, { required: true, refuse }),
    numberField("Elevation, m", elevation_m, setElevation, { min: -1000, max: 10000, placeholder }),
  ];
}

function kinshipNotes() {
  const { name, like } = currentLevel();
  const followers = store.layout.levels.filter((level) => name && sameName(level.like, name));
  const names = followers.map((level) => level.name).join(", ");
  return [
    like &&
      note(
        `It is like ${like}, and follows that level in each kind of part that you leave alone here.`,
      ),
    names && note(`Changes here also reach the levels that are like it: ${names}.`),
  ];
}

function underlayFields() {
  const { underlay } = currentFloor();
  const picture = currentPicture();
  const slider = picture && sliderField("Opacity", opacity, setOpacity);
  if (!underlay) return [slider, buttons(button("Choose a picture…", chooseUnderlay))];
  const turn = (page) => change(() => (currentFloor().underlay.page = page));
  const remove = () => change(() => (currentFloor().underlay = null));
  return [
    note(`${underlay.file}, ${underlay.width_m.toFixed(1)} m wide`),
    picture?.pages > 1 &&
      numberField("Page", underlay.page ?? 1, turn, {
        min: 1,
        max: picture.pages,
        step: 1,
        required: true,
      }),
    slider,
    buttons(
      button("Scale", () => chooseTool("scale")),
      button("Move", () => chooseTool("align")),
      button("Replace…", chooseUnderlay),
      button("Remove", remove),
    ),
  ];
}
