// Controls, with their labels, hints and errors.
import { Problem } from "./api.js";
import { fromWallClock, when } from "./local-time.js";
import { h } from "./nodes.js";
import { screen } from "./screen.js";
import { fieldAtFault, labelOf } from "./words.js";

/**
 * @typedef {object} Field
 * @property {string} name As the API's refusals name it.
 * @property {string} [label]
 * @property {string} [type] An input's, or `textarea`.
 * @property {string} [hint]
 * @property {[value: string, label: string][]} [choices]
 * @property {boolean} [required]
 * @property {boolean} [readonly]
 * @property {string} [accept] For a file.
 *
 * @typedef {Record<string, string>} Typed By the fields' names. A ticked box is "yes".
 */

/**
 * Runs a reader of what was typed, and blames its error on the field.
 * @template Value
 * @param {string} name
 * @param {() => Value} read
 */
export function readField(name, read) {
  try {
    return read();
  } catch (error) {
    return rejectField(name, /** @type {Error} */ (error).message);
  }
}

/**
 * @param {string} name
 * @param {string} message
 * @returns {never}
 */
export function rejectField(name, message) {
  throw new Problem("invalid_request", `${name}: ${message}`);
}

/** @param {string} text */
export function wholeNumber(text) {
  if (!/^\d{1,10}$/.test(text.trim())) throw new Error("needs a whole number, in digits alone");
  return Number(text);
}

/**
 * @param {unknown} error
 * @param {string} name
 * @returns {string} What to do about it, if it is this field's.
 */
export function cureFor(error, name) {
  const fault = fieldAtFault(error);
  const isOwn = fault && (fault.field === name || fault.field.startsWith(`${name}[`));
  return isOwn ? fault.cure : "";
}

/**
 * @param {Field} field
 * @param {string} value
 * @param {(value: string) => void} onInput
 * @param {import("./nodes.js").Attributes} more
 */
export function control(
  { name, type = "text", choices, required, readonly, accept },
  value,
  onInput,
  more,
) {
  /** @param {{target: HTMLInputElement}} event */
  const input = ({ target }) => {
    onInput(type === "checkbox" ? (target.checked ? "yes" : "") : target.value);
    screen.draw();
  };
  const attributes = Object.assign({ name, input, change: input, required, readonly }, more);
  if (type === "file") return h("input", Object.assign({ name, type, accept, required }, more));
  if (type === "checkbox") {
    return h("input", Object.assign(attributes, { type, checked: Boolean(value) }));
  }
  if (choices) {
    const options = choices.map(([value, label]) => h("option", { key: value, value }, label));
    return h("select", Object.assign(attributes, { value }), ...options);
  }
  if (type === "textarea") return h("textarea", Object.assign(attributes, { value, rows: 3 }));
  return h("input", Object.assign(attributes, { type, value, autocomplete: "off" }));
}

/** @param {string} shown The value of a `datetime-local` input. Empty unless it is a real time. */
export function timeHint(shown) {
  try {
    return when(fromWallClock(shown));
  } catch (_) {
    return "";
  }
}

/**
 * @param {Field} field
 * @param {Typed} typed It is changed as the operator types.
 * @param {unknown} error The form's last.
 * @param {(value: string) => void} [afterInput]
 */
export function labelled(field, typed, error, afterInput = () => {}) {
  const { name, type } = field;
  const value = typed[name] || "";
  const id = `field-${name}`;
  const cure = cureFor(error, name);
  const hint = (type === "datetime-local" && timeHint(value)) || field.hint;
  /** @param {string} text */
  const onInput = (text) => {
    typed[name] = text;
    afterInput(text);
  };
  const described = { id, "aria-invalid": cure && "true", "aria-describedby": `${id}-notes` };
  return h(
    "div",
    { key: name, class: `field ${type || "text"}` },
    h("label", { for: id }, field.label || labelOf(name)),
    control(field, value, onInput, described),
    h(
      "div",
      { id: `${id}-notes` },
      cure && h("strong", { class: "error" }, cure),
      hint && h("small", {}, hint),
    ),
  );
}

/** Call it after drawing. */
export function focusFault() {
  const control = document.querySelector("[aria-invalid=true]");
  if (!(control instanceof HTMLElement)) return;
  const folded = control.closest("details");
  if (folded) folded.open = true;
  control.focus();
  control.scrollIntoView({ block: "center" });
}
