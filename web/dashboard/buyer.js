// Support's view of one buyer, over all sales.
import { call, givesSupport, isAdmin, salePath, withQuery } from "./api.js";
import { ask } from "./dialog.js";
import { Feed } from "./feed.js";
import { changeLines } from "./history.js";
import { when } from "./local-time.js";
import { h } from "./nodes.js";
import { formatClaimedItem, orderTable } from "./orders.js";
import { buyerPlace, go, showSuccess } from "./screen.js";
import { badge, button, downloadButton, live, panel, row, table, toolbar } from "./widgets.js";
import { capitalised, counted, money, spaced } from "./words.js";

/**
 * @import {BuyerInSale, Dossier, Outcome} from "./types.js"
 * @typedef {{at: string, sale: string | null, text: string, isEnding?: boolean}} Moment
 */

/** The log of outcomes is searched from end to end. */
const OUTCOMES_EVERY_MS = 15000;
/** @type {Record<string, string>} By the claim's status. */
const CLAIM_ENDINGS = { lost: "lost", withdrawn: "was withdrawn", cancelled: "was cancelled" };
export const WHAT_BLOCKING_DOES =
  "They can claim nothing more in this sale, and lose their unpaid orders and their place in line. Paid orders stand.";

/**
 * @param {string} buyer
 * @param {BuyerInSale} part
 */
function blockButton(buyer, { sale, title, blocked, claims }) {
  // The ids under which they claimed, which what was typed may spell differently.
  const buyers = [...new Set([buyer, ...claims.map((claim) => claim.buyer)])];
  const verb = blocked ? "Lift the block" : "Block";
  return button(verb, () =>
    ask({
      title: blocked ? `Let ${buyer} take part in ${title}?` : `Block ${buyer} in ${title}?`,
      text: [blocked ? "What the block cancelled stays cancelled." : WHAT_BLOCKING_DOES],
      verb,
      action: () => call(blocked ? "DELETE" : "POST", `${salePath(sale)}/blocked`, { buyers }),
    }),
  );
}

/** @param {string} buyer */
function erase(buyer) {
  ask({
    title: `Erase ${buyer}?`,
    text: [
      "Their id, addresses and payment references go from every sale, and so does any block. Totals stay. This cannot be undone.",
      "Unpaid orders are cancelled. Ship paid ones first: nothing says whose they are afterwards.",
    ],
    verb: "Erase for good",
    async action() {
      const { sales, claims } = await call("POST", "/buyers/erase", { buyer });
      showSuccess(
        sales
          ? `Erased ${counted(claims, "claim")} in ${counted(sales, "sale")}.`
          : "No sale had a claim or a list entry under that id.",
      );
      go("");
    },
  });
}

/**
 * @param {string} buyer
 * @param {BuyerInSale} part
 */
function salePanel(buyer, part) {
  const items = Object.values(part.items);
  const claims = part.claims.map((claim) =>
    row(
      claim.claim,
      when(claim.claimed_at),
      formatClaimedItem(claim, items),
      claim.sku in part.items && money(part.items[claim.sku].price, part.currency),
      badge(claim.status),
      spaced(claim.reason || ""),
      claim.address,
    ),
  );
  return panel(
    `in-${part.sale}`,
    part.title,
    toolbar(
      h("a", { href: `#${part.sale}` }, part.sale),
      part.blocked && badge("blocked"),
      part.groups.length > 0 && h("span", {}, `Member of ${part.groups.join(", ")}`),
      givesSupport() && blockButton(buyer, part),
    ),
    part.orders.length > 0 && orderTable(part.orders, items),
    table(
      "Claims",
      ["Claimed", "Item", "Price now", "Result", "Why", "From"],
      claims,
      "They have no claim.",
    ),
  );
}

/**
 * @param {Dossier} dossier
 * @param {Outcome[]} outcomes
 */
