// Decides what the buyer is shown. `describe` is pure, and guesses at nothing.
import { claimsOf, openIntent } from "./facts.js";

/** @import {Claim, ClaimView, Facts, Sale, View} from "./types.js" */

/** @typedef {Partial<View> & Pick<View, "screen">} Screen */

/** @type {View["screen"][]} */
const PERSONAL_BARS = ["blocked", "not_eligible", "no_retries", "limit_reached"];

/**
 * @param {number | null} now
 * @param {string} time
 */
function hasPassed(now, time) {
  return now !== null && now >= Date.parse(time);
}

/**
 * When the sale starts for this buyer, and its state for them.
 * @param {Facts} facts
 * @param {Sale} sale
 */
export function opening({ result }, sale) {
  const early = sale.early_access;
  const next = result && result.next;
  if (early && next && next.starts_at === early.starts_at) {
    return { state: sale.early_access_state, startsAt: early.starts_at };
  }
  return { state: sale.state, startsAt: sale.starts_at };
}

/**
 * @param {Sale} sale
 * @param {number | null} now
 */
function takesEntries({ draw, draw_at }, now) {
  return Boolean(draw && !draw.seed && draw_at && !hasPassed(now, draw_at));
}

/**
 * What the sale offers, leaving aside who is asking. Closed counts if the sale or the result says so.
 * @param {Facts} facts
 * @param {Sale} sale
 * @param {number | null} now
 * @returns {Screen}
 */
export function offer(facts, sale, now) {
  const { state, startsAt } = opening(facts, sale);
  const said = [state, facts.result && facts.result.why_not];
  if (said.includes("ended")) return { screen: "ended" };
  if (said.includes("paused")) return { screen: "paused" };
  if (hasPassed(now, sale.ends_at)) return { screen: "ended" };
  const available = sale.items.filter((item) => !item.sold_out);
  if (!available.length || said.includes("sold_out")) return { screen: "sold_out" };
  // The clock opens the sale: its cached state may be a second behind.
  if (state === "upcoming" && !hasPassed(now, startsAt)) {
    return { screen: sale.draw ? "upcoming_draw" : "upcoming", time: startsAt, countsDown: true };
  }
  if (takesEntries(sale, now)) {
    return { screen: "draw", action: "enter", time: sale.draw_at, countsDown: true };
  }
  // Until the draw is over, nothing is known to be left.
  const isUndecided = sale.draw && (!sale.draw.seed || (sale.draw.state || "drawn") !== "drawn");
  if (isUndecided) return { screen: "draw_closed" };
  if (available.every((item) => item.standby_only))
    return { screen: "standby_only", action: "buy" };
  return { screen: facts.wasSoldOut ? "reopened" : "open", action: "buy" };
}

/**
 * @param {Facts} facts
 * @param {number | null} now
 * @returns {Screen}
 */
function mainScreen(facts, now) {
  const { sale, buyer, result, step } = facts;
  const intent = buyer && openIntent(facts);
  if (intent && intent.state === "unknown" && (facts.isResultStale || !result)) {
    return { screen: "unknown", claiming: intent.choice };
  }
  const isHolder = claimsOf(result).some((claim) => claim.result >= 0);
  // A sale that has been hidden again is still there for those who hold a claim in it.
  if (!sale && isHolder) return { screen: "holding" };
  if (!sale) return { screen: facts.isSaleMissing ? "not_found" : "loading" };
  if (buyer === undefined || (buyer && !result)) return { screen: "loading" };

  const offered = offer(facts, sale, now);
  if (!result) {
    // A draw's winners come back after it has ended, so signing in is always offered.
    const screen = offered.action && offered.screen !== "draw" ? "signed_out" : offered.screen;
    return Object.assign(offered, { screen, action: "sign_in" });
  }
  if (intent && step) return offered.action ? { screen: step, claiming: intent.choice } : offered;
  if (intent) return { screen: facts.isResultStale ? "busy" : "claiming", claiming: intent.choice };
  if (isHolder && !sale.max_per_buyer) return { screen: "holding" };
  const bar = PERSONAL_BARS.find((screen) => screen === result.why_not);
  return bar && offered.screen !== "ended" ? { screen: bar } : offered;
}

