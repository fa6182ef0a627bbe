// A sale as it is typed into the form, and what that makes for the API.
import { readField, wholeNumber } from "./fields.js";
import { fromWallClock, toWallClock } from "./local-time.js";

/**
 * @import {Field, Typed} from "./fields.js"
 * @typedef {Record<string, any>} Json
 *
 * @typedef {object} Kind
 * @property {string} [type]
 * @property {(value: any) => string} show Never given null.
 * @property {(text: string) => unknown} read Never given an empty text.
 * @property {unknown} [whenEmpty] Null if not given.
 *
 * @typedef {Field & {kind?: Kind}} SaleField
 * @typedef {{title: string, description: string, names: Map<string, string>}} TypedTranslation
 * @typedef {{key: number, typed: Typed, saved: Json | null}} Row
 */

/** @type {Kind} */
const TEXT = { show: String, read: (text) => text };
/** @type {Kind} */
const LINES = { type: "textarea", show: String, read: (text) => text };
/** @type {Kind} */
const CODE = { show: String, read: (text) => text.toUpperCase() };
/** @type {Kind} */
const NUMBER = { show: String, read: wholeNumber };
/** @type {Kind} */
const TIME = { type: "datetime-local", show: toWallClock, read: fromWallClock };
/** @type {Kind} */
const BOX = {
  type: "checkbox",
  show: (isOn) => (isOn ? "yes" : ""),
  read: Boolean,
  whenEmpty: false,
};
/** @type {Kind} */
const PRICE = { show: String, read: (text) => text.replace(/^(\d+),(\d\d?)$/, "$1.$2") };
/** @type {Kind} */
const MINUTES = {
  show: (seconds) => (seconds === "never" ? seconds : String(seconds / 60)),
  read(text) {
    if (text.toLowerCase() === "never") return "never";
    if (!/^\d+([.,]\d\d?)?$/.test(text)) throw new Error("needs a number of minutes, or never");
    return Math.round(Number(text.replace(",", ".")) * 60);
  },
};
/** @type {Kind} */
const LINKS = {
  type: "textarea",
  show: (/** @type {Json[]} */ links) =>
    links.map(({ label, url }) => `${label} ${url}`).join("\n"),
  read: (text) =>
    text.split(/\s*\n\s*/).map((line) => {
      const [, label, url] = /^(.+?)\s+(\S+)$/.exec(line) || [];
      if (!url) throw new Error("each line needs a label, and then an address");
      return { label, url };
    }),
  whenEmpty: [],
};
/** @type {Kind} */
const OPTIONS = {
  show: (options) =>
    Object.entries(options)
      .map((option) => option.join(": "))
      .join("; "),
  read(text) {
    /** @type {Record<string, string>} */
    const options = {};
    for (const part of text.split(";").filter((part) => part.trim())) {
      const [, name, value] = /^([^:]+):([^:]+)$/.exec(part) || [];
      if (!value) throw new Error("write them like this: Colour: Black; Size: M");
      options[name.trim()] = value.trim();
    }
    return options;
  },
  whenEmpty: {},
};