function moments({ sales, history }, outcomes) {
  /** @type {Moment[]} */
  const all = [];
  for (const { sale, claims, orders } of sales) {
    // Its item is not named, since a later change would be read back into it.
    for (const { claimed_at } of claims) all.push({ at: claimed_at, sale, text: "Made a claim" });
    for (const claim of claims.filter(({ status }) => status in CLAIM_ENDINGS)) {
      const order = orders.find(({ id }) => id === claim.order);
      // A claim that lost at once, or ended under version 0.2.0, has no end time.
      const at = claim.ended_at || (order ? order.paid_at || order.created_at : claim.claimed_at);
      const subject = order ? `Order ${order.id}` : "The claim";
      const reason =
        claim.reason && claim.reason !== claim.status ? `: ${spaced(claim.reason)}` : "";
      all.push({
        at,
        sale,
        text: `${subject} ${CLAIM_ENDINGS[claim.status]}${reason}`,
        isEnding: true,
      });
    }
    for (const { id, state, created_at, paid_at, pay_by } of orders) {
      all.push({ at: created_at, sale, text: `Won order ${id}` });
      if (paid_at) all.push({ at: paid_at, sale, text: `Paid order ${id}` });
      if (state === "expired" && pay_by)
        all.push({ at: pay_by, sale, text: `Order ${id} expired` });
    }
  }
  for (const entry of history) {
    const { at, sale, action, actor, order } = entry;
    const detail = order ? `, order ${order}. ${changeLines(entry).join("; ")}` : "";
    all.push({ at, sale, text: `${capitalised(spaced(action))} by ${actor}${detail}` });
  }
  for (const { at, sale, route, status, code, request_id } of outcomes) {
    const answer = code ? `refused, ${spaced(code)}` : `answered ${status}`;
    all.push({ at, sale, text: `Request ${request_id} (${route}): ${answer}` });
  }
  return all.sort(
    (a, b) =>
      Date.parse(a.at) - Date.parse(b.at) ||
      Number(Boolean(a.isEnding)) - Number(Boolean(b.isEnding)),
  );
}

/** @param {{buyers: string[], is_complete: boolean}} matches */
function renderMatches({ buyers, is_complete }) {
  const links = buyers.map((buyer) => h("li", {}, h("a", { href: buyerPlace(buyer) }, buyer)));
  return [
    links.length ? h("ul", {}, ...links) : h("p", {}, "None was found."),
    !is_complete && h("p", {}, "There may be more. Type a longer part, or the whole id."),
  ];
}

/**
 * @param {string} sought A buyer or an order id, as it was typed.
 * @returns {import("./screen.js").View}
 */
export function buyerView(sought) {
  const path = withQuery("/buyers", { buyer: sought });
  /** @type {Feed<Dossier>} */
  const brief = new Feed(() => `${path}&brief=true`);
  /** @type {Feed<Dossier>} */
  const whole = new Feed(() => path, { intervalMs: OUTCOMES_EVERY_MS, isCostly: true });
  // It reads through all claims, so it runs once, and only if no buyer has the exact id.
  const isUnknown = () => Boolean(brief.data && !brief.data.sales.length);
  const searchPath = withQuery("/buyer-ids", { contains: sought.trim() });
  /** @type {Feed<{buyers: string[], is_complete: boolean}>} */
  const matches = new Feed(() => (isUnknown() ? searchPath : null), { intervalMs: Infinity });

  /** @param {Dossier} dossier */
  function draw(dossier) {
    const buyer = dossier.buyer.trim();
    const rows = moments(dossier, whole.data ? whole.data.outcomes : []).map(
      ({ at, sale, text }, place) => row(String(place), when(at), sale, text),
    );
    return [
      h("h1", {}, buyer),
      toolbar(
        downloadButton("Export all we hold", path, "buyer.json"),
        isAdmin() && button("Erase", () => erase(dossier.buyer)),
      ),
      !dossier.sales.length && h("p", {}, "They have no claim in any sale, and are on no list."),
      isUnknown() &&
        panel("matches", "Buyers whose id contains this", live(matches, renderMatches)),
      ...dossier.sales.map((part) => salePanel(buyer, part)),
      panel("timeline", "Timeline", table("Timeline", ["When", "Sale", "What"], rows, "Nothing.")),
    ];
  }

  return { feeds: [brief, whole, matches], draw: () => [live(brief, draw)] };
}
