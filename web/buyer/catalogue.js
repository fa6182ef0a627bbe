// A sale's items as products with options. Touches no page.

/** @import {Item, Sale} from "../client/types.js" */

/**
 * @typedef {object} Picker
 * @property {string} name Empty for one that lists items by their own names.
 * @property {string[]} values
 * @property {(item: Item) => string} valueOf
 * @typedef {{name: string, items: Item[], pickers: Picker[]}} Product
 */

/**
 * @param {string} name
 * @param {Item[]} items
 * @param {Picker["valueOf"]} valueOf
 * @returns {Picker}
 */
function picker(name, items, valueOf) {
  return { name, values: Array.from(new Set(items.map(valueOf))), valueOf };
}

/** @param {Item[]} items Of one product. */
function pickersFor(items) {
  const names = Object.keys(items[0].options || {});
  const byOption = names.map((name) => picker(name, items, (item) => item.options[name]));
  const combinations = new Set(
    items.map((item) => JSON.stringify(names.map((name) => item.options[name]))),
  );
  const areToldApart =
    names.length > 0 &&
    combinations.size === items.length &&
    byOption.every(({ values }) => values.every(Boolean));
  // Colour before size: the options have no order of their own.
  if (areToldApart) return byOption.sort((a, b) => a.values.length - b.values.length);
  return [picker("", items, (item) => item.sku)];
}

/**
 * In the sale's order. Without products, all items are one nameless product.
 * @param {Sale} sale
 * @returns {Product[]}
 */
export function productsOf(sale) {
  const hasProducts = sale.items.some((item) => item.product || item.image_url);
  /** @type {Map<string, Item[]>} */
  const byName = new Map();
  for (const item of sale.items) {
    const hasOptions = Object.keys(item.options || {}).length > 0;
    const name = item.product || (hasProducts && !hasOptions ? item.name : "");
    byName.set(name, (byName.get(name) || []).concat(item));
  }
  return Array.from(byName, ([name, items]) => ({ name, items, pickers: pickersFor(items) }));
}

/**
 * The product's items that fit what has been picked so far.
 * @param {Product} product
 * @param {Map<string, string>} picks By the picker's name.
 */
export function matching({ items, pickers }, picks) {
  const picked = pickers.filter(({ name, values }) => values.includes(picks.get(name) || ""));
  return items.filter((item) =>
    picked.every(({ name, valueOf }) => valueOf(item) === picks.get(name)),
  );
}

/**
 * Names an item in full, as in "Hoodie · Black · M".
 * @param {Sale | null} sale
 * @param {string} sku
 * @param {(original: string) => string} translated
 */
export function labelOf(sale, sku, translated) {
  const item = sale && sale.items.find((item) => item.sku === sku);
  if (!sale || !item) return sku;
  if (!item.product) return translated(item.name);
  const siblings = sale.items.filter((other) => other.product === item.product);
  const details = pickersFor(siblings).map(({ name, valueOf }) =>
    name ? valueOf(item) : item.name,
  );
  const isNamedAlready = details.some((detail) => detail.startsWith(String(item.product)));
  return (isNamedAlready ? details : [item.product, ...details]).map(translated).join(" · ");
}
