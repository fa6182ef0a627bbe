// What the client does when the buyer's view of a claim is out of date.
import assert from "node:assert/strict";
import { test } from "node:test";

import { World } from "./world.js";

const RULES = { startsInMs: -1000, hasStandby: true, retries: 1, captcha: "none", skewMs: 0 };

async function withClaim(stock, check) {
  const world = new World({ ...RULES, stock }, () => {});
  try {
    await world.wait(200);
    world.client.claim({ sku: "a", quantity: 1, price: "5.00" });
    await world.wait(2000);
    await check(world, world.edge.claims[0]);
  } finally {
    world.end();
  }
}

test("leaving the waitlist keeps an order that was won meanwhile", () =>
  withClaim(0, async (world, claim) => {
    assert.equal(world.client.view().claims[0].screen, "standby");
    world.edge.set(claim, "won");
    world.client.withdraw(claim.id);
    await world.wait(1000);
    assert.equal(claim.status, "won");
    assert.equal(world.client.view().note, "won_meanwhile");
  }));

test("a deadline does not read as over while the edge is unreachable", () =>
  withClaim(1, async (world, claim) => {
    world.network = "down";
    world.edge.isWorkerUp = false;
    await world.wait(claim.payBy - world.edge.now() + 5000);
    assert.equal(world.client.view().claims[0].screen, "won");
  }));
