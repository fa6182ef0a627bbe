import assert from "node:assert/strict";
import { test } from "node:test";

import { replay } from "../client/proof.js";

test("a draw of one unit is explained only if its orders follow the ranking", () => {
  for (const [outcomes, expected] of [
    [["won", "not_won"], { isExplained: true, leftOut: 0 }],
    [["won", "won", "aborted"], { isExplained: true, leftOut: 0 }],
    [["blocked", "withdrawn", "won"], { isExplained: true, leftOut: 2 }],
    [["not_won", "won"], { isExplained: false, leftOut: 0 }],
    [["won", "not_won", "won"], { isExplained: false, leftOut: 0 }],
  ]) {
    const entries = outcomes.map((outcome) => ({ sku: "a", quantity: 1, outcome }));
    assert.deepEqual(replay({ units: [{ sku: "a", units: 1 }], entries }), expected, `${outcomes}`);
  }
});
