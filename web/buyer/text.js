// The buyer's language. The words themselves are in web/languages, and only one file of them is loaded.
import { jitter, pause } from "../client/connection.js";
import { byId, el, fill } from "../shared/dom.js";

/** @import {Brand, Sale, Translation} from "../client/types.js" */

const RELOAD_TEXTS_MS = 3000;
const STORAGE_KEY = "flashsale-language";

/**
 * What the edge has written into the page.
 * @type {{brand: Brand, languages: Record<string, string>, origins: string[], folder: string}}
 */
export const site = JSON.parse(String(byId("site").textContent));

/** @type {Record<string, string>} */
let texts = {};
/** The tag of `texts`. */
export let language = "en";
/** What the buyer asked for, best first. A sale may have texts in a language that the page lacks. */
let wanted = ["en"];
/** For dates and numbers. It has the buyer's region, if that is of the same language. */
let locale = "en";

/** @param {string} tag */
function mainPart(tag) {
  return tag.split("-")[0];
}

/** For a way back to this page. The page's own language would end a sale's translation into another. */
export function firstWish() {
  return mainPart(wanted[0]) === mainPart(language) ? language : wanted[0];
}

/** @param {Sale | null} sale The language of its translation, if the page lacks that one. */
export function getLanguageForLinks(sale) {
  const translated = bestOf(Object.keys((sale && sale.translations) || {}));
  return translated && mainPart(translated) !== mainPart(language) ? translated : language;
}

/** @param {string} tag */
function isTraditionalChinese(tag) {
  return /^zh-(hant|tw|hk|mo)\b/.test(tag);
}

/** @param {string[]} offered */
export function bestOf(offered) {
  for (const tag of wanted) {
    const sameLanguage = offered.filter((other) => mainPart(other) === mainPart(tag)).sort();
    const sameScript = sameLanguage.filter(
      (other) => isTraditionalChinese(other) === isTraditionalChinese(tag),
    );
    const found = offered.includes(tag) ? tag : sameScript[0] || sameLanguage[0];
    if (found) return found;
    // The sale's own words may be in the page's language, and are then better than a later wish.
    if (texts.language && mainPart(tag) === mainPart(language)) break;
  }
  return undefined;
}

/**
 * @param {Storage | null} lasting Keeps a language that was asked for, for the way to the shop and back.
 * @param {() => void} [beforeReload] Called when the buyer picks another language.
 */
export async function setUpLanguage(lasting, beforeReload = () => {}) {
  const asked = new URLSearchParams(location.search).get("lang");
  if (asked && lasting) lasting.setItem(STORAGE_KEY, asked);
  const wishes = [
    asked || (lasting && lasting.getItem(STORAGE_KEY)) || "",
    ...navigator.languages,
    navigator.language,
  ];
  wanted = wishes.filter(Boolean).map((tag) => tag.toLowerCase().replace("_", "-"));
  language = bestOf(Object.keys(site.languages)) || "en";
  locale =
    navigator.languages.find((tag) => /^\w+-[A-Z]{2}$/.test(tag) && mainPart(tag) === language) ||
    language;
  while (!texts.language) {
    const loading = fetch(`${site.folder}${language}.json`).then((reply) => reply.json());
    texts = await loading.catch(() => ({}));
    if (!texts.language) await pause(jitter(RELOAD_TEXTS_MS));
  }
  document.documentElement.lang = language.replace(/-\w\w$/, (region) => region.toUpperCase());
  document.documentElement.dir = t("direction");
  document.title = site.brand.name || t("site");
  drawPicker(beforeReload);
}

/** @param {() => void} beforeReload */
function drawPicker(beforeReload) {
  const picker = /** @type {HTMLSelectElement} */ (byId("language"));
  const options = Object.entries(site.languages).map(([tag, name]) =>
    el("option", { value: tag, lang: tag, selected: tag === language }, name),
  );
  fill(picker, ...options);
  picker.setAttribute("aria-label", t("choose_language"));
  picker.hidden = false;
  picker.addEventListener("change", () => {
    beforeReload();
    const url = new URL(location.href);
    url.searchParams.set("lang", picker.value);
    history.replaceState(history.state, "", url.href);
    location.reload();
  });
}

/**
 * @param {string} key
 * @param {Record<string, string | number>} [values]
 * @returns {string} Empty if there is no such text.
 */
export function t(key, values = {}) {
  return (texts[key] || "").replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString(locale));
}

/**
 * A sale's own words, in the buyer's language where it has them.
 * @param {Sale | null} sale
 */
export function wordsOf(sale) {
  const translations = (sale && sale.translations) || {};
  /** @type {Partial<Translation>} */
  const {
    title,
    description,
    names = {},
  } = translations[bestOf(Object.keys(translations)) || ""] || {};
  return {
    title: title || (sale ? sale.title : ""),
    description: description || (sale && sale.description),
    /** @param {string} original */
    name: (original) =>
      Object.prototype.hasOwnProperty.call(names, original) ? names[original] : original,
  };
}

/**
 * @param {string} amount
 * @param {string} currency
 * @param {number} [quantity]
 */
export function money(amount, currency, quantity = 1) {
  const digits = (amount.split(".")[1] || "").length;
  const format = { currency, minimumFractionDigits: digits, maximumFractionDigits: digits };
  return (Number(amount) * quantity).toLocaleString(
    locale,
    Object.assign({ style: /** @type {const} */ ("currency") }, format),
  );
}

/** @param {string} time The zone is named, since the device's may be wrong. */
export function when(time) {
  return new Date(time).toLocaleString(locale, {
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
    timeZoneName: "short",
  });
}

/** @param {number} ms */
export function countdown(ms) {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const days = Math.floor(seconds / 86400);
  return (
    (days ? `${t("days", { count: days })} ` : "") +
    new Date(seconds * 1000).toISOString().slice(11, 19)
  );
}

/** @param {number} seconds In its two largest units, rounded down so that it never promises too much. */
export function duration(seconds) {
  const counts = {
    days: Math.floor(seconds / 86400),
    hours: Math.floor(seconds / 3600) % 24,
    minutes: Math.floor(seconds / 60) % 60,
    seconds: seconds % 60,
  };
  const parts = Object.entries(counts).filter(([, count]) => count > 0);
  return parts
    .slice(0, 2)
    .map(([unit, count]) => t(unit, { count }))
    .join(" ");
}
