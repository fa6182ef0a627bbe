// Sends buyers through a rush at a person's pace, and prints what they asked for and what they got.
// load-tests/bench/rush.py starts it, with a plan as its argument.
import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { Tab, totals } from "./tab.js";

/** In seconds, each from the least to the most. */
const REACTION = [0.2, 3];
const READING_THE_SUM = [2, 8];
const LINGERING_WITHOUT_A_CLAIM = [20, 60];
const CHOICE = { sku: "i0", quantity: 1, price: "9.90" };

const plan = JSON.parse(process.argv[2]);
const certificate = readFileSync(plan.certificate);
const { Client } = await import(`${plan.web_directory}/client/client.js`);
const solver = spawn(plan.flashsale, ["load", "solve"], { stdio: ["pipe", "pipe", "inherit"] });
const solutions = createInterface(solver.stdout)[Symbol.asyncIterator]();

/** @param {number[]} range */
function between([least, most]) {
  return least + Math.random() * (most - least);
}

/** @param {number} time In seconds since 1970. */
function until(time) {
  return sleep(Math.max(time * 1000 - Date.now(), 0));
}

/** @param {string} buyer */
function shopToken(buyer) {
  const encode = (json) => Buffer.from(JSON.stringify(json)).toString("base64url");
  const claims = { sub: buyer, aud: "flashsale", exp: Math.floor(Date.now() / 1000) + 300 };
  const signed = `${encode({ alg: "HS256", typ: "JWT" })}.${encode(claims)}`;
  const signature = createHmac("sha256", process.env.FLASHSALE_SHOP_SECRET).update(signed);
  return `${signed}.${signature.digest("base64url")}`;
}

/** @param {{sale: string, buyer: string, challenge: string}} question */
async function solve(question) {
  solver.stdin.write(`${JSON.stringify(question)}\n`);
  return String(JSON.parse((await solutions.next()).value).answer);
}

/**
 * @param {Tab} tab
 * @param {string} sale
 * @param {string} buyer
 */
async function visit(tab, sale, buyer) {
  await tab.load(`/s/${sale}`);
  // The page's own purchase logic, without its rendering.
  const client = new Client({ sale, onChange() {} });
  const getStatus = () => client.facts.result?.status ?? "none";
  client.start(shopToken(buyer));
  await until(plan.starts_at + between(REACTION));
  client.claim(CHOICE);
  await sleep(1000 * between(READING_THE_SUM));
  if (client.view().screen === "captcha") {
    client.answer({ answer: await solve({ sale, buyer, challenge: tab.challenge }) });
  }
  await sleep(1000 * between(LINGERING_WITHOUT_A_CLAIM));
  if (getStatus() !== "none") await until(plan.ends_at);
  return getStatus();
}

const outcomes = {};
const opensAt = Date.now() / 1000;
await Promise.all(
  Array.from({ length: plan.buyers }, async (_, number) => {
    await until(between([opensAt, plan.last_arrives_at]));
    const sale = plan.sales[number % plan.sales.length];
    const tab = new Tab(plan.url, certificate);
    const status = await tab.run(() => visit(tab, sale, `buyer-${number}`));
    tab.close();
    outcomes[status] = (outcomes[status] ?? 0) + 1;
  }),
);
console.log(JSON.stringify({ ...totals, outcomes }));
process.exit();
