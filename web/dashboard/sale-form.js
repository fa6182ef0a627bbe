// Creating and editing a sale.
import { submitting } from "../shared/dom.js";
import { call, salePath, session } from "./api.js";
import { ask } from "./dialog.js";
import { ItemsEditor } from "./draft-items.js";
import { preview } from "./draft-preview.js";
import { TranslationsEditor } from "./draft-translations.js";
import { Draft, SECTIONS } from "./draft.js";
import { Feed } from "./feed.js";
import { focusFault, labelled, readField } from "./fields.js";
import { changedFields } from "./history.js";
import { zone } from "./local-time.js";
import { h } from "./nodes.js";
import { confirmImmediateStart, getEarliestStart } from "./sale-actions.js";
import { go, screen } from "./screen.js";
import { button, live, notice, panel, row, table, toolbar } from "./widgets.js";
import { explain, labelOf, valueText } from "./words.js";

/**
 * @import {Json, SaleField} from "./draft.js"
 * @import {View} from "./screen.js"
 */

const MAX_ID_CHARS = 40;
const USUAL_SECONDS_TO_PAY = 600;

/** @type {Map<string, SaleForm>} By the sale's id, or "" for a new one, until it is saved or discarded. */
const openForms = new Map();

/** @param {string} id */
function unfinishedForm(id) {
  const form = openForms.get(id);
  return form && form.draft.isChanged() ? form : null;
}

export function hasUnsavedForm() {
  return [...openForms.keys()].some(unfinishedForm);
}

/**
 * @param {string} id The form's.
 * @param {string} place Where to go from it.
 */
function closeForm(id, place) {
  openForms.delete(id);
  go(place);
}

/** @param {string} title */
function idFrom(title) {
  const words = title
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return (words || []).join("-").slice(0, MAX_ID_CHARS).replace(/-$/, "");
}

/** @param {HTMLFormElement} form The browser gives a half-typed time as no time at all. */
function refuseUnfinishedTimes(form) {
  for (const input of Array.from(form.querySelectorAll("input"))) {
    readField(input.name, () => {
      if (input.validity.badInput) throw new Error("needs a whole date and time");
    });
  }
}

/**
 * @param {string} id
 * @param {Json} edit
 */
async function showChangesFirst(id, edit) {
  const path = salePath(id);
  const { before, after, revision, is_live } = await call("POST", `${path}/preview`, edit);
  const rows = changedFields({ before, after }).map((field) =>
    row(field, labelOf(field), valueText(field, before[field]), valueText(field, after[field])),
  );
  if (!rows.length) return closeForm(id, id);
  const newStarts = [edit.starts_at, edit.early_access && edit.early_access.starts_at];
  const hasPastStart = newStarts.some((time) => time && Date.parse(time) <= Date.now());
  ask({
    title: `Save these changes to ${id}?`,
    text: [
      is_live && notice("This sale is live. Buyers see the changes at once."),
      !is_live && hasPastStart && notice("The new start has passed, so buyers can claim at once."),
      table("Changes", ["What", "Now", "After saving"], rows, ""),
    ],
    verb: "Save",
    async action() {
      await call("PATCH", path, edit, revision);
      closeForm(id, id);
    },
  });
}

/** @param {Json} sale */
function createSale(sale) {
  const { starts_at, early_access } = sale;
  return confirmImmediateStart(getEarliestStart({ starts_at, early_access }), async () => {
    closeForm("", (await call("POST", "/sales", sale)).id);
  });
}

class SaleForm {
  /** @param {Draft} draft */
  constructor(draft) {
    this.draft = draft;
    this.items = new ItemsEditor(draft);
    this.translations = new TranslationsEditor(draft);
    /** @type {unknown} */
    this.error = null;
    this.idFollowsTitle = !draft.saved;
    this.id = draft.saved ? draft.saved.id : "";
    openForms.set(this.id, this);
  }

  /** @param {HTMLFormElement} form */
  async save(form) {
    const { draft } = this;
    this.error = null;
    try {
      refuseUnfinishedTimes(form);
      if (draft.saved) await showChangesFirst(draft.saved.id, draft.toJson());
      else await createSale(draft.toJson());
    } catch (error) {
      this.error = error;
    }
    screen.draw();
    focusFault();
  }

  /** @param {SaleField} field */
  drawField(field) {
    const { typed, saved } = this.draft;
    const readonly = field.name === "id" && Boolean(saved);
    const control = Object.assign({ type: field.kind && field.kind.type, readonly }, field);
    return labelled(control, typed, this.error, (text) => {
      if (field.name === "id") this.idFollowsTitle = false;
      if (field.name === "title" && this.idFollowsTitle) typed.id = idFrom(text);
    });
  }

  /** @param {string} section */
  fieldsOf(section) {
    return h(
      "div",
      { class: "fields" },
      ...SECTIONS[section].map((field) => this.drawField(field)),
    );
  }

  /** @param {string} section */
  folded(section) {
    return h("details", { class: "panel" }, h("summary", {}, section), this.fieldsOf(section));
  }

  draw() {
    const { draft, error } = this;
    /** @param {SubmitEvent} event */
    const submit = (event) =>
      submitting(() => this.save(/** @type {HTMLFormElement} */ (event.target)))(event);
    const form = h(
      "form",
      { novalidate: true, submit },
      panel("basics", "Sale", this.fieldsOf("Sale")),
      panel("times", `Times, in ${zone()}`, this.fieldsOf("Times")),
      this.items.draw(error),
      panel("shop", "Sign-in and payment", this.fieldsOf("Sign-in and payment")),
      this.folded("Rules"),
      this.folded("Brand"),
      this.translations.render(error),
      h(
        "div",
        { class: "saving" },
        h(
          "p",
          { id: "form-error", class: "notice", role: "alert" },
          Boolean(error) && explain(error),
        ),
        toolbar(
          h(
            "button",
            { id: "save", class: "primary" },
            draft.saved ? "Review changes" : "Create the sale",
          ),
          button("Discard", () => closeForm(this.id, this.id)),
        ),
      ),
    );
    return [
      h("h1", {}, draft.saved ? `Edit ${draft.saved.title}` : "New sale"),
      h("div", { class: "editing" }, form, preview(draft)),
    ];
  }
}

/** @returns {View} */
export function newSaleView() {
  const storefront = session.me && session.me.storefront_url;
  const shop = storefront && {
    sign_in_url: `${storefront}/sign-in`,
    checkout_url: `${storefront}/checkout`,
    pay_within_seconds: USUAL_SECONDS_TO_PAY,
  };
  const start = Object.assign({ captcha: "math", listed: true, items: [{}] }, shop);
  const form = unfinishedForm("") || new SaleForm(new Draft(start, false));
  return { feeds: [], draw: () => form.draw() };
}

/**
 * @param {string} id
 * @returns {View}
 */
export function editSaleView(id) {
  let form = unfinishedForm(id);
  /** @type {Feed<Json>} */
  const sale = new Feed(() => (form ? null : salePath(id)));
  return {
    feeds: [sale],
    draw() {
      if (!form && sale.data) form = new SaleForm(new Draft(sale.data, true));
      return form ? form.draw() : [live(sale, () => [])];
    },
  };
}
