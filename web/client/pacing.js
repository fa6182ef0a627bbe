// When to ask again. A page asks seldom, but never stops while something could still change.
import { claimsOf } from "./facts.js";
import { aheadOf, describe, opening } from "./view.js";

/** @import {Claim, Facts, Sale} from "./types.js" */

const SHORTEST_MS = 2000;
const UNHURRIED_MS = 10000;
const LONGEST_MS = 60000;
/** A start can be brought forward, and a timer cannot run for weeks. */
const LONGEST_TIMER_MS = 900000;
/** A sale that is running can sell out, or reopen, at any moment. */
const RUNNING_SALE_MS = 8000;
/** For a buyer who has nothing to click, unless a unit comes back. */
const BYSTANDER_MS = 30000;
const UNPAID_ORDER_MS = 10000;
const FRONT_OF_LINE_MS = 600;
const PER_PLACE_MS = 1000;
/** Many units can come back at once, so even the last in line may lose only this share of their time to pay. */
const SHARE_OF_DEADLINE = 1 / 10;
/** The result's reasons that a change to the public sale takes away. */
const OF_THE_SALE = ["ended", "paused", "sold_out"];

/**
 * Longer, the longer that nothing has happened.
 * @param {number} quietMs
 * @param {number} longestMs
 */
function easingOff(quietMs, longestMs) {
  return Math.min(SHORTEST_MS + quietMs / 2, longestMs);
}

/**
 * The same for a buyer who could do nothing about the news.
 * @param {number} quietMs
 * @param {number} longestMs
 */
function unhurried(quietMs, longestMs) {
  return Math.min(UNHURRIED_MS + quietMs, longestMs);
}

/**
 * @param {Sale} sale
 * @param {number} now
 */
function drawDelay({ draw, draw_at }, now) {
  if (!draw || !draw_at || draw.state === "drawn") return Infinity;
  const untilDrawMs = Date.parse(draw_at) - now;
  if (untilDrawMs <= 0) return easingOff(-untilDrawMs, RUNNING_SALE_MS);
  // The jitter must not carry it past the draw by much.
  return Math.max(untilDrawMs * 0.8, SHORTEST_MS);
}

/**
 * The public sale has the front of the line, and a cache answers for it.
 * @param {Claim} claim One on standby.
 * @param {Sale} sale
 */
function lineDelay(claim, sale) {
  const seconds = sale.pay_within_seconds;
  const affordableMs = typeof seconds === "number" ? seconds * 1000 * SHARE_OF_DEADLINE : Infinity;
  const byPlaceMs = (aheadOf(claim, sale) || 0) * PER_PLACE_MS;
  return Math.max(Math.min(byPlaceMs, affordableMs), SHORTEST_MS);
}

/**
 * @param {Facts} facts
 * @param {number | null} now
 * @param {number} quietMs Since the sale last changed.
 */
export function saleDelay(facts, now, quietMs) {
  const { sale } = facts;
  if (!sale || facts.isSaleStale || now === null) return easingOff(quietMs / 5, RUNNING_SALE_MS);
  const { state, startsAt } = opening(facts, sale);
  const claims = claimsOf(facts.result);
  const inLine = claims.filter((claim) => claim.status === "standby");
  const forLinesMs = Math.min(...inLine.map((claim) => lineDelay(claim, sale)));
  if (state === "upcoming") {
    // Ever sooner towards the start, so that a late edit or pause is seen in time.
    const nearingMs = Math.max(Math.abs(Date.parse(startsAt) - now) / 2, SHORTEST_MS);
    return Math.min(nearingMs, forLinesMs, unhurried(2 * quietMs, LONGEST_MS));
  }
  const mayAct = !facts.result || state === "paused" || Boolean(describe(facts, now).action);
  const isOver = state === "ended" && claims.every((claim) => claim.result !== 0);
  const usualMs =
    mayAct && !isOver
      ? easingOff(quietMs / 5, RUNNING_SALE_MS)
      : unhurried(quietMs, isOver ? LONGEST_MS : BYSTANDER_MS);
  return Math.min(usualMs, forLinesMs, drawDelay(sale, now));
}

