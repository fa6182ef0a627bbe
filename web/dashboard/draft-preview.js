// What a draft comes to for buyers, shown beside the form.
import { webUrl } from "../shared/dom.js";
import { timeHint } from "./fields.js";
import { h } from "./nodes.js";
import { buyersLink } from "./sale-actions.js";
import { panel } from "./widgets.js";
import { counted } from "./words.js";

/** @import {Draft} from "./draft.js" */

const MOST_PRODUCTS_SHOWN = 8;

/** @param {Draft} draft */
function productLines({ rows, typed: sale }) {
  /** @type {Map<string, import("./fields.js").Typed[]>} */
  const products = new Map();
  for (const { typed } of rows.filter((row) => row.typed.name)) {
    const name = typed.product || typed.name;
    products.set(name, [...(products.get(name) || []), typed]);
  }
  const lines = [...products].map(([name, items]) => {
    const prices = [...new Set(items.map((item) => item.price))].join(" or ");
    const kinds = items.length > 1 ? ` in ${items.length} kinds` : "";
    const stock = items.reduce((sum, item) => sum + (Number(item.stock) || 0), 0);
    return `${name}${kinds}: ${counted(stock, "unit")} at ${prices} ${sale.currency.toUpperCase()}`;
  });
  const more = lines.length - MOST_PRODUCTS_SHOWN;
  return more > 0 ? [...lines.slice(0, MOST_PRODUCTS_SHOWN), `and ${more} more`] : lines;
}

/** @param {import("./fields.js").Typed} sale */
function ruleLines(sale) {
  const [start, end, draw] = [sale.starts_at, sale.ends_at, sale.draw_at].map(timeHint);
  const minutes = sale.pay_within_seconds;
  const hasDeadline = /\d/.test(minutes);
  return [
    start && end && `On sale from ${start} to ${end}.`,
    draw ? `Entries are drawn by lot at ${draw}.` : "First come, first served.",
    sale.only_group && `Only for ${sale.only_group}.`,
    `Each buyer gets at most ${sale.max_per_buyer || sale.max_quantity || 1}.`,
    hasDeadline ? `A winner has ${minutes} minutes to pay.` : "Orders never expire.",
    !sale.sign_in_url && "The page has no way to sign in: buyers need a link with a token.",
    !sale.checkout_url && "The page has no way to pay.",
  ];
}

/** @param {Draft} draft */
export function preview(draft) {
  const { typed, rows } = draft;
  const pictures = [typed.image_url, ...rows.map((row) => row.typed.image_url)];
  const picture = pictures.map(webUrl).find(Boolean);
  /** @param {(string | false)[]} lines */
  const list = (lines) => h("ul", {}, ...lines.map((line) => line && h("li", {}, line)));
  return panel(
    "preview",
    "Preview",
    picture && h("img", { src: picture, alt: "The sale's picture" }),
    h("p", {}, typed["brand.name"]),
    h("h3", {}, typed.title || "No title yet"),
    h("p", { class: "description" }, typed.description),
    list(productLines(draft)),
    list(ruleLines(typed)),
    typed.id && h("p", {}, "Buyers' link, once it is saved: ", buyersLink(typed.id.trim())),
  );
}
