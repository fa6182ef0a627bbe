// The real client, in virtual time, between a buyer, a failing network and the model of an edge.
import FakeTimers from "@sinonjs/fake-timers";

import { Client } from "../client/client.js";
import { ModelEdge } from "./model-edge.js";

const EPOCH = Date.parse("2030-01-01T00:00:00Z");
const WORK_EVERY_MS = 500;
const TRIP_MS = { slow: 2500, usual: 20 };

function toResponse({ status, body }) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  return { status, ok: status < 300, headers: new Map(), json: async () => JSON.parse(text) };
}

export class World {
  constructor(rules, check) {
    const toFake = ["setTimeout", "clearTimeout", "setInterval", "Date", "performance"];
    this.timers = FakeTimers.install({ now: EPOCH + rules.skewMs, toFake });
    this.edge = new ModelEdge(rules, () => EPOCH + performance.now());
    this.check = check;
    this.network = "good";
    this.memory = new Map();
    /** Each with its buyer, and how many claims had been made before it. */
    this.clicks = [];
    this.requests = [];
    globalThis.fetch = (url, options) => this.fetch(url, options);
    let state = 1;
    Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
    setInterval(() => {
      this.edge.work();
      this.check(this.client.view());
    }, WORK_EVERY_MS);
    this.load();
  }

  load() {
    this.client?.stop();
    this.client = new Client({ sale: "drop", memory: this.memory, onChange: this.check });
    this.client.start();
  }

  async fetch(url, { method = "GET", body }) {
    const { network } = this;
    this.requests.push(url);
    const halfTrip = () =>
      new Promise((resolve) => setTimeout(resolve, (TRIP_MS[network] || TRIP_MS.usual) / 2));
    await halfTrip();
    if (network === "down" || (network === "no_time" && url === "/v1/time")) throw new TypeError();
    if (network === "proxy_error") return toResponse({ status: 502, body: "<h1>502</h1>" });
    const reply = this.edge.answer(method, url, body && JSON.parse(body));
    const response = toResponse(reply);
    await halfTrip();
    if (network === "loses_claims_reply" && url.includes("/buy/")) {
      if (this.network === network) this.network = "down";
      throw new TypeError();
    }
    if (network === "hangs") await new Promise(() => {});
    if (network === "unknown") return toResponse({ status: 503, body: { code: "unavailable" } });
    return response;
  }

  wait(ms) {
    return this.timers.tickAsync(ms);
  }

  end() {
    this.client.stop();
    this.timers.uninstall();
  }
}

function eachClaim({ edge }, statuses, change) {
  edge.claims.filter((claim) => statuses.includes(claim.status)).forEach(change);
}

function endAll(world, reason, isAffected) {
  eachClaim(world, ["entered", "standby", "won"], (claim) => {
    if (claim.isPaid || !isAffected(claim)) return;
    world.edge.set(claim, claim.status === "won" ? "cancelled" : "lost", reason);
  });
}

function abandonClick({ clicks }) {
  for (const click of clicks) click.isAbandoned = true;
}

/** What can happen, by name. */
export const EVENTS = {
  click({ client, clicks, edge }) {
    const { action, buyer } = client.view();
    if (!["buy", "enter"].includes(action)) return;
    clicks.push({ buyer, claimsBefore: edge.claims.length, isAbandoned: buyer !== edge.cookie });
    client.claim({ sku: "a", quantity: 1, price: "5.00" });
  },
  answer: ({ client }) => client.answer({ answer: "7" }),
  cancel(world) {
    abandonClick(world);
    world.client.cancel();
  },
  withdraw(world) {
    const claim = world.client.view().claims.find(({ wayOut }) => wayOut);
    if (!claim) return;
    abandonClick(world);
    world.client.withdraw(claim.claim);
  },
  signOut(world) {
    abandonClick(world);
    world.client.signOut();
  },
  otherTabSignsIn(world) {
    abandonClick(world);
    world.edge.cookie = world.edge.cookie === "ann" ? "bo" : "ann";
  },
  reload: (world) => world.load(),
  focus: ({ client }) => client.refresh(),
  clockJumps: ({ timers }) => timers.setSystemTime(Date.now() + 7200000),
  pause: ({ edge }) => (edge.isPaused = !edge.isPaused),
  restock: ({ edge }) => edge.stock++,
  rivalWins: ({ edge }) => edge.free() > 0 && edge.stock--,
  workerStopsOrStarts: ({ edge }) => (edge.isWorkerUp = !edge.isWorkerUp),
  lift: ({ edge }) => edge.blocked.clear(),
  block(world) {
    world.edge.blocked.add("ann");
    endAll(world, "blocked", (claim) => claim.buyer === "ann");
  },
  abort(world) {
    world.edge.isAborted = true;
    endAll(world, "aborted", () => true);
  },
  pay(world) {
    const { edge } = world;
    eachClaim(world, ["won", "expired"], (claim) => {
      const isLatest = edge.claimsOf(claim.buyer).includes(claim);
      if (claim.isPaid || !isLatest || (claim.status === "expired" && edge.free() <= 0)) return;
      claim.isPaid = true;
      edge.set(claim, "won");
    });
  },
  refund: (world) =>
    eachClaim(world, ["won"], (claim) => world.edge.set(claim, "cancelled", "refunded")),
  redisForgets: (world) =>
    eachClaim(world, ["queued"], (claim) =>
      Object.assign(claim, { isForgotten: true, status: "" }),
    ),
};

export const NETWORKS = [
  "good",
  "slow",
  "down",
  "hangs",
  "unknown",
  "proxy_error",
  "no_time",
  "loses_claims_reply",
];