/** @type {Record<string, SaleField[]>} By the form's headings. */
export const SECTIONS = {
  Sale: [
    { name: "title", required: true },
    { name: "id", hint: "It ends the buyers' link, and cannot be changed later.", required: true },
    { name: "currency", kind: CODE, hint: "Such as USD, EUR or JPY.", required: true },
    { name: "image_url" },
    { name: "description", kind: LINES },
  ],
  Times: [
    { name: "starts_at", kind: TIME, required: true },
    { name: "ends_at", kind: TIME, required: true },
    { name: "draw_at", kind: TIME, hint: "For a raffle: entries until then are drawn by lot." },
  ],
  "Sign-in and payment": [
    { name: "sign_in_url" },
    { name: "checkout_url" },
    { name: "pay_within_seconds", label: "Minutes to pay", kind: MINUTES, hint: "Or: never." },
  ],
  Rules: [
    { name: "max_quantity", kind: NUMBER, hint: "Units; 1 if empty." },
    { name: "max_per_buyer", kind: NUMBER, hint: "Units over several claims; one claim if empty." },
    { name: "tolerance", kind: NUMBER, hint: "Above 1, the rest join a waiting list." },
    { name: "standby_until", kind: TIME },
    { name: "retries", kind: NUMBER, hint: "After an order expired or was cancelled; 1 if empty." },
    {
      name: "captcha",
      choices: [
        ["math", "A sum in a picture"],
        ["pow", "Work that the browser does"],
        ["none", "None"],
      ],
    },
    { name: "path_ttl_seconds", kind: NUMBER, hint: "60 if empty." },
    { name: "only_group" },
    { name: "early_access.group" },
    { name: "early_access.starts_at", kind: TIME },
    { name: "visible_at", kind: TIME },
    { name: "listed", kind: BOX },
    { name: "draw_beacon", kind: BOX, hint: "For a draw; the workers need a beacon." },
  ],
  Brand: [
    { name: "brand.name" },
    { name: "brand.color", hint: "Such as #0b5cff." },
    { name: "brand.logo_url" },
    { name: "brand.links", kind: LINKS, hint: "One a line: Terms https://shop.example/terms" },
  ],
};
/** @type {SaleField[]} */
const SALE_FIELDS = Object.values(SECTIONS).reduce((all, fields) => all.concat(fields));

/** @type {SaleField[]} */
export const ITEM_FIELDS = [
  { name: "sku", required: true },
  { name: "name", required: true },
  { name: "price", kind: PRICE, required: true },
  { name: "stock", kind: NUMBER, required: true },
  { name: "list_price", kind: PRICE },
  { name: "product" },
  { name: "options", kind: OPTIONS },
  { name: "image_url" },
];

/**
 * @param {Json} json
 * @param {SaleField} field
 */
function shown(json, { name, kind = TEXT }) {
  const value = name.split(".").reduce((part, step) => part && part[step], json);
  return value === null || value === undefined ? "" : kind.show(value);
}

/**
 * @param {SaleField[]} fields
 * @param {Json} json
 * @returns {Typed}
 */
function typedFrom(fields, json) {
  return Object.assign({}, ...fields.map((field) => ({ [field.name]: shown(json, field) })));
}

/**
 * Only what was changed is read. So a time keeps its seconds, and an edit overwrites nobody else's,
 * except within `brand` and `early_access`, which are sent whole.
 * @param {SaleField[]} fields
 * @param {Typed} typed
 * @param {Json | null} saved
 * @param {string} prefix Of the fields' names in a refusal.
 */
function changesIn(fields, typed, saved, prefix) {
  /** @type {Json} */
  const changes = {};
  for (const field of fields) {
    const { name, required, kind = TEXT } = field;
    if (saved && typed[name] === shown(saved, field)) continue;
    const text = typed[name].trim();
    const value = readField(prefix + name, () => {
      if (required && !text) throw new Error("must be filled in");
      return text ? kind.read(text) : "whenEmpty" in kind ? kind.whenEmpty : null;
    });
    if (value === null && !saved) continue;
    const [outer, inner] = name.split(".");
    const group = inner && (changes[outer] || (saved && saved[outer]));
    changes[outer] = inner ? Object.assign({}, group, { [inner]: value }) : value;
  }
  return changes;
}

/** @param {Json} sale Its brand or its early access goes if nothing is left of it. */
function dropEmptyGroups(sale) {
  for (const name of ["brand", "early_access"].filter((name) => sale[name])) {
    const isEmpty = Object.values(sale[name]).every((value) => !value || !String(value));
    if (isEmpty) sale[name] = null;
  }
  const early = sale.early_access;
  for (const name of early ? ["group", "starts_at"] : []) {
    readField(`early_access.${name}`, () => {
      if (!early[name]) throw new Error("early access needs both a group and a start");
    });
  }
}

