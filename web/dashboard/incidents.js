// The open incidents: payments and mail that need a person.
import { call, givesSupport } from "./api.js";
import { ask } from "./dialog.js";
import { when } from "./local-time.js";
import { h } from "./nodes.js";
import { buyerPlace } from "./screen.js";
import { badge, button, live, pager, panel, row, table } from "./widgets.js";

/**
 * @import {Pages} from "./feed.js"
 * @import {Incident} from "./types.js"
 */

const HEADINGS = ["Opened", "Kind", "Sale", "Order and payment", "What to do", "Actions"];

/** @param {Incident} incident */
function confirmResolution({ id, detail }) {
  ask({
    title: "Resolve this incident?",
    text: [detail, "This moves no money and changes no order. Do it once you have dealt with it."],
    verb: "Resolve",
    action: () => call("POST", `/incidents/${id}/resolve`),
  });
}

/** @param {Incident} incident */
function renderIncidentRow(incident) {
  const { id, kind, sale, order, reference, detail, opened_at } = incident;
  return row(
    id,
    when(opened_at),
    badge(kind),
    sale,
    h(
      "div",
      {},
      order && h("a", { href: buyerPlace(order) }, order),
      reference && h("code", {}, reference),
    ),
    detail,
    givesSupport() && button("Resolve", () => confirmResolution(incident)),
  );
}

/** @param {Pages<{incidents: Incident[]}>} pages */
export function renderIncidentsPanel(pages) {
  const hasIncidents =
    Boolean(pages.data && pages.data.incidents.length) || pages.cursors.length > 0;
  return (
    hasIncidents &&
    panel(
      "incidents",
      "Incidents",
      live(pages, ({ incidents }) => [
        table(
          "Incidents",
          HEADINGS,
          incidents.map(renderIncidentRow),
          "There is no open incident.",
        ),
        pager(pages),
      ]),
    )
  );
}