/**
 * @param {Claim} claim
 * @param {Facts} facts
 * @param {number | null} now
 * @param {number} quietMs
 */
function claimDelay(claim, { sale }, now, quietMs) {
  const { status, order } = claim;
  const usualMs = easingOff(quietMs, LONGEST_MS);
  if (status === "queued") return claim.retry_after_ms || SHORTEST_MS;
  if (status === "entered") {
    // The public sale tells when the draw is over.
    const isBeingDrawn = Boolean(sale && sale.draw && sale.draw.seed);
    return isBeingDrawn ? easingOff(quietMs / 2, UNPAID_ORDER_MS) : LONGEST_MS;
  }
  if (status === "standby") {
    const ahead = aheadOf(claim, sale);
    // A small claim can be served past a large one, so even the last in line asks now and then.
    return ahead === null
      ? usualMs
      : Math.min(FRONT_OF_LINE_MS + Math.max(ahead, 0) * PER_PLACE_MS, LONGEST_MS);
  }
  if (!order || order.state !== "reserved") return usualMs;
  // Both usually end within a second.
  if (order.payment_pending || order.deadline_stopped)
    return easingOff(quietMs / 5, UNPAID_ORDER_MS);
  const untilDue = order.pay_by && now !== null ? Date.parse(order.pay_by) - now : Infinity;
  return Math.min(easingOff(quietMs / 5, UNPAID_ORDER_MS), Math.max(untilDue, SHORTEST_MS));
}

/**
 * @param {Facts} facts
 * @param {number | null} now
 * @param {number} quietMs Since the result last changed.
 * @returns {number} Infinity if only a change to the public sale can change it.
 */
export function resultDelay(facts, now, quietMs) {
  const { sale, result } = facts;
  if (facts.isResultStale) return easingOff(quietMs / 5, RUNNING_SALE_MS);
  if (!result) return sale ? SHORTEST_MS : Infinity;
  if (!sale && !facts.isSaleMissing) return RUNNING_SALE_MS;
  const delays = claimsOf(result).map((claim) => claimDelay(claim, facts, now, quietMs));
  const whyNot = result.why_not || "";
  const state = sale && opening(facts, sale).state;
  const isOutdated = OF_THE_SALE.includes(whyNot) && state === "open";
  if (isOutdated || ["blocked", "not_eligible"].includes(whyNot))
    delays.push(easingOff(quietMs, LONGEST_MS));
  if (sale && ["", "not_started"].includes(whyNot)) {
    // They may be blocked meanwhile, or claim on another device. That is rare, so it waits for the rush to pass.
    const untilStart = now === null ? 0 : Date.parse(opening(facts, sale).startsAt) - now;
    delays.push(Math.min(Math.max(untilStart, 0) + LONGEST_MS, LONGEST_TIMER_MS));
  }
  return Math.min(...delays);
}

/**
 * Changes with whatever in the public sale can change this buyer's result.
 * @param {Facts} facts
 */
export function bearingOnResult({ sale, result }) {
  if (!sale) return "";
  const whyNot = result && result.why_not;
  const hasClaims = claimsOf(result).length > 0;
  const isClosed = Boolean(whyNot && OF_THE_SALE.includes(whyNot));
  const isNearFront = claimsOf(result).map((claim) => {
    const ahead = aheadOf(claim, sale);
    return ahead !== null && ahead < 1 && ahead;
  });
  return JSON.stringify([
    // A crowd that has no claim must not all ask at the start, or at the sell-out.
    (hasClaims || isClosed) && [
      sale.state,
      sale.early_access_state,
      sale.items.map((item) => item.sold_out),
    ],
    hasClaims && [sale.draw && sale.draw.state, isNearFront],
    [sale.early_access, sale.only_group, sale.max_per_buyer, sale.max_quantity],
  ]);
}