/** @param {Json} translations By language tag. */
function parseTranslations(translations) {
  /** @type {Record<string, TypedTranslation>} */
  const typed = {};
  for (const [tag, { title, description, names }] of Object.entries(translations)) {
    typed[tag] = {
      title: title || "",
      description: description || "",
      names: new Map(Object.entries(names || {})),
    };
  }
  return typed;
}

/** @param {Record<string, TypedTranslation>} translations */
function formatTranslations(translations) {
  /** @type {Json} */
  const json = {};
  for (const [tag, { title, description, names }] of Object.entries(translations)) {
    const filledNames = [...names].filter(([, name]) => name.trim());
    json[tag] = {
      title: title.trim() || null,
      description: description.trim() || null,
      names: Object.assign(
        {},
        ...filledNames.map(([original, name]) => ({ [original]: name.trim() })),
      ),
    };
  }
  return json;
}

export class Draft {
  /**
   * @param {Json} start
   * @param {boolean} isSaved Whether it is a sale that is being edited.
   */
  constructor(start, isSaved) {
    this.saved = isSaved ? start : null;
    this.typed = typedFrom(SALE_FIELDS, start);
    /** @type {Row[]} In the order that the items will have. */
    this.rows = [];
    this.rowsMade = 0;
    for (const item of start.items) this.addRow(item, isSaved ? item : null);
    this.translations = parseTranslations(start.translations || {});
    this.translationsAtStart = JSON.stringify(formatTranslations(this.translations));
    this.textAtStart = this.text();
  }

  text() {
    return JSON.stringify([
      this.typed,
      this.rows.map((row) => row.typed),
      formatTranslations(this.translations),
    ]);
  }

  isChanged() {
    return this.text() !== this.textAtStart;
  }

  /**
   * @param {Json} item
   * @param {Json | null} saved
   */
  addRow(item, saved = null) {
    this.rows.push({ key: this.rowsMade++, typed: typedFrom(ITEM_FIELDS, item), saved });
  }

  /** @param {Json[]} items They merge by sku, and what they leave out stays. */
  takeSheet(items) {
    this.rows = this.rows.filter((row) => Object.values(row.typed).some(Boolean));
    const bySku = new Map(this.rows.map((row) => [row.typed.sku, row]));
    for (const item of items) {
      const row = bySku.get(item.sku);
      const given = ITEM_FIELDS.filter(({ name }) => name in item);
      if (row) Object.assign(row.typed, typedFrom(given, item));
      else this.addRow(Object.assign({ name: item.sku }, item));
    }
  }

  /** A whole sale if it is new, and otherwise an edit. Throws a problem that names a field. */
  toJson() {
    const sale = changesIn(SALE_FIELDS, this.typed, this.saved, "");
    dropEmptyGroups(sale);
    const translations = formatTranslations(this.translations);
    if (JSON.stringify(translations) !== this.translationsAtStart) sale.translations = translations;
    const kept = new Set(this.rows.map((row) => row.saved));
    /** @type {Json[]} */
    const items = (this.saved ? this.saved.items : [])
      .filter((/** @type {Json} */ item) => !kept.has(item))
      .map((/** @type {Json} */ { sku }) => ({ sku, remove: true }));
    const skus = new Set();
    this.rows.forEach(({ typed, saved }, index) => {
      const changes = changesIn(ITEM_FIELDS, typed, saved, `items[${index}].`);
      const item = Object.assign({ sku: typed.sku }, changes);
      // An edit would merge the two, and say nothing.
      readField(`items[${index}].sku`, () => {
        if (skus.has(item.sku)) throw new Error("is used by an earlier item");
      });
      skus.add(item.sku);
      if (Object.keys(changes).length) items.push(item);
    });
    return items.length || !this.saved ? Object.assign(sale, { items }) : sale;
  }
}
