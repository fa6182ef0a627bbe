// Keeps what the server has said. `learn` is pure, and the only way that facts change.

/** @import {Claim, Facts, Intent, News, Reply, Result} from "./types.js" */

/** Refusals of a claim that have words of their own. For the others, the next result says why. */
const EXPLAINED = [
  "already_claimed",
  "sold_out",
  "not_enough_stock",
  "price_changed",
  "limit_reached",
  "unsupported",
];

/**
 * @param {Intent[]} intents From before a reload.
 * @returns {Facts}
 */
export function firstFacts(intents) {
  return {
    sale: null,
    isSaleMissing: false,
    isSaleStale: false,
    wasSoldOut: false,
    buyer: undefined,
    result: null,
    isResultStale: false,
    intents: intents.map((intent) => withState(intent, "unknown")),
    step: "",
    picture: "",
    leaving: "",
    note: "",
  };
}

/**
 * @param {Result | null} result
 * @returns {Claim[]}
 */
export function claimsOf(result) {
  if (!result) return [];
  return result.claims || (result.status === "none" ? [] : [result]);
}

/**
 * @param {Result | null} result
 * @param {number} number
 */
function claimUnder(result, number) {
  return claimsOf(result).find((claim) => (claim.number || 1) === number);
}

/** @param {Claim | undefined} claim During an upgrade, an edge of version 0.1.0 gives it no id. */
function identity(claim) {
  return claim ? claim.claim || claim.status : "";
}

/** @param {Facts} facts The claim that is not known to have arrived. */
export function openIntent(facts) {
  return facts.intents.find((intent) => intent.state !== "admitted");
}

/**
 * @param {Intent} intent
 * @param {Intent["state"]} state
 * @returns {Intent}
 */
function withState(intent, state) {
  return Object.assign({}, intent, { state });
}

/**
 * @param {Facts} facts
 * @param {string | null} buyer
 * @returns {Partial<Facts>}
 */
function withBuyer(facts, buyer) {
  if (buyer === facts.buyer) return { isResultStale: false };
  // Whoever has been signed out may sign in again, and is then owed their outcome.
  const intents = facts.intents
    .filter((intent) => buyer === null || intent.buyer === buyer)
    .map((intent) => withState(intent, "unknown"));
  return { buyer, intents, result: null, isResultStale: false, step: "", leaving: "", note: "" };
}

/**
 * Redis can forget a claim until it is settled, and a draw's entry looks the same before and after.
 * @param {Intent[]} intents
 * @param {Result} result
 */
function stillOwed(intents, result) {
  /** @type {Intent[]} */
  const owed = [];
  for (const intent of intents) {
    const claim = claimUnder(result, intent.number);
    if (!claim || identity(claim) === intent.before) owed.push(withState(intent, "unsent"));
    else if (["queued", "entered"].includes(claim.status)) owed.push(withState(intent, "admitted"));
  }
  return owed;
}

/**
 * For any reply in the buyer's name that carries a result.
 * @param {Facts} facts
 * @param {Reply} reply
 * @returns {Partial<Facts>}
 */
function withResult(facts, { code, isBusy, body }) {
  if (isBusy) return { isResultStale: true };
  if (code === "unauthenticated") return withBuyer(facts, null);
  if (code) return { isResultStale: false };
  const changes = withBuyer(facts, body.buyer || facts.buyer);
  const intents = stillOwed(changes.intents || facts.intents, body);
  return Object.assign(changes, { result: body, intents });
}

/**
 * @param {Facts} facts
 * @param {number} number
 * @param {string} code Why no claim was made, or "" if the buyer chose so.
 * @returns {Partial<Facts>}
 */
function withoutIntent(facts, number, code) {
  return {
    intents: facts.intents.filter((intent) => intent.number !== number),
    step: "",
    isResultStale: false,
    note: !code || EXPLAINED.includes(code) ? code : "not_taken",
  };
}

/**
 * @param {Facts} facts
 * @param {Reply} reply
 * @returns {Partial<Facts>}
 */
function withSale(facts, { code, body }) {
  if (code === "not_found") return { sale: null, isSaleMissing: true, isSaleStale: false };
  if (code) return { isSaleStale: true };
  const isSoldOut = body.state === "sold_out";
  const isNewlyOpen = Boolean(facts.sale && facts.sale.state === "sold_out" && !isSoldOut);
  return {
    sale: body,
    isSaleMissing: false,
    isSaleStale: false,
    wasSoldOut: facts.wasSoldOut || isSoldOut,
    note: isNewlyOpen && facts.note === "sold_out" ? "" : facts.note,
  };
}

/**
 * @param {Facts} facts
 * @param {News} news
 * @returns {Partial<Facts>}
 */
function changes(facts, news) {
  switch (news.type) {
    case "sale":
      return withSale(facts, news.reply);
    case "session":
      if (news.reply.isBusy) return { isResultStale: true };
      return withBuyer(facts, news.reply.code ? null : news.reply.body.buyer);
    case "result":
      // The sale has gone, or is hidden and they have no claim in it.
      if (news.reply.code === "not_found")
        return { result: null, intents: [], isResultStale: false };
      return withResult(facts, news.reply);
    case "asked": {
      const next = facts.result && facts.result.next;
      const number = next ? next.number : 1;
      const before = identity(claimUnder(facts.result, number));
      /** @type {Intent} */
      const intent = {
        choice: news.choice,
        number,
        buyer: String(facts.buyer),
        before,
        state: "unsent",
      };
      return {
        intents: facts.intents.filter((other) => other.number !== number).concat(intent),
        note: "",
      };
    }
    case "sending":
      return {
        intents: facts.intents.map((intent) =>
          intent.number === news.number ? withState(intent, "unknown") : intent,
        ),
        step: "",
        note: "",
      };
    case "claimed": {
      const { code, isBusy } = news.reply;
      // A proxy may have sent it twice, so a path that has run out does not show that it never arrived.
      const isRefused = code && !isBusy && !["invalid_path", "unauthenticated"].includes(code);
      return isRefused ? withoutIntent(facts, news.number, code) : withResult(facts, news.reply);
    }
    case "gave_up":
      return withoutIntent(facts, news.number, news.note);
    case "step":
      return {
        step: news.step,
        picture: news.picture || "",
        note: news.note || "",
        isResultStale: false,
      };
    case "leaving": {
      const left = claimsOf(facts.result).find((claim) => claim.claim === news.claim);
      const intents = facts.intents.filter((intent) => !left || intent.number !== left.number);
      return { leaving: news.claim, intents, note: "" };
    }
    case "won_before_leaving":
      return { leaving: "", note: "won_meanwhile" };
    case "left": {
      const { status, code, isBusy } = news.reply;
      const ending = isBusy || status === 202 ? {} : { leaving: "", note: code && "not_withdrawn" };
      return Object.assign(ending, withResult(facts, news.reply));
    }
    case "signed_out":
      if (news.reply.code) return { note: "not_signed_out" };
      return Object.assign(withBuyer(facts, null), { intents: [] });
    case "note":
      return { note: news.note };
    case "unreachable":
      return { isResultStale: true, step: "" };
    case "forget_buyer":
      return { buyer: undefined, result: null, step: "" };
  }
}

/**
 * @param {Facts} facts
 * @param {News} news
 * @returns {Facts}
 */
export function learn(facts, news) {
  return Object.assign({}, facts, changes(facts, news));
}
