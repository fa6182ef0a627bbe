// What an operator can do with a sale as a whole.
import { call, givesSupport, isAdmin, salePath, session } from "./api.js";
import { ask } from "./dialog.js";
import { readField, wholeNumber } from "./fields.js";
import { openBlockDialog, openListDialog } from "./lists.js";
import { fromWallClock, when, zone } from "./local-time.js";
import { h } from "./nodes.js";
import { go } from "./screen.js";
import { button, downloadButton, linkButton, renderToggleButton, toolbar } from "./widgets.js";
import { counted } from "./words.js";

/** @import {Item, Sale} from "./types.js" */

/** @param {string} id */
export function buyersLink(id) {
  const site = session.me && session.me.url;
  const path = `/s/${encodeURIComponent(id)}`;
  if (!site)
    return `${path} on your shop's address. Set the worker's FLASHSALE_URL to see it here.`;
  const href = site + path;
  return h("a", { id: "buyers-link", href, target: "_blank" }, href);
}

/**
 * @param {Sale} sale
 * @param {Item} item
 */
export function setStock({ id, revision }, { sku, name, stock, reserved, paid }) {
  const path = `${salePath(id)}/items/${encodeURIComponent(sku)}/stock`;
  ask({
    title: `Change the stock of ${name}?`,
    text: [
      `It is ${stock.toLocaleString()} now, with ${counted(reserved + paid, "unit")} ordered.`,
    ],
    fields: [{ name: "stock", label: "New total, with what is ordered", required: true }],
    typed: { stock: String(stock) },
    verb: "Set the stock",
    action: (typed) =>
      call("PUT", path, { stock: readField("stock", () => wholeNumber(typed.stock)) }, revision),
  });
}

/** @param {{starts_at: string, early_access?: {starts_at: string} | null}} sale */
export function getEarliestStart({ starts_at, early_access }) {
  return Date.parse(early_access ? early_access.starts_at : starts_at);
}

/**
 * Calls `save` at once, unless the sale would then go on sale.
 * @param {number} startsAt
 * @param {() => Promise<void>} save
 */
export async function confirmImmediateStart(startsAt, save) {
  if (startsAt > Date.now()) return save();
  ask({
    title: "Put it on sale now?",
    text: [
      `Its start, ${when(new Date(startsAt).toISOString())}, has passed. Buyers can claim as soon as it is saved.`,
    ],
    verb: "Start selling now",
    action: save,
  });
}

/** @param {Sale} sale */
function clone(sale) {
  const label = `Start, in ${zone()}`;
  ask({
    title: `Clone ${sale.title}`,
    text: ["The copy has the same items, stock and rules, and none of the buyers or members."],
    fields: [
      { name: "title", required: true },
      { name: "id", hint: "It ends the buyers' link.", required: true },
      {
        name: "starts_at",
        label,
        type: "datetime-local",
        hint: "The other times move with it.",
        required: true,
      },
    ],
    typed: { title: sale.title, id: `${sale.id}-2` },
    verb: "Clone",
    async action(typed) {
      const starts_at = readField("starts_at", () => fromWallClock(typed.starts_at));
      const fields = {
        id: typed.id.trim(),
        title: typed.title.trim(),
        starts_at,
        time_zone: zone(),
      };
      const earlyAccessMs = Date.parse(sale.starts_at) - getEarliestStart(sale);
      await confirmImmediateStart(Date.parse(starts_at) - earlyAccessMs, async () => {
        go((await call("POST", `${salePath(sale.id)}/clone`, fields)).id);
      });
    },
  });
}

/** @param {Sale} sale */
function abort({ id, title, items }) {
  /** @param {"reserved" | "standby"} counter */
  const units = (counter) =>
    counted(
      items.reduce((sum, item) => sum + item[counter], 0),
      "unit",
    );
  ask({
    title: `Abort ${title}?`,
    text: [
      `This cancels the unpaid orders (${units("reserved")}) and the waiting claims (${units("standby")}), and cannot be undone. Paid orders stand. To stop for a while, pause it.`,
    ],
    fields: [{ name: "id", label: `Type ${id} to go on`, required: true }],
    verb: "Abort for good",
    action(typed) {
      readField("id", () => {
        if (typed.id.trim() !== id) throw new Error("that is not this sale's id");
      });
      return call("POST", `${salePath(id)}/abort`);
    },
  });
}

/** @param {Sale} sale */
function remove({ id, title }) {
  ask({
    title: `Delete ${title}?`,
    text: ["Its settings and lists go for good."],
    verb: "Delete",
    async action() {
      await call("DELETE", salePath(id));
      go("");
    },
  });
}

/** @param {Sale} sale */
export function saleActions(sale) {
  const { id, paused, aborted, claims, state } = sale;
  const path = salePath(id);
  const mayChange = isAdmin() && !aborted;
  const mayEndHalt = isAdmin() && Boolean(sale.paused_reason);
  const togglePause = () => call("PATCH", path, { paused: !paused });
  return toolbar(
    (mayChange || mayEndHalt) && renderToggleButton(paused ? "Resume" : "Pause", togglePause),
    mayChange && linkButton("Edit", `#/edit/${id}`),
    isAdmin() && button("Clone", () => clone(sale)),
    givesSupport() && !aborted && button("Block a buyer", () => openBlockDialog(sale)),
    mayChange && button("Load a list", () => openListDialog(sale)),
    downloadButton("Export orders", `${path}/orders.csv`, `${id}-orders.csv`),
    downloadButton("Export claims", `${path}/claims.csv`, `${id}-claims.csv`),
    mayChange && button("Abort", () => abort(sale)),
    isAdmin() && !claims && state !== "open" && button("Delete", () => remove(sale)),
  );
}
