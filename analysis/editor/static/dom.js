// Making elements. Text is only ever set as text, so a name in a file cannot be markup.

const TOAST_MS = 6000;

export const byId = (id) => document.getElementById(id);

/** An HTML element with these properties, and children that may be strings or absent. */
export function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

/** An SVG element with these attributes. */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.append(...children);
  return setAttributes(element, attributes);
}

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** Replaces an element's children by a list, which may be long and may have absent entries. */
export function fill(element, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

export const button = (text, onclick, properties) =>
  html("button", { onclick, ...properties }, text);
export const note = (text) => html("p", { className: "note" }, text);
export const buttons = (...children) => html("div", { className: "buttons" }, ...children);

let toastTimer;

/** Shows a message over the plan for a few seconds. */
export function toast(text) {
  byId("toast").textContent = text;
  byId("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), TOAST_MS);
}

/** Opens a dialog, and gives its form's controls if it is accepted, or else null. */
export function ask(id) {
  const dialog = byId(id);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () =>
      resolve(dialog.returnValue === "ok" ? dialog.firstElementChild.elements : null);
  });
}
