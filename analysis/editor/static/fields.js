// Labelled controls. Each hands a valid value to `apply`, or undefined if it is left empty.

import { html } from "./dom.js";

const row = (label, control) =>
  html("label", { className: "field" }, html("span", {}, label), control);

function input(label, properties, read, apply) {
  const control = html("input", properties);
  control.onchange = () => control.reportValidity() && apply(read(control));
  return row(label, control);
}

/** `refuse` gives the reason why a text will not do, or "". */
export function textField(label, value, apply, { required = false, refuse = () => "" } = {}) {
  const field = input(
    label,
    { value: value ?? "", required, maxLength: 100 },
    (control) => control.value.trim() || undefined,
    apply,
  );
  field.control.oninput = ({ target }) => {
    const text = target.value.trim();
    target.setCustomValidity(required && !text ? "Type a name." : refuse(text));
  };
  return field;
}

/** `limits` are properties of the input, such as min, max and placeholder. */
export function numberField(label, value, apply, limits) {
  const read = (control) => (control.value === "" ? undefined : control.valueAsNumber);
  return input(label, { type: "number", step: "any", value: value ?? "", ...limits }, read, apply);
}

export function checkField(label, value, apply) {
  return input(
    label,
    { type: "checkbox", checked: Boolean(value) },
    (control) => control.checked || undefined,
    apply,
  );
}

/** `blank` is the text of an option that stands for no value. */
export function choiceField(label, value, apply, choices, blank) {
  const options = choices.map((choice) => new Option(choice, choice));
  const control = html("select", { ariaLabel: label }, blank && new Option(blank, ""), ...options);
  control.value = value ?? "";
  control.onchange = () => apply(control.value || undefined);
  return row(label, control);
}

export function sliderField(label, value, apply) {
  const control = html("input", { type: "range", min: 0, max: 1, step: 0.05 });
  control.value = value;
  control.oninput = () => apply(control.valueAsNumber);
  return row(label, control);
}

/** Points as lines of "x, y", of which there must be at least `fewest`. */
export function cornersField(corners, fewest, apply) {
  const value = corners.map((corner) => corner.join(", ")).join("\n");
  const control = html("textarea", { value, rows: Math.min(corners.length, 6), spellcheck: false });
  control.onchange = () => {
    const lines = control.value.split("\n").filter((line) => line.trim());
    const points = lines.map((line) =>
      line
        .trim()
        .split(/[\s,;]+/)
        .map(Number),
    );
    const isValid =
      points.length >= fewest &&
      points.every((point) => point.length === 2 && point.every(Number.isFinite));
    control.setCustomValidity(isValid ? "" : `Type ${fewest} or more lines, each as x, y.`);
    if (control.reportValidity()) apply(points);
  };
  return row("Corners, m", control);
}
