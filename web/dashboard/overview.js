// The first view: the sales, the daemons and the webhooks.
import { isAdmin } from "./api.js";
import { Pages } from "./feed.js";
import { labelled } from "./fields.js";
import { renderIncidentsPanel } from "./incidents.js";
import { when } from "./local-time.js";
import { h } from "./nodes.js";
import { daemonsPanel } from "./status.js";
import { WebhooksPanel } from "./webhooks.js";
import { linkButton, live, pager, panel, row, saleBadge, table, toolbar } from "./widgets.js";

/** @import {Incident, Summary} from "./types.js" */

const HEADINGS = [
  "Sale",
  "Id",
  "State",
  "Start",
  "Claims",
  "Stock",
  "Free",
  "Unpaid",
  "Paid",
  "Waiting",
];
const FILTER = { name: "search", label: "Title or id", type: "search" };

/** @param {Summary} sale */
function saleRow(sale) {
  const { id, title, starts_at, claims, stock, free, reserved, paid, standby } = sale;
  const link = h("a", { href: `#${id}` }, title);
  return row(
    id,
    link,
    id,
    saleBadge(sale),
    when(starts_at),
    claims,
    stock,
    free,
    reserved,
    paid,
    standby,
  );
}

/** @returns {import("./screen.js").View} */
export function overview() {
  /** @type {Pages<{summaries: Summary[]}>} */
  const sales = new Pages("/summaries");
  /** @type {Pages<{incidents: Incident[]}>} */
  const incidents = new Pages("/incidents");
  const webhooks = new WebhooksPanel();
  const salesPanel = () =>
    panel(
      "sales",
      "Sales",
      toolbar(
        labelled(FILTER, Object.assign({}, sales.filters), null, (text) =>
          sales.filter("search", text),
        ),
        isAdmin() && linkButton("New sale", "#/new"),
      ),
      live(sales, ({ summaries }) => [
        table("Sales", HEADINGS, summaries.map(saleRow), "There is no sale here yet."),
        pager(sales),
      ]),
    );
  return {
    feeds: [sales, incidents, webhooks.endpoints, webhooks.failing],
    draw: () => [
      h("h1", {}, "Overview"),
      renderIncidentsPanel(incidents),
      salesPanel(),
      daemonsPanel(),
      webhooks.draw(),
    ],
  };
}
