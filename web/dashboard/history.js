// Who changed what.
import { when } from "./local-time.js";
import { h } from "./nodes.js";
import { buyerPlace } from "./screen.js";
import { live, pager, row, table } from "./widgets.js";
import { capitalised, labelOf, spaced, valueText } from "./words.js";

/** @import {Difference, HistoryEntry} from "./types.js" */

const FOLDED_ABOVE = 4;

/** @param {Difference} difference */
export function changedFields({ before, after }) {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])];
}

/** @param {Difference} difference */
export function changeLines({ before, after }) {
  return changedFields({ before, after }).map((field) => {
    const from = field in before ? `${valueText(field, before[field])} → ` : "";
    return `${labelOf(field)}: ${from}${valueText(field, after[field])}`;
  });
}

/** @param {HistoryEntry} entry */
function changes(entry) {
  const lines = changeLines(entry);
  const list = h("ul", { class: "plain" }, ...lines.map((line) => h("li", {}, line)));
  if (lines.length <= FOLDED_ABOVE) return list;
  return h("details", {}, h("summary", {}, `${lines.length.toLocaleString()} fields`), list);
}

/** @param {HistoryEntry} entry */
function entryRow(entry) {
  const { at, actor, action, order, buyers } = entry;
  const links = (order ? [order] : buyers).map((id) =>
    h("li", {}, h("a", { href: buyerPlace(id) }, id)),
  );
  return row(
    `${at} ${actor} ${action} ${order} ${JSON.stringify(entry.after)}`,
    when(at),
    actor,
    capitalised(spaced(action)),
    h("ul", { class: "plain" }, ...links),
    changes(entry),
  );
}

/** @param {import("./feed.js").Pages<{history: HistoryEntry[]}>} pages */
export function historyTable(pages) {
  const headings = ["When", "Who", "What", "Order or buyers", "Changes"];
  return live(pages, ({ history }) => [
    table("History", headings, history.map(entryRow), "Nothing has been changed yet."),
    pager(pages),
  ]);
}
