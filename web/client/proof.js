// Checks a draw's proof for one entrant, as `flashsale verify-draw` does. It cannot check the
// beacon's signature, which needs mathematics that browsers lack.
import { fromHex, toHex } from "./work.js";

/** @import {Draw} from "./types.js" */

/**
 * @typedef {{ticket: string, sku: string, quantity: number, outcome: string}} Entry
 * @typedef {object} Proof
 * @property {string} commitment
 * @property {string} seed
 * @property {string | null} beacon_after
 * @property {{round: number, signature: string} | null} beacon
 * @property {{sku: string, units: number}[]} units
 * @property {number[] | null} bands
 * @property {Entry[]} entries
 * @typedef {{sku: string, rank: number, of: number}} Placing
 */

const TICKET_DIGITS = 32;
/** As many hex digits of a rank as a number holds. */
const RANK_DIGITS = 13;
const RANKS_AT_ONCE = 1000;

/** @param {string} text */
function utf8(text) {
  return new TextEncoder().encode(text);
}

/** @param {BufferSource} bytes */
async function sha256(bytes) {
  return toHex(await crypto.subtle.digest("SHA-256", bytes));
}

/**
 * @param {string} secret
 * @returns {Promise<(name: string) => Promise<number>>} Gives a rank from 0 up to 1.
 */
async function ranker(secret) {
  const method = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", utf8(secret), method, false, ["sign"]);
  return async (name) => {
    const digits = toHex(await crypto.subtle.sign("HMAC", key, utf8(name))).slice(0, RANK_DIGITS);
    return parseInt(digits, 16) / 16 ** RANK_DIGITS;
  };
}

/**
 * @param {Proof} proof
 * @param {string} signature
 */
async function isInBeaconsOrder({ seed, entries }, signature) {
  const rank = await ranker(seed + (await sha256(fromHex(signature))));
  let highest = 0;
  for (let first = 0; first < entries.length; first += RANKS_AT_ONCE) {
    const some = entries.slice(first, first + RANKS_AT_ONCE);
    for (const next of await Promise.all(some.map((entry) => rank(entry.ticket)))) {
      if (next < highest) return false;
      highest = next;
    }
  }
  return true;
}

/**
 * @param {Proof} proof
 * @param {string} buyer
 * @param {string} ticket
 */
async function isInOwnBand({ seed, bands, entries }, buyer, ticket) {
  if (!bands) return false;
  const band = Math.floor((await (await ranker(seed))(buyer)) * bands.length);
  const first = bands.slice(0, band).reduce((sum, size) => sum + size, 0);
  return entries.every(
    (entry, index) => entry.ticket !== ticket || (index >= first && index < first + bands[band]),
  );
}

/**
 * Goes down the ranking, giving out the units again.
 * @param {Proof} proof
 */
export function replay({ units, entries }) {
  const left = new Map(units.map((drawn) => [drawn.sku, drawn.units]));
  /** @type {Map<string, number>} Per item, the smallest quantity that has gone without an order. */
  const passedOver = new Map();
  const found = { isExplained: true, leftOut: 0 };
  for (const { sku, quantity, outcome } of entries) {
    const remaining = (left.get(sku) || 0) - quantity;
    const fits = remaining >= 0;
    const hasOrder = outcome === "won";
    // An abort also ends the standby of those whom the draw had passed over.
    if (!hasOrder && outcome !== "not_won" && (fits || outcome !== "aborted")) {
      found.leftOut += Number(fits);
      continue;
    }
    if (fits) left.set(sku, remaining);
    const isBehindOne = (passedOver.get(sku) || Infinity) <= quantity;
    if (fits ? !hasOrder : hasOrder && isBehindOne) found.isExplained = false;
    if (!hasOrder && !isBehindOne) passedOver.set(sku, quantity);
  }
  return found;
}

/**
 * @param {Proof} proof
 * @param {string} ticket
 * @returns {Placing[]} Each among the entries for its item.
 */
export function placings({ entries }, ticket) {
  const own = entries.filter((entry) => entry.ticket === ticket);
  return own.map((entry) => {
    const rivals = entries.filter((rival) => rival.sku === entry.sku);
    return { sku: entry.sku, rank: rivals.indexOf(entry) + 1, of: rivals.length };
  });
}

/**
 * Needs HTTPS or localhost.
 * @param {Proof} proof
 * @param {Draw} draw As the sale has shown it. What was seen first is the best witness.
 * @param {{buyer: string, ticket: string, salt: string}} entrant
 */
export async function isSound(proof, draw, { buyer, ticket, salt }) {
  const lines = proof.entries
    .map((entry) => `${entry.ticket}\t${entry.sku}\t${entry.quantity}\n`)
    .concat(proof.units.map((drawn) => `units\t${drawn.sku}\t${drawn.units}\n`));
  const undigested = JSON.stringify(Object.assign({}, proof, { result_digest: undefined }));
  const checks = [
    (await sha256(utf8(proof.seed))) === draw.commitment,
    (await sha256(utf8(lines.sort().join("")))) === draw.entries_digest,
    (await sha256(utf8(undigested))) === draw.result_digest,
    (await sha256(utf8(salt + buyer))).slice(0, TICKET_DIGITS) === ticket,
    proof.beacon_after === draw.beacon_after,
    replay(proof).isExplained,
    await (proof.beacon
      ? isInBeaconsOrder(proof, proof.beacon.signature)
      : isInOwnBand(proof, buyer, ticket)),
  ];
  return checks.every(Boolean);
}
