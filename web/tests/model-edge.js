// A model of the buyer API for one sale of one item. It remembers all that was ever true, and shares
// no code with the client.

const PAY_WITHIN_MS = 120000;
const LIVE = ["queued", "entered", "standby", "won"];

const iso = (ms) => new Date(ms).toISOString();
const refusal = (status, code) => ({ status, body: { code, detail: code } });

export class ModelEdge {
  constructor(rules, now) {
    this.rules = rules;
    this.now = now;
    this.startsAt = now() + rules.startsInMs;
    this.drawAt = rules.isDraw ? this.startsAt + 60000 : null;
    this.endsAt = this.startsAt + 3600000;
    this.stock = rules.stock;
    this.isPaused = false;
    this.isAborted = false;
    this.isDrawn = false;
    this.isWorkerUp = true;
    this.blocked = new Set();
    this.cookie = "ann";
    this.claims = [];
    this.place = rules.place || 4;
    this.firstInLine = 1;
  }

  set(claim, status, reason = null) {
    Object.assign(claim, { status, reason });
    claim.history.push(claim.isPaid && status === "won" ? "paid" : status);
  }

  free() {
    return this.stock - this.claims.filter((claim) => claim.status === "won").length;
  }

  takesEntries() {
    return this.rules.isDraw && !this.isDrawn;
  }

  isSoldOut() {
    return this.free() <= 0 && !this.takesEntries() && !this.rules.hasStandby;
  }

  state() {
    if (this.isAborted || this.now() >= this.endsAt) return "ended";
    if (this.isPaused) return "paused";
    if (this.now() < this.startsAt) return "upcoming";
    return this.isSoldOut() ? "sold_out" : "open";
  }

  decide(claim) {
    if (this.isAborted) this.set(claim, "lost", "aborted");
    else if (this.blocked.has(claim.buyer)) this.set(claim, "lost", "blocked");
    else if (this.takesEntries()) this.set(claim, "entered");
    else if (this.free() > 0) {
      claim.payBy = this.now() + PAY_WITHIN_MS;
      this.set(claim, "won");
    } else if (!this.rules.hasStandby) this.set(claim, "lost", "no_stock");
    else if (claim.status !== "standby") this.set(claim, "standby");
  }

  /** What the worker does with time. */
  work() {
    if (!this.isWorkerUp) return;
    this.isDrawn ||= this.rules.isDraw && !this.isPaused && this.now() >= this.drawAt;
    for (const claim of this.claims) {
      const isDue = claim.status === "won" && !claim.isPaid && this.now() >= claim.payBy;
      const isDrawn = claim.status === "entered" && this.isDrawn;
      if (isDue && !this.isPaused) this.set(claim, "expired");
      else if (isDrawn || ["queued", "standby"].includes(claim.status)) this.decide(claim);
    }
  }

  /** The latest of each number. */
  claimsOf(buyer) {
    const kept = this.claims.filter((claim) => claim.buyer === buyer && !claim.isForgotten);
    return kept.filter((claim) => claim === kept.findLast(({ number }) => number === claim.number));
  }

  barFor(buyer) {
    const live = this.claimsOf(buyer).filter((claim) => LIVE.includes(claim.status));
    const endedOrders = this.claims.filter(
      (claim) => claim.buyer === buyer && ["expired", "cancelled"].includes(claim.status),
    );
    if (this.blocked.has(buyer)) return "blocked";
    if (live.length >= (this.rules.limit || 1)) return "limit_reached";
    return endedOrders.length > this.rules.retries ? "no_retries" : null;
  }

  whyNot(buyer) {
    const closed = { open: null, upcoming: "not_started" };
    return this.barFor(buyer) || (this.state() in closed ? closed[this.state()] : this.state());
  }

