// The progress of a sale's draw.
import { salePath } from "./api.js";
import { when } from "./local-time.js";
import { h } from "./nodes.js";
import { downloadButton, notice, toolbar } from "./widgets.js";
import { counted, spaced } from "./words.js";

/** @import {Draw, Sale} from "./types.js" */

/**
 * @param {Sale} sale
 * @param {Draw} draw
 */
function describePhase(sale, draw) {
  if (sale.aborted && draw.state !== "drawn") return "The sale was aborted before its draw.";
  switch (draw.state) {
    case "entering": {
      const unitCount = sale.items.reduce((sum, item) => sum + item.standby, 0);
      return `Entries are open until ${when(sale.draw_at)}. They ask for ${counted(unitCount, "unit")} so far.`;
    }
    case "awaiting_beacon":
      return "Entries have closed. The draw waits for its public random number.";
    case "drawn":
      return draw.result_digest
        ? "The draw is over."
        : "The draw is over, and its proof is being written.";
    default:
      return "Entries have closed, and the units are being given out.";
  }
}

/** @param {Sale} sale */
export function renderDrawProgress(sale) {
  const { draw } = sale;
  if (!draw) return [];
  const values = Object.entries({
    Entries: draw.entries !== null && draw.entries.toLocaleString(),
    "Commitment to the seed": draw.commitment,
    Seed: draw.seed,
    "Digest of the entries": draw.entries_digest,
    "Digest of the result": draw.result_digest,
  }).filter(([, value]) => value);
  const proofPath = `${salePath(sale.id)}/proof`;
  return [
    h("p", { id: "draw-phase" }, describePhase(sale, draw)),
    draw.waiting_because && notice(`The draw is delayed: ${spaced(draw.waiting_because)}.`),
    h(
      "dl",
      { class: "digests" },
      ...values.map(([name, value]) =>
        h("div", { key: name }, h("dt", {}, name), h("dd", {}, value)),
      ),
    ),
    draw.result_digest &&
      toolbar(downloadButton("Download the proof", proofPath, `${sale.id}-proof.json`)),
  ];
}
