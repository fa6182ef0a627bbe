// The view of one sale.
import { isAdmin, salePath } from "./api.js";
import { renderDrawProgress } from "./draw-progress.js";
import { Feed, Pages } from "./feed.js";
import { labelled } from "./fields.js";
import { historyTable } from "./history.js";
import { when } from "./local-time.js";
import { h } from "./nodes.js";
import { orderTable } from "./orders.js";
import { drawReport, timeToSellOut } from "./report.js";
import { buyersLink, saleActions, setStock } from "./sale-actions.js";
import { button, live, notice, pager, panel, row, saleBadge, table, toolbar } from "./widgets.js";
import { counted, money } from "./words.js";

/**
 * @import {HistoryEntry, Order, Report, Sale} from "./types.js"
 * @typedef {{ok: boolean, problems: string[], claims: number, gate_compared: boolean}} Audit
 */

const ITEM_HEADINGS = [
  ...["Item", "SKU", "Price", "Stock", "Free", "Unpaid", "Paid", "Waiting"],
  ...["Wanted by", "Turned away", "Sold out after", "Actions"],
];
/** @type {import("./fields.js").Field} */
const ORDER_FILTER = {
  name: "state",
  label: "Show",
  choices: [
    ["", "All orders"],
    ["reserved", "Reserved, not yet paid"],
    ["paid", "Paid"],
    ["expired", "Expired"],
    ["cancelled", "Cancelled"],
  ],
};
/** @type {import("./fields.js").Field} */
const HISTORY_FILTER = {
  name: "orders",
  label: "Show",
  choices: [
    ["false", "Changes to the sale"],
    ["true", "Also changes to its orders"],
  ],
};

/** @param {Sale} sale */
function heading(sale) {
  return [
    saleBadge(sale),
    h("h1", {}, sale.title),
    h("p", {}, `${when(sale.starts_at)} to ${when(sale.ends_at)}`),
    h("p", {}, "Buyers' link: ", buyersLink(sale.id)),
    ...Object.entries(sale.members).map(([group, count]) =>
      h("p", { key: `group ${group}` }, `Group ${group}: ${counted(count, "member")}`),
    ),
    sale.paused_reason && notice(sale.paused_reason),
    sale.deadlines_stopped_at &&
      notice(`Deadlines are stopped since ${when(sale.deadlines_stopped_at)}: winners cannot pay.`),
    ...(sale.warnings || []).map(notice),
    saleActions(sale),
  ];
}

/**
 * @param {Sale} sale
 * @param {Report | null} report
 */
function itemTable(sale, report) {
  const demand = new Map((report ? report.items : []).map((item) => [item.sku, item]));
  const rows = sale.items.map((item) => {
    const { sku, name, price, stock, free, reserved, paid, standby } = item;
    const figures = demand.get(sku);
    return row(
      sku,
      ...[name, sku, money(price, sale.currency), stock, free, reserved, paid, standby],
      figures && figures.came,
      figures && figures.turned_away,
      figures && timeToSellOut(figures.seconds_to_sell_out),
      isAdmin() && !sale.aborted && button("Set stock", () => setStock(sale, item)),
    );
  });
  return table("Items", ITEM_HEADINGS, rows, "");
}

/** @param {Feed<Audit>} audit */
function auditPanel(audit) {
  /** @param {Audit} found */
  const verdict = ({ ok, claims, gate_compared, problems }) => [
    h(
      "p",
      {},
      h("strong", {}, ok ? "Clean" : "Failed"),
      ` at ${audit.readAt.toLocaleTimeString()}: ${counted(claims, "claim")} checked`,
      gate_compared ? " in Redis and Postgres." : " in Postgres only.",
    ),
    ...problems.map(notice),
  ];
  const again = button("Audit again", () => audit.restart());
  return panel("audit", "Audit", live(audit, verdict), toolbar(again));
}

/**
 * @param {Pages<unknown>} pages
 * @param {import("./fields.js").Field} field
 */
function filterOf(pages, field) {
  const shown = Object.assign({}, pages.filters);
  return toolbar(labelled(field, shown, null, (value) => pages.filter(field.name, value)));
}

/**
 * @param {string} id
 * @returns {import("./screen.js").View}
 */
export function saleView(id) {
  const path = salePath(id);
  /** @type {Feed<Sale>} */
  const sale = new Feed(() => path);
  /** @type {Feed<Report>} */
  const report = new Feed(() => `${path}/report`, { isCostly: true });
  /** @type {Pages<{orders: Order[]}>} */
  const orders = new Pages(`${path}/orders`);
  /** @type {Pages<{history: HistoryEntry[]}>} */
  const history = new Pages(`${path}/history`, { orders: "false" });
  // It reads every row of both stores, so it runs once and then on request.
  /** @type {Feed<Audit>} */
  const audit = new Feed(() => `${path}/audit`, { intervalMs: Infinity });
  audit.poll();

  const details = () => [
    sale.data && sale.data.draw && panel("draw", "Draw", live(sale, renderDrawProgress)),
    panel("report", "Report", live(report, drawReport)),
    panel(
      "items",
      "Items",
      live(sale, (data) => [itemTable(data, report.data)]),
    ),
    panel(
      "orders",
      "Orders",
      filterOf(orders, ORDER_FILTER),
      live(orders, (page) => [
        orderTable(page.orders, sale.data ? sale.data.items : []),
        pager(orders),
      ]),
    ),
    panel("history", "History", filterOf(history, HISTORY_FILTER), historyTable(history)),
    auditPanel(audit),
  ];
  return {
    feeds: [sale, report, orders, history],
    draw: () => [live(sale, heading), ...(sale.data ? details() : [])],
  };
}