  renderClaim(claim) {
    if (!claim) return { result: -1, status: "none", claim: null, order: null, ahead: null };
    const { status } = claim;
    const state = status === "won" ? (claim.isPaid ? "paid" : "reserved") : status;
    return {
      result: status === "won" ? 1 : LIVE.includes(status) ? 0 : -1,
      status,
      claim: claim.id,
      number: claim.number,
      reason: claim.reason,
      sku: "a",
      quantity: 1,
      ahead: status === "standby" ? this.place - this.firstInLine : null,
      place: status === "standby" ? this.place : null,
      order: claim.payBy ? { id: `order-${claim.id}`, state, pay_by: iso(claim.payBy) } : null,
      retry_after_ms: status === "queued" ? 250 : null,
    };
  }

  result(buyer, shown, status = 200) {
    const claims = this.claimsOf(buyer);
    const number = this.rules.limit ? Math.max(0, ...claims.map((claim) => claim.number)) + 1 : 1;
    const next = { number, max_quantity: 1, starts_at: iso(this.startsAt) };
    const body = {
      ...this.renderClaim(shown || claims.at(-1)),
      buyer,
      claims: this.rules.limit ? claims.map((claim) => this.renderClaim(claim)) : undefined,
      why_not: this.whyNot(buyer),
      next: this.barFor(buyer) ? null : next,
    };
    return { status, body };
  }

  sale() {
    const item = {
      sku: "a",
      price: "5.00",
      sold_out: this.isSoldOut(),
      standby_only: this.free() <= 0 && !this.takesEntries(),
      first_in_line: this.firstInLine,
    };
    return {
      id: "drop",
      state: this.state(),
      starts_at: iso(this.startsAt),
      ends_at: iso(this.endsAt),
      items: [item],
      max_quantity: 1,
      max_per_buyer: this.rules.limit,
      captcha: this.rules.captcha,
      draw_at: this.drawAt && iso(this.drawAt),
      draw: this.rules.isDraw ? { commitment: "c", seed: this.isDrawn ? "s" : null } : null,
    };
  }

  claim(buyer, { number = 1 }) {
    const held = this.claimsOf(buyer).find((claim) => claim.number === number);
    if (held && LIVE.includes(held.status)) return this.result(buyer, held);
    const whyNot = this.whyNot(buyer);
    if (whyNot === "blocked") return refusal(403, "not_eligible");
    if (whyNot) return refusal(409, whyNot === "no_retries" ? "already_claimed" : whyNot);
    const claim = { id: String(this.claims.length + 1), buyer, number, history: [] };
    this.claims.push(claim);
    this.set(claim, "queued");
    const reply = this.result(buyer, claim, 202);
    delete reply.body.buyer;
    return reply;
  }

  withdraw(buyer, id) {
    const claim = this.claimsOf(buyer).find((claim) => claim.id === id);
    if (!claim) return refusal(404, "not_found");
    if (claim.isPaid && claim.status === "won") return refusal(409, "already_paid");
    if (!this.isWorkerUp) return this.result(buyer, claim, 202);
    if (claim.status === "won") this.set(claim, "cancelled", "released");
    else if (LIVE.includes(claim.status)) this.set(claim, "withdrawn");
    return this.result(buyer, claim);
  }

  answer(method, path, json) {
    const buyer = this.cookie;
    const [route, detail] = path.split("/").slice(4);
    if (path === "/v1/time") return { status: 200, body: { now: iso(this.now()) } };
    if (path === "/v1/sales/drop") return { status: 200, body: this.sale() };
    if (path === "/v1/sessions" && method === "DELETE") {
      this.cookie = null;
      return { status: 204 };
    }
    if (!buyer) return refusal(401, "unauthenticated");
    if (path === "/v1/sessions") return { status: 200, body: { buyer } };
    if (route === "result") return this.result(buyer);
    if (route === "claims") return this.withdraw(buyer, detail);
    if (route === "buy") {
      return detail === buyer ? this.claim(buyer, json) : refusal(403, "invalid_path");
    }
    if (["upcoming", "ended"].includes(this.state())) return refusal(409, "ended");
    if (route === "challenge") return { status: 200, body: { kind: this.rules.captcha } };
    return { status: 200, body: { buyer, path: `/v1/sales/drop/buy/${buyer}` } };
  }
}
