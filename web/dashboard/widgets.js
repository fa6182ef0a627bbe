// The parts that the dashboard's views share.
import { request } from "./api.js";
import { h } from "./nodes.js";
import { attempt, screen } from "./screen.js";
import { asSentence, explainUnread, spaced } from "./words.js";

/**
 * @import {Feed, Pages} from "./feed.js"
 * @import {Child, Part} from "./nodes.js"
 * @import {Heading} from "./types.js"
 */

/** Long enough for the browser to have saved the file. */
const KEEP_DOWNLOAD_MS = 60000;
/** Longer than a double click or a double tap. */
const TOGGLE_COOLDOWN_MS = 1000;
export const SPREADSHEET_TYPES = ".csv,.tsv,.txt,.xlsx";

let toggleEnabledAt = 0;

/**
 * @param {string} label
 * @param {() => unknown} action
 */
export function button(label, action) {
  // Keyed, so that a press on "Pause" cannot end as a click on "Resume".
  const attributes = { key: label, type: "button", "data-action": label };
  return h("button", Object.assign(attributes, { click: () => attempt(label, action) }), label);
}

/**
 * @param {string} label
 * @param {() => Promise<unknown>} change
 */
export function changeButton(label, change) {
  return button(label, async () => {
    await change();
    await screen.reload();
  });
}

/**
 * For a change whose opposite then takes the button's place, where a second click would undo it.
 * @param {string} label
 * @param {() => Promise<unknown>} change
 */
export function renderToggleButton(label, change) {
  const isCoolingDown = () => performance.now() < toggleEnabledAt;
  const part = button(label, async () => {
    if (isCoolingDown()) return;
    toggleEnabledAt = Infinity;
    try {
      await change();
      await screen.reload();
    } finally {
      toggleEnabledAt = performance.now() + TOGGLE_COOLDOWN_MS;
    }
  });
  part.attributes["aria-disabled"] = isCoolingDown() && "true";
  return part;
}

/** @param {string[]} warnings */
export function renderWarnings(warnings) {
  const entries = warnings.map((warning) => h("li", {}, asSentence(warning)));
  return entries.length > 0 && h("ul", { class: "notice warnings" }, ...entries);
}

/**
 * @param {string} label
 * @param {string} path
 * @param {string} fileName
 */
export function downloadButton(label, path, fileName) {
  return button(label, async () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await (await request("GET", path)).blob());
    link.download = fileName;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), KEEP_DOWNLOAD_MS);
  });
}

/**
 * @param {string} label
 * @param {string} href
 */
export function linkButton(label, href) {
  return h("a", { class: "button", href, "data-action": label }, label);
}

/** @param {...Child} children */
export function toolbar(...children) {
  return h("div", { class: "toolbar" }, ...children);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {...Child} children
 */
export function panel(id, title, ...children) {
  return h("section", { key: id, id, class: "panel" }, h("h2", {}, title), ...children);
}

/** @param {Child} text */
export function notice(text) {
  return h("p", { class: "notice" }, text);
}

/**
 * What a feed has read, marked if it is out of date.
 * @template Data
 * @param {Feed<Data>} feed
 * @param {(data: Data) => Child[]} draw
 */
export function live(feed, draw) {
  if (!feed.data) return h("p", {}, feed.problem ? explainUnread(feed.problem) : "Loading…");
  const isStale = feed.isStale();
  const since = `Out of date: as of ${feed.readAt.toLocaleTimeString()}.`;
  return h(
    "div",
    { class: isStale && "stale" },
    isStale && h("p", { class: "as-of" }, `${since} ${explainUnread(feed.problem)}`),
    !isStale &&
      feed.isOld() &&
      h("p", { class: "as-of" }, `As of ${feed.readAt.toLocaleTimeString()}.`),
    ...draw(feed.data),
  );
}

/** @param {Pages<unknown>} pages */
export function pager(pages) {
  const { cursors, data } = pages;
  const next = data && data.next;
  return (
    Boolean(cursors.length || next) &&
    toolbar(
      cursors.length > 0 && button("Previous", () => pages.turnTo(cursors.slice(0, -1))),
      h("span", {}, `Page ${cursors.length + 1}`),
      next && button("Next", () => pages.turnTo([...cursors, next])),
    )
  );
}

/**
 * @param {string} key What the row is about. It stays the same element for as long as it is shown.
 * @param {...Child} cells
 */
export function row(key, ...cells) {
  /** @param {Child} cell */
  const draw = (cell) => h("td", {}, typeof cell === "number" ? cell.toLocaleString() : cell);
  return h("tr", { key }, ...cells.map(draw));
}

/**
 * @param {string} name For those who cannot see it.
 * @param {string[]} headings
 * @param {Child[]} rows
 * @param {string} whenEmpty
 */
export function table(name, headings, rows, whenEmpty) {
  if (!rows.length) return h("p", {}, whenEmpty);
  // On a phone each row is a card, whose cells repeat their headings.
  for (const { children } of /** @type {Part[]} */ (rows)) {
    children.forEach((cell, index) => {
      /** @type {Part} */ (cell).attributes["data-label"] = headings[index];
    });
  }
  const cells = headings.map((heading) => h("th", { scope: "col" }, heading));
  return h(
    "div",
    { class: "scroll", tabindex: 0, role: "group", "aria-label": name },
    h("table", {}, h("thead", {}, h("tr", {}, ...cells)), h("tbody", {}, ...rows)),
  );
}

/** @param {string} state */
export function badge(state) {
  return h("span", { class: "badge", "data-state": state }, spaced(state));
}

/** @param {Heading} sale */
export function saleBadge({ aborted, paused_reason, state }) {
  return badge(paused_reason ? "halted" : aborted ? "aborted" : state);
}
