// The list of sales.
import { jitter, pause, readPublic } from "../client/connection.js";
import { byId, el, update, webUrl } from "../shared/dom.js";
import { drawBrand } from "./brand.js";
import { storage } from "./memory.js";
import { bestOf, money, setUpLanguage, site, t, when } from "./text.js";

/**
 * @typedef {object} Teaser
 * @property {string} id
 * @property {string} title
 * @property {Record<string, string>} titles By language.
 * @property {string | null} image_url
 * @property {string} state
 * @property {boolean} takes_entries
 * @property {boolean} standby_only
 * @property {string} starts_at
 * @property {string} currency
 * @property {string} lowest_price
 * @property {string} highest_price
 *
 * @typedef {{sales: Teaser[], next: number | null}} FrontPage
 */

const REFRESH_MS = 10000;
const RETRY_MS = 2000;

/** @param {number} page */
function addressOf(page) {
  const query = new URLSearchParams(location.search);
  query.set("page", String(page));
  return `/?${query}`;
}

/** @param {Teaser} sale */
function card(sale) {
  const image = webUrl(sale.image_url);
  const price = money(sale.lowest_price, sale.currency);
  const badge = sale.takes_entries
    ? "draw"
    : sale.standby_only
      ? "waiting_list"
      : `state_${sale.state}`;
  return el(
    "a",
    { class: "panel", href: `/s/${sale.id}${location.search}` },
    el(
      "div",
      { class: image ? "picture" : "picture blank" },
      image && el("img", { src: image, alt: "", loading: "lazy" }),
    ),
    el("span", { class: "badge", "data-state": sale.state }, t(badge)),
    el("h2", {}, sale.titles[bestOf(Object.keys(sale.titles)) || ""] || sale.title),
    el(
      "div",
      { class: "price" },
      sale.lowest_price === sale.highest_price ? price : t("from", { price }),
    ),
    sale.state === "upcoming" && el("p", {}, when(sale.starts_at)),
  );
}

/** @param {FrontPage} page */
function list({ sales, next }) {
  if (!sales.length) return [el("p", {}, t("no_sales"))];
  return [
    el("div", { class: "cards" }, ...sales.map(card)),
    next && el("p", {}, el("a", { id: "more", href: addressOf(next) }, t("more_sales"))),
  ];
}

async function main() {
  await setUpLanguage(storage("localStorage"));
  drawBrand(null, (label) => label);
  let number = Number.parseInt(new URLSearchParams(location.search).get("page") || "") || 1;
  /** @type {FrontPage | null} */
  let page = null;
  for (;;) {
    const { body, code } = await readPublic(`/v1/front/${number}`);
    if (code === "not_found" && number !== 1) {
      // The list has become shorter.
      number = 1;
      continue;
    }
    // An old list is better than none.
    page = code ? page : body;
    const shown = page;
    update(byId("main"), [shown, Boolean(code)], () => [
      el("h1", {}, site.brand.name || t("site")),
      location.pathname !== "/" && el("p", { class: "notice" }, t("no_such_page")),
      code && el("p", { class: "notice" }, t("offline")),
      ...(shown ? list(shown) : []),
    ]);
    await pause(jitter(shown ? REFRESH_MS : RETRY_MS));
  }
}

main();
