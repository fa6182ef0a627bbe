// The form's table of items, and filling it from a spreadsheet.
import { request, withQuery } from "./api.js";
import { ITEM_FIELDS } from "./draft.js";
import { control, cureFor, readField, timeHint, wholeNumber } from "./fields.js";
import { fromWallClock } from "./local-time.js";
import { h } from "./nodes.js";
import { screen } from "./screen.js";
import {
  button,
  panel,
  renderWarnings,
  row,
  SPREADSHEET_TYPES,
  table,
  toolbar,
} from "./widgets.js";
import { counted, explain, labelOf } from "./words.js";

/**
 * @import {Draft, Row} from "./draft.js"
 * @import {ItemSheet} from "./types.js"
 */

const HEADINGS = [...ITEM_FIELDS.map(({ name }) => labelOf(name)), "Actions"];
const DEFAULT_HINT =
  "A CSV or .xlsx file with sku, name, price and stock, or a Shopify or WooCommerce export.";

/**
 * @param {ItemSheet} sheet
 * @param {string} fileName
 */
function describeImport({ summary }, fileName) {
  const { item_count, unit_count, min_price, max_price } = summary;
  const prices = min_price === max_price ? min_price : `${min_price} to ${max_price}`;
  return `Read ${counted(item_count, "item")} from ${fileName}: ${counted(unit_count, "unit")} at ${prices}.`;
}

export class ItemsEditor {
  /** @param {Draft} draft */
  constructor(draft) {
    this.draft = draft;
    this.note = DEFAULT_HINT;
    this.hasImportFailed = false;
    this.stockForEmpty = "";
    this.defaultStock = "";
    this.includesDrafts = "";
    /** @type {string[]} */
    this.warnings = [];
  }

  buildImportPath() {
    const { currency, starts_at } = this.draft.typed;
    return withQuery("/item-sheets", {
      stock:
        this.defaultStock.trim() &&
        String(readField("stock", () => wholeNumber(this.defaultStock))),
      include_drafts: this.includesDrafts && "true",
      currency: currency.trim(),
      starts_at: timeHint(starts_at) && fromWallClock(starts_at),
    });
  }

  /** @param {HTMLInputElement} chooser */
  async importFrom(chooser) {
    const body = chooser.files && chooser.files[0];
    if (!body) return;
    try {
      /** @type {ItemSheet} */
      const sheet = await (await request("POST", this.buildImportPath(), { body })).json();
      this.draft.takeSheet(sheet.items);
      this.note = describeImport(sheet, body.name);
      this.warnings = sheet.warnings;
      this.hasImportFailed = false;
    } catch (error) {
      this.note = `${body.name}: ${explain(error)}`;
      this.warnings = [];
      this.hasImportFailed = true;
    }
    // So that the same file can be chosen again, once it is mended.
    chooser.value = "";
    screen.draw();
  }

  /**
   * @param {Row} itemRow
   * @param {number} index
   * @param {unknown} error
   */
  drawRow(itemRow, index, error) {
    const { key, typed, saved } = itemRow;
    const cells = ITEM_FIELDS.map(({ name }) => {
      const field = { name: `items[${index}].${name}`, readonly: name === "sku" && Boolean(saved) };
      const cure = cureFor(error, field.name);
      const input = control(field, typed[name], (text) => (typed[name] = text), {
        class: name,
        "aria-label": `${labelOf(name)} of item ${index + 1}`,
        "aria-invalid": cure && "true",
        "aria-describedby": cure && "item-error",
      });
      return h("div", {}, input, cure && h("strong", { id: "item-error", class: "error" }, cure));
    });
    const remove = () => (this.draft.rows = this.draft.rows.filter((other) => other !== itemRow));
    return row(String(key), ...cells, button("Remove", remove));
  }

  /** @param {Row[]} rows Many shops' exports have no stock. */
  stockFiller(rows) {
    const fill = () => rows.forEach(({ typed }) => (typed.stock = this.stockForEmpty));
    const id = "empty-stock";
    return toolbar(
      h("label", { for: id }, `Stock for the ${rows.length} items without one`),
      control({ name: id }, this.stockForEmpty, (text) => (this.stockForEmpty = text), { id }),
      button("Fill in", fill),
    );
  }

  /** @param {unknown} error */
  draw(error) {
    const { draft } = this;
    const withoutStock = draft.rows.filter(({ typed }) => !typed.stock);
    /** @param {{target: HTMLInputElement}} event */
    const change = ({ target }) => this.importFrom(target);
    return panel(
      "items",
      "Items",
      toolbar(
        h("label", { for: "sheet" }, "From a spreadsheet"),
        h("input", { id: "sheet", type: "file", accept: SPREADSHEET_TYPES, change }),
      ),
      toolbar(
        h("label", { for: "default-stock" }, "Default stock for the file's rows"),
        control(
          { name: "default-stock" },
          this.defaultStock,
          (text) => (this.defaultStock = text),
          { id: "default-stock", size: 6 },
        ),
        control(
          { name: "include-drafts", type: "checkbox" },
          this.includesDrafts,
          (text) => (this.includesDrafts = text),
          { id: "include-drafts" },
        ),
        h("label", { for: "include-drafts" }, "Include drafts"),
      ),
      h(
        "p",
        { id: "sheet-note", role: "status", class: this.hasImportFailed && "error" },
        this.note,
      ),
      renderWarnings(this.warnings),
      withoutStock.length > 1 && this.stockFiller(withoutStock),
      table(
        "Items",
        HEADINGS,
        draft.rows.map((each, index) => this.drawRow(each, index, error)),
        "There is no item yet.",
      ),
      toolbar(button("Add an item", () => draft.addRow({}))),
    );
  }
}
