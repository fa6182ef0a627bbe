// Orders, and what support can do with one.
import { call, givesSupport, salePath } from "./api.js";
import { ask } from "./dialog.js";
import { readField, wholeNumber } from "./fields.js";
import { fromWallClock, toWallClock, when, zone } from "./local-time.js";
import { h } from "./nodes.js";
import { buyerPlace } from "./screen.js";
import { badge, button, row, table, toolbar } from "./widgets.js";
import { money } from "./words.js";

/** @import {ItemLabel, Order, Sale} from "./types.js" */

const USUAL_EXTENSION_MS = 15 * 60000;
const HEADINGS = ["Buyer and order", "Item", "Each", "State", "Deadline", "Reference", "Actions"];

/** @type {Record<string, Record<string, boolean>>} */
const PAYMENT_OPTIONS = { refund: { refunded: true }, keep: { keep_payment: true } };

/** @param {Order} order */
async function describeRefund({ id }) {
  /** @type {{payments: {provider: string | null}[]}} */
  const { payments } = await call("GET", `/orders/${id}`);
  return payments.some(({ provider }) => provider)
    ? "The storefront sends the refund to the buyer's card."
    : "A refund moves no money by itself: make it where the order was paid.";
}

/**
 * @param {{sku: string, quantity: number}} claimed
 * @param {ItemLabel[]} items
 */
export function formatClaimedItem({ sku, quantity }, items) {
  const item = items.find((item) => item.sku === sku);
  return `${quantity} × ${item && item.name !== sku ? `${item.name} (${sku})` : sku}`;
}

/** @param {Order} order */
function naming({ id, buyer, label, unit_price, currency, sale }) {
  const what = `${label} at ${money(unit_price, currency)}`;
  return h("p", {}, `Order ${id} of `, h("strong", {}, buyer), `: ${what}, in ${sale}.`);
}

/** @param {Order} order */
function confirm(order) {
  ask({
    title: "Mark this order as paid?",
    text: [naming(order), "This takes no money. Do it when you have the payment."],
    fields: [{ name: "reference", label: "The payment's reference", required: true }],
    verb: "Mark as paid",
    action: ({ reference }) =>
      call("POST", `/orders/${order.id}/confirm`, { reference: reference.trim() }),
  });
}

/** @param {Order} order */
function extend(order) {
  const label = `New deadline, in ${zone()}`;
  ask({
    title: "Give more time to pay?",
    text: [naming(order), `It is due at ${when(order.pay_by)}.`],
    fields: [{ name: "pay_by", label, type: "datetime-local", required: true }],
    typed: { pay_by: toWallClock(Date.parse(String(order.pay_by)) + USUAL_EXTENSION_MS) },
    verb: "Extend",
    async action(typed) {
      const payBy = readField("pay_by", () => fromWallClock(typed.pay_by));
      /** @type {Order} */
      const { pay_by } = await call("POST", `/orders/${order.id}/extend`, { pay_by: payBy });
      // The API keeps a later deadline, which may have been set since this dialog opened.
      readField("pay_by", () => {
        if (Date.parse(String(pay_by)) > Date.parse(String(payBy)))
          throw new Error(`The order is already due later, at ${when(pay_by)}. That stands.`);
      });
    },
  });
}

/** @param {Order} order */
async function change(order) {
  /** @type {Sale} */
  const sale = await call("GET", salePath(order.sale));
  /** @type {[string, string][]} */
  const choices = sale.items.map(({ sku, name, price, free }) => [
    sku,
    `${name} (${sku}), ${money(price, sale.currency)}, ${free} free`,
  ]);
  const isPaid = order.state === "paid";
  ask({
    title: "Change this order?",
    text: [
      naming(order),
      "The price per unit stays.",
      isPaid && `It is paid, so a lower quantity is refunded. ${await describeRefund(order)}`,
    ],
    fields: [
      { name: "sku", label: "Item", choices },
      { name: "quantity", hint: `At most ${order.quantity}.`, required: true },
    ],
    typed: { sku: order.sku, quantity: String(order.quantity) },
    getWarning({ sku }) {
      const item = sale.items.find((item) => item.sku === sku);
      if (!item || sku === order.sku || item.price === order.unit_price) return false;
      const [itemPrice, orderPrice] = [item.price, order.unit_price].map((price) =>
        money(price, sale.currency),
      );
      return `${item.name} costs ${itemPrice}, but the order stays at ${orderPrice} a unit. The difference is neither charged nor refunded.`;
    },
    verb: "Change the order",
    action(typed) {
      const quantity = readField("quantity", () => wholeNumber(typed.quantity));
      const refunded = isPaid && quantity < order.quantity;
      const { id, version } = order;
      return call("POST", `/orders/${id}/change`, { sku: typed.sku, quantity, refunded, version });
    },
  });
}

/** @param {Order} order */
async function cancel(order) {
  const isPaid = order.state === "paid";
  /** @type {import("./fields.js").Field[]} */
  const fields = [
    {
      name: "payment",
      label: "The payment",
      choices: [
        ["refund", "Refund it"],
        ["keep", "Keep it, as after a dispute"],
      ],
    },
    {
      name: "restock",
      label: "The units",
      choices: [
        ["true", "Go to the next buyer"],
        ["false", "Are gone: lower the stock"],
      ],
    },
  ];
  ask({
    title: "Cancel this order?",
    text: [
      naming(order),
      isPaid ? await describeRefund(order) : "Its units go to the next buyer.",
      "This cannot be undone.",
    ],
    fields: isPaid ? fields : [],
    typed: { payment: "refund", restock: "true" },
    verb: "Cancel the order",
    action({ payment, restock }) {
      const options = isPaid
        ? Object.assign({ restock: restock === "true" }, PAYMENT_OPTIONS[payment])
        : {};
      return call("POST", `/orders/${order.id}/cancel`, options);
    },
  });
}

/** @param {Order} order */
function actions(order) {
  const { state, pay_by } = order;
  const isLive = state === "reserved" || state === "paid";
  return toolbar(
    (state === "reserved" || state === "expired") && button("Confirm", () => confirm(order)),
    state === "reserved" && pay_by && button("Extend", () => extend(order)),
    isLive && button("Change", () => change(order)),
    isLive && button("Cancel", () => cancel(order)),
  );
}

/** @param {Order} order */
function orderRow(order) {
  return row(
    order.id,
    h("div", {}, h("a", { href: buyerPlace(order.id) }, order.buyer), h("code", {}, order.id)),
    order.label,
    money(order.unit_price, order.currency),
    badge(order.state),
    ["reserved", "expired"].includes(order.state) && when(order.pay_by),
    order.reference,
    givesSupport() && actions(order),
  );
}

/**
 * @param {Order[]} orders
 * @param {ItemLabel[]} items
 */
export function orderTable(orders, items) {
  const labelledOrders = orders.map((order) =>
    Object.assign({ label: formatClaimedItem(order, items) }, order),
  );
  return table("Orders", HEADINGS, labelledOrders.map(orderRow), "There is no order here.");
}
