// The API's names and refusals, in an operator's words.
import { Problem } from "./api.js";
import { when } from "./local-time.js";

/** @type {Record<string, string>} By the API's names. */
const LABELS = {
  id: "Id",
  title: "Title",
  description: "Description",
  image_url: "Picture address",
  currency: "Currency",
  starts_at: "Start",
  ends_at: "End",
  draw_at: "Draw time",
  draw_beacon: "Public randomness",
  visible_at: "Hidden until",
  standby_until: "Waiting list's end",
  "early_access.group": "Early group",
  "early_access.starts_at": "Early start",
  max_quantity: "Most per claim",
  max_per_buyer: "Most per buyer",
  path_ttl_seconds: "Seconds to claim after the captcha",
  tolerance: "Claims per unit",
  only_group: "Only for group",
  listed: "On the front page",
  sign_in_url: "Sign-in address",
  checkout_url: "Checkout address",
  pay_within_seconds: "Time to pay",
  "brand.name": "Brand name",
  "brand.color": "Brand colour",
  "brand.logo_url": "Logo address",
  "brand.links": "Links",
  sku: "SKU",
  list_price: "Former price",
  pay_by: "Deadline",
};

const UNKNOWN_OUTCOME = "so it may or may not have worked. It is safe to try again.";
/** @type {Record<string, string>} */
const REFUSALS = {
  no_answer: `The worker did not answer, ${UNKNOWN_OUTCOME}`,
  unavailable: `The worker lost touch with Redis or Postgres, ${UNKNOWN_OUTCOME}`,
  unauthenticated: "That key or token is not valid.",
  precondition_failed: "Someone else has just changed this. Close this and look again.",
  already_paid: "The order has been paid meanwhile. Close this and look again.",
  too_large: "That is more than the worker takes at once.",
};
const FIELD_AT_FAULT = /^([a-z_]+(?:\[\d+\]|\.[a-z_]+)*): (.*)$/;
const API_NAME = /\b[a-z]+(?:_[a-z]+)+(?:\.[a-z_]+)?\b/g;
const ITEM_FIELD = /^items\[(.*)\]\.(\w+)$/;
const TIME = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {string} name Such as `sold_out`. */
export function spaced(name) {
  return name.replace(/_/g, " ");
}

/**
 * @param {string} field
 * @returns {string}
 */
export function labelOf(field) {
  const [, sku, ofItem] = ITEM_FIELD.exec(field) || [];
  return ofItem ? `${labelOf(ofItem)} of ${sku}` : LABELS[field] || capitalised(spaced(field));
}

/** @param {string} text */
export function asSentence(text) {
  const plain = text.replace(API_NAME, (name) => (LABELS[name] ? `“${LABELS[name]}”` : name));
  const withoutFlags = plain
    .replace(/ \(--[a-z-]+\)/g, "")
    .replace("with --column", "under “Column”");
  return capitalised(withoutFlags.replace(/`/g, "")).replace(/[^.?]$/, "$&.");
}

/**
 * @param {unknown} error
 * @returns {{field: string, cure: string} | null}
 */
export function fieldAtFault(error) {
  if (!(error instanceof Problem)) return null;
  if (error.code === "sale_exists") return { field: "id", cure: error.message };
  const [, field, cure] = FIELD_AT_FAULT.exec(error.message) || [];
  return field ? { field, cure: asSentence(cure) } : null;
}

/** @param {unknown} error Of an action. */
export function explain(error) {
  const fault = fieldAtFault(error);
  if (fault) {
    // A refusal names an item by its place, from 0.
    const field = fault.field.replace(
      /^items\[(\d+)\]/,
      (_, place) => `items[item ${Number(place) + 1}]`,
    );
    return `${labelOf(field)}: ${fault.cure}`;
  }
  const refusal = error instanceof Problem && REFUSALS[error.code];
  return refusal || asSentence(error instanceof Error ? error.message : String(error));
}

/** @param {unknown} error Of a read, which has no outcome to be unsure of. */
export function explainUnread(error) {
  const code = error instanceof Problem ? error.code : "no_answer";
  if (code === "no_answer") return "The worker does not answer.";
  if (code === "not_found") return "There is no such sale or order.";
  return code === "unavailable" ? "The worker cannot read this now." : explain(error);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  /** @type {[number, string][]} */
  const units = [
    [86400, "day"],
    [3600, "hour"],
    [60, "minute"],
  ];
  const [length, noun] = units.find(([length]) => seconds >= length) || [1, "second"];
  return counted(Math.round((seconds / length) * 10) / 10, noun);
}

/**
 * @param {string} amount Exact, so it is not made a number.
 * @param {string} currency
 */
export function money(amount, currency) {
  return `${amount} ${currency}`;
}

/**
 * @param {string} field
 * @param {unknown} value
 * @returns {string}
 */
export function valueText(field, value) {
  if (value === undefined || value === null) return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") {
    return field === "pay_within_seconds" ? duration(value) : value.toLocaleString();
  }
  if (typeof value === "string") return TIME.test(value) ? when(value) : value;
  const parts = Object.entries(value).map(([name, part]) =>
    Array.isArray(value) ? valueText(field, part) : `${spaced(name)} ${valueText(name, part)}`,
  );
  return parts.join(", ") || "none";
}
