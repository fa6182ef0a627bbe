// Explains a draw, and afterwards tells an entrant their rank and checks it.
import { isSound, placings, replay } from "../client/proof.js";
import { byId, el, update } from "../shared/dom.js";
import { nameOf } from "./claims.js";
import { t, when } from "./text.js";

/** @import {Draw, Sale, View} from "../client/types.js" */

/** A larger proof is fetched only when asked for. */
const MOST_ENTRIES_UNASKED = 10000;
const MEGABYTES_PER_ENTRY = 0.00009;

/** @type {{of: string, state: "checking" | "failed" | "done", lines: string[]}} */
let check = { of: "", state: "done", lines: [] };

/**
 * What this browser was shown before the draw, since an operator could have changed it afterwards.
 * @param {Sale} sale
 * @param {Draw} draw
 * @param {Storage | null} lasting
 * @returns {Draw & {isWitnessed?: boolean}}
 */
function asFirstSeen(sale, draw, lasting) {
  const name = `flashsale-draw-${sale.id}-${sale.starts_at}`;
  const kept = (lasting && lasting.getItem(name)) || "{}";
  const noted = JSON.parse(kept);
  noted.isWitnessed = noted.isWitnessed || !draw.seed;
  for (const field of /** @type {const} */ (["commitment", "entries_digest", "beacon_after"])) {
    noted[field] = noted[field] || draw[field];
  }
  if (lasting && JSON.stringify(noted) !== kept) lasting.setItem(name, JSON.stringify(noted));
  return Object.assign({}, draw, noted);
}

/**
 * @param {Sale} sale
 * @param {Draw & {isWitnessed?: boolean}} draw
 * @param {{buyer: string, ticket: string, salt: string}} entrant
 */
async function findings(sale, draw, entrant) {
  const reply = await fetch(String(sale.proof_url), { credentials: "omit" });
  const proof = await reply.json();
  const ranks = placings(proof, entrant.ticket).map(({ sku, rank, of }) =>
    t("ranked", { rank, of, what: nameOf(sale, { sku, quantity: 1 }) }),
  );
  if (!ranks.length) return [t("not_in_proof")];
  if (!crypto.subtle) return ranks.concat(t("check_unsupported"));
  if (!(await isSound(proof, draw, entrant))) return ranks.concat(t("check_failed"));
  const { leftOut } = replay(proof);
  return ranks.concat(
    t(proof.beacon ? "check_beacon" : "check_seed"),
    leftOut ? t("check_left_out", { count: leftOut }) : [],
    draw.isWitnessed ? [] : t("check_unwitnessed"),
  );
}

/**
 * @param {Draw} draw
 * @param {View} view
 */
function particulars(draw, { sale, ticket }) {
  const values = {
    commitment: draw.commitment,
    seed: draw.seed,
    entries_digest: draw.entries_digest,
    beacon_after: draw.beacon_after,
    result_digest: draw.result_digest,
    ticket: ticket && ticket.ticket,
    salt: ticket && ticket.salt,
  };
  const rows = Object.entries(values).filter(([, value]) => value);
  return [
    el(
      "dl",
      {},
      ...rows.map(([name, value]) =>
        el("div", {}, el("dt", { lang: "en" }, name), el("dd", {}, value)),
      ),
    ),
    sale &&
      sale.proof_url &&
      el("a", { href: sale.proof_url, download: `${sale.id}-proof.json` }, t("download_proof")),
  ];
}

/**
 * @param {View} view
 * @param {Storage | null} lasting
 */
export function drawDraw(view, lasting) {
  const { sale, ticket, buyer } = view;
  const shown = sale && sale.draw;
  byId("draw").hidden = !shown;
  if (!sale || !shown || !sale.draw_at) return;
  // Until the buyer has entered, the operator may still replace the draw with another.
  const draw = ticket ? asFirstSeen(sale, shown, lasting) : shown;
  const subject = ticket && sale.proof_url ? `${ticket.ticket} ${draw.result_digest}` : "";
  const start = async () => {
    if (!ticket || !buyer) return;
    const started = {
      of: subject,
      state: /** @type {const} */ ("checking"),
      lines: [t("checking")],
    };
    check = started;
    const lines = await findings(sale, draw, Object.assign({ buyer }, ticket)).catch(() => null);
    if (check === started)
      check = {
        of: subject,
        state: lines ? "done" : "failed",
        lines: lines || [t("proof_missing")],
      };
  };
  const entries = draw.entries || 0;
  const isStarted = Boolean(subject) && check.of === subject;
  if (subject && !isStarted && entries <= MOST_ENTRIES_UNASKED) start();

  const lines = isStarted ? check.lines : [];
  const offersCheck =
    Boolean(subject) && (isStarted ? check.state === "failed" : entries > MOST_ENTRIES_UNASKED);
  const rules = [
    t("draw_rules", { time: when(sale.draw_at) }),
    t(sale.draw_beacon ? "draw_rules_beacon" : "draw_rules_seed"),
  ];
  update(byId("draw-rules"), [rules, Boolean(draw.seed)], () => [
    el("h2", {}, t("about_draw")),
    ...(draw.seed ? [] : rules.map((rule) => el("p", {}, rule))),
  ]);
  update(byId("draw-check"), [lines, offersCheck], () => [
    ...lines.map((line) => el("p", {}, line)),
    offersCheck &&
      el(
        "button",
        { id: "check", click: start },
        t("check", { size: Math.ceil(entries * MEGABYTES_PER_ENTRY) }),
      ),
  ]);
  update(byId("draw-summary"), 0, () => [t("draw_particulars")]);
  update(byId("draw-particulars"), [draw, ticket, sale.proof_url], () => particulars(draw, view));
}
