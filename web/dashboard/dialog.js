// Asking before a change. What the change is about is fixed when the dialog opens.
import { byId, submitting } from "../shared/dom.js";
import { cureFor, focusFault, labelled } from "./fields.js";
import { h } from "./nodes.js";
import { screen } from "./screen.js";
import { toolbar } from "./widgets.js";
import { explain } from "./words.js";

/**
 * @import {Field, Typed} from "./fields.js"
 *
 * @typedef {object} Question
 * @property {string} title
 * @property {import("./nodes.js").Child[]} text
 * @property {Field[]} [fields]
 * @property {Typed} [typed] What the fields start with.
 * @property {(typed: Typed) => string | false} [getWarning] Shown below the fields, as they are filled in.
 * @property {string} verb On the button that does it.
 * @property {(typed: Typed) => Promise<unknown>} action
 *
 * @typedef {{question: Question, typed: Typed, error: unknown, isBusy: boolean}} Asked
 */

/** @type {Asked | null} */
let asked = null;

function element() {
  return /** @type {HTMLDialogElement} */ (byId("dialog"));
}

/** @param {Question} question */
export function ask(question) {
  asked = { question, typed: question.typed || {}, error: null, isBusy: false };
  screen.draw();
  element().showModal();
}

export function closeDialog() {
  asked = null;
  element().close();
  screen.draw();
}

/** @param {Asked} current */
async function submit(current) {
  if (current.isBusy) return;
  current.isBusy = true;
  current.error = null;
  screen.draw();
  try {
    await current.question.action(current.typed);
    if (asked === current) closeDialog();
  } catch (error) {
    current.error = error;
    // It was closed while the worker was deciding.
    if (asked !== current) screen.failure = `${current.question.verb}: ${explain(error)}`;
  }
  current.isBusy = false;
  screen.draw();
  focusFault();
  await screen.reload();
}

/** @param {Asked} current */
function form(current) {
  const { question, typed, error, isBusy } = current;
  const fields = question.fields || [];
  const isAtField = fields.some(({ name }) => cureFor(error, name));
  return h(
    "form",
    { submit: submitting(() => submit(current)) },
    h("h2", { id: "question" }, question.title),
    ...question.text.map((part) => (typeof part === "string" ? h("p", {}, part) : part)),
    ...fields.map((field) => labelled(field, typed, error)),
    h(
      "p",
      { id: "warning", class: "notice", role: "status" },
      question.getWarning && question.getWarning(typed),
    ),
    h("p", { class: "notice", role: "alert" }, Boolean(error) && !isAtField && explain(error)),
    toolbar(
      h("button", { type: "button", id: "go-back", click: closeDialog }, "Go back"),
      h("button", { class: "primary", id: "do-it" }, isBusy ? "Working…" : question.verb),
    ),
  );
}

export function dialog() {
  const attributes = { key: "dialog", id: "dialog", "aria-labelledby": "question" };
  return h("dialog", Object.assign(attributes, { cancel: closeDialog }), asked && form(asked));
}