/**
 * The public sale is cheaper to ask than the gate, and so often knows better.
 * @param {Claim} claim
 * @param {Sale | null} sale
 * @returns {number | null} Negative if the line has passed the claim, whose result must be out of date.
 */
export function aheadOf({ sku, place, ahead }, sale) {
  const item = sale && sale.items.find((item) => item.sku === sku);
  if (!item || !place || ahead === null) return null;
  return Math.min(ahead, place - item.first_in_line);
}

/**
 * @param {Claim} claim
 * @param {Facts} facts
 * @param {number | null} now
 * @returns {ClaimView["screen"]}
 */
function claimScreen({ claim, status, order }, { sale, leaving, isResultStale }, now) {
  const isPaused = Boolean(sale && sale.state === "paused");
  if (order && order.state === "paid") return "paid";
  if (order && order.payment_pending) return "payment_pending";
  if (leaving === claim && ["queued", "entered", "standby", "won"].includes(status))
    return "leaving";
  // A result that cannot be read again may mean an outage, which stops deadlines.
  const isStopped = isPaused || isResultStale || Boolean(order && order.deadline_stopped);
  const runningDeadline = order && !isStopped && order.pay_by;
  if (status === "won" && runningDeadline && hasPassed(now, runningDeadline)) return "overdue";
  if (status === "entered" && sale && sale.draw && !isPaused && !takesEntries(sale, now)) {
    return sale.draw.waiting_because ? "draw_delayed" : "drawing";
  }
  return /** @type {ClaimView["screen"]} */ (status);
}

/**
 * @param {Claim} claim
 * @param {Facts} facts
 * @param {number | null} now
 * @returns {ClaimView}
 */
function describeClaim(claim, facts, now) {
  const { sale } = facts;
  const screen = claimScreen(claim, facts, now);
  const isPaused = Boolean(sale && sale.state === "paused");
  const deadline = screen === "won" && claim.order ? claim.order.pay_by : null;
  const awaited = screen === "entered" && sale ? sale.draw_at : deadline;
  // Deadlines stand still in an outage, and nothing tells whether this is one.
  const isDeadlineStopped = Boolean(deadline && claim.order && claim.order.deadline_stopped);
  const isClockRunning = now !== null && !isPaused && !isDeadlineStopped && !facts.isResultStale;
  const ahead = aheadOf(claim, sale);
  const isWaiting = ["entered", "drawing", "draw_delayed", "standby"].includes(screen);
  return {
    claim: claim.claim,
    screen,
    sku: claim.sku,
    quantity: claim.quantity,
    reason: claim.reason,
    ahead: ahead !== null && ahead >= 0 ? ahead : null,
    order: claim.order,
    countsDownTo: isClockRunning ? awaited : null,
    isDeadlineHeld: Boolean(deadline) && isPaused,
    isDeadlineStopped: isDeadlineStopped && !isPaused,
    mayStillWin: Boolean(claim.runner_up),
    wayOut: screen === "won" ? "release" : isWaiting ? "withdraw" : "",
  };
}

/**
 * @param {Facts} facts
 * @param {number | null} now The server's time, or null while it is not known.
 * @returns {View}
 */
export function describe(facts, now) {
  const { sale, result } = facts;
  const intent = openIntent(facts);
  // Beside a new attempt, what became of the last would read as its outcome.
  const claims = claimsOf(result).filter(
    (claim) => !intent || claim.result >= 0 || (claim.number || 1) !== intent.number,
  );
  const next = result && result.next;
  const perClaim = sale ? Math.min(sale.max_quantity, sale.max_per_buyer || Infinity) : 1;
  /** @type {View} */
  const view = {
    screen: "loading",
    action: "",
    time: null,
    countsDown: false,
    maxQuantity: next ? Math.min(next.max_quantity, perClaim) : perClaim,
    claiming: null,
    picture: facts.picture,
    // The same code answers a buyer who has no retries left, which the screen says.
    note:
      facts.note === "already_claimed" && !claims.some((claim) => claim.result >= 0)
        ? ""
        : facts.note,
    isStale: facts.isSaleStale || facts.isResultStale,
    buyer: facts.buyer || null,
    sale,
    claims: claims.map((claim) => describeClaim(claim, facts, now)),
    ticket: (result && result.draw) || null,
  };
  Object.assign(view, mainScreen(facts, now));
  view.countsDown = view.countsDown && now !== null;
  return view;
}
