// How much a page asks, and how soon it hears, in virtual time.
import assert from "node:assert/strict";
import { test } from "node:test";

import { EVENTS, World } from "./world.js";

const TEN_MINUTES = 600000;
/** Its HTML, script, style, texts and icon. */
const FILES = 5;
const USUAL = { stock: 1, startsInMs: -1000, retries: 1, captcha: "none", skewMs: 0 };

async function inWorld(rules, story) {
  const world = new World({ ...USUAL, ...rules }, () => {});
  try {
    await story(world);
  } finally {
    world.end();
  }
}

async function joinLine(world) {
  await world.wait(200);
  EVENTS.click(world);
  await world.wait(3000);
  assert.equal(world.client.view().claims[0].screen, "standby");
}

test("ten minutes of countdown take 30 requests at most, and the button is on time", () =>
  inWorld({ startsInMs: TEN_MINUTES }, async (world) => {
    await world.wait(TEN_MINUTES - 50);
    assert.equal(world.client.view().action, "");
    await world.wait(100);
    assert.equal(world.client.view().action, "buy");
    // Signing in with a token takes one more.
    assert.ok(FILES + 1 + world.requests.length <= 30, world.requests.join(" "));
  }));

test("the connection for the claim is opened again shortly before the start, once", () =>
  inWorld({ startsInMs: TEN_MINUTES }, async (world) => {
    await world.wait(TEN_MINUTES - 110000);
    world.requests = [];
    await world.wait(100000);
    assert.equal(world.requests.filter((url) => url === "/v1/sessions").length, 1);
  }));

test("a pause is seen before the start, until the last three seconds", async () => {
  for (const beforeStartMs of [300000, 60000, 20000, 7000, 3000]) {
    await inWorld({ startsInMs: TEN_MINUTES }, async (world) => {
      await world.wait(TEN_MINUTES - beforeStartMs);
      EVENTS.pause(world);
      await world.wait(beforeStartMs - 1);
      assert.equal(world.client.view().screen, "paused", `${beforeStartMs} ms before`);
    });
  }
});

test("a page far back in a line that moves reads the gate 12 times in ten minutes at most", () =>
  inWorld({ stock: 0, hasStandby: true, place: 5000 }, async (world) => {
    await joinLine(world);
    world.requests = [];
    setInterval(() => world.edge.firstInLine++, 1000);
    await world.wait(TEN_MINUTES);
    const reads = world.requests.filter((url) => url.endsWith("/result"));
    assert.ok(reads.length <= 12, `${reads.length} reads`);
    assert.ok(world.requests.length <= 40, `${world.requests.length} requests`);
  }));

test("the first in line hears of their win within a second, however long they have waited", async () => {
  for (const waitedMs of [0, 1300, 45700, TEN_MINUTES + 400]) {
    await inWorld({ stock: 0, hasStandby: true, place: 1 }, async (world) => {
      await joinLine(world);
      await world.wait(waitedMs);
      EVENTS.restock(world);
      world.edge.work();
      await world.wait(1000);
      assert.equal(world.client.view().claims[0].screen, "won", `after ${waitedMs} ms`);
    });
  }
});
