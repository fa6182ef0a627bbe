// Draws the buyer's claims, each with what can be done about it.
import { byId, el, update, webUrl } from "../shared/dom.js";
import { labelOf } from "./catalogue.js";
import { buildParentReturnUrl, isSessionFragile, parentPage } from "./memory.js";
import { countdown, getLanguageForLinks, money, t, when, wordsOf } from "./text.js";

/** @import {ClaimView, Sale, View} from "../client/types.js" */

const UNDECIDED = ["queued", "drawing", "leaving", "overdue", "payment_pending"];

/** The claim and the kind of exit that the buyer is being asked to confirm. */
let confirming = "";

/** @param {ClaimView} claim A win ends the question, since it would then be about an order. */
function getConfirmationKey({ claim, wayOut }) {
  return `${wayOut} ${claim}`;
}

/**
 * @param {Sale | null} sale
 * @param {{sku: string, quantity: number}} claimed
 */
export function nameOf(sale, { sku, quantity }) {
  const label = labelOf(sale, sku, wordsOf(sale).name);
  return quantity === 1 ? label : `${label}\u00a0×\u00a0${quantity}`;
}

/**
 * An address of the shop's, with the buyer's language and where to come back to.
 * @param {string | null} address
 * @param {string} returnTo
 * @param {Sale | null} sale
 */
export function shopLink(address, returnTo, sale) {
  if (!webUrl(address)) return null;
  const url = new URL(webUrl(address));
  url.searchParams.set("lang", getLanguageForLinks(sale));
  url.searchParams.set("return_to", parentPage ? buildParentReturnUrl(returnTo) : returnTo);
  return url;
}

/**
 * @param {ClaimView} claim
 * @param {Sale | null} sale
 * @returns {(string | false | null)[]}
 */
function sentences(claim, sale) {
  const { screen, order, ahead, reason } = claim;
  const what = nameOf(sale, claim);
  const isEnded = ["lost", "cancelled"].includes(screen);
  const drawAt = screen === "entered" && claim.countsDownTo;
  const payBy = screen === "won" && claim.countsDownTo;
  // A claim keeps the price at which it was made, so the sale's is never shown beside one.
  const total =
    sale && order && order.unit_price && money(order.unit_price, sale.currency, claim.quantity);
  return [
    t(`${screen}_text`, { what }),
    isEnded && t(`reason_${reason}`),
    claim.mayStillWin && t("runner_up"),
    screen === "standby" &&
      ahead !== null &&
      (ahead ? t("ahead", { count: ahead }) : t("first_in_line")),
    screen === "standby" &&
      sale &&
      sale.standby_until &&
      t("standby_until", { time: when(sale.standby_until) }),
    drawAt && t("draw_at", { time: when(drawAt) }),
    payBy && t("pay_by", { time: when(payBy) }),
    claim.isDeadlineHeld && t("deadline_held"),
    claim.isDeadlineStopped && t("deadline_stopped"),
    order && [total, t("order", { id: order.id })].filter(Boolean).join(" · "),
  ];
}

/**
 * @param {ClaimView} claim
 * @param {View} view
 * @param {(claim: string) => void} withdraw
 * @param {() => void} redraw
 */
function card(claim, { sale }, withdraw, redraw) {
  const { screen, wayOut, order } = claim;
  /** @param {string} id */
  const askAbout = (id) => () => {
    confirming = id;
    redraw();
  };
  const isPayable = ["won", "overdue"].includes(screen);
  const checkout = isPayable && order && shopLink(order.checkout_url, location.href, sale);
  const target = isSessionFragile() ? "_blank" : "_top";
  const question = wayOut &&
    confirming === getConfirmationKey(claim) && [
      el("p", {}, el("strong", {}, t(`${wayOut}_question`, { what: nameOf(sale, claim) }))),
      el("button", { class: "confirm", click: () => withdraw(claim.claim) }, t(wayOut)),
      el("button", { class: "quiet", click: askAbout("") }, t("keep")),
    ];
  const [what, ...details] = sentences(claim, sale).map(
    (sentence) => sentence && el("p", {}, sentence),
  );
  return el(
    "section",
    {
      class: "panel claim",
      "data-screen": screen,
      "data-waiting": String(UNDECIDED.includes(screen)),
    },
    el("h2", { tabindex: "-1" }, t(screen)),
    what,
    checkout &&
      el(
        "a",
        { class: "primary checkout", href: checkout.href, target, rel: "noopener" },
        t("checkout"),
      ),
    claim.countsDownTo &&
      el("p", { class: "countdown", role: "timer", "data-to": claim.countsDownTo }),
    ...details,
    ...(question || [
      wayOut &&
        el(
          "button",
          { class: "quiet leave", click: askAbout(getConfirmationKey(claim)) },
          t(wayOut),
        ),
    ]),
  );
}

/**
 * @param {View} view
 * @param {(claim: string) => void} withdraw
 * @param {() => void} redraw
 */
export function drawClaims(view, withdraw, redraw) {
  const list = byId("claims");
  // What needs paying first, then the newest.
  const newestFirst = view.claims.slice().reverse();
  const claims = newestFirst
    .filter(({ screen }) => screen === "won")
    .concat(newestFirst.filter(({ screen }) => screen !== "won"));
  if (!claims.some((claim) => getConfirmationKey(claim) === confirming)) confirming = "";
  while (list.children.length < claims.length) list.appendChild(el("div", {}));
  while (list.children.length > claims.length)
    list.removeChild(/** @type {Node} */ (list.lastChild));
  claims.forEach((claim, index) => {
    const place = list.children[index];
    const hadFocus = place.contains(document.activeElement);
    const facts = [claim, sentences(claim, view.sale), confirming === getConfirmationKey(claim)];
    if (update(place, facts, () => [card(claim, view, withdraw, redraw)]) && hadFocus) {
      /** @type {HTMLElement} */ (
        place.querySelector(".confirm") || place.querySelector("h2")
      ).focus();
    }
  });
}

/** @param {number | null} now */
export function drawCountdowns(now) {
  for (const timer of Array.from(document.querySelectorAll("[data-to]"))) {
    const time = timer.getAttribute("data-to");
    const left = now === null || !time ? "" : countdown(Date.parse(time) - now);
    update(timer, left, () => [left]);
  }
}
