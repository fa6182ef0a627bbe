// One buyer's way through one sale. docs/page.md describes it.
//
// Requests in the buyer's name go one at a time, so that no reply can overtake a newer one. Whatever
// comes back goes through `learn`, and whatever is shown comes from `describe`.
import { Clock } from "./clock.js";
import { call, jitter, pause, readPublic } from "./connection.js";
import { claimsOf, firstFacts, learn, openIntent } from "./facts.js";
import { bearingOnResult, resultDelay, saleDelay } from "./pacing.js";
import { describe, offer, opening } from "./view.js";
import { solveWork } from "./work.js";

/** @import {Choice, Facts, Intent, News, Reply, View} from "./types.js" */

/**
 * Keeps a little across reloads.
 * @typedef {{get: (name: string) => any, set: (name: string, value: unknown) => void}} Memory
 * @typedef {{answer: string} | "another" | "accessible"} CaptchaResponse
 */

/** Paths that may run out before one claim is given up. */
const MAX_PATHS = 4;
/** A page that is opened again after this does not claim by itself. */
const INTENT_LIFETIME_MS = 900000;
/** The whole crowd hears of a change within a poll, and need not ask in the same instant. */
const SPREAD_MS = 1000;

/** A change to these is no sign that more will follow, and must not quicken the whole crowd. */
const EVER_CHANGING = ["retry_after_ms", "first_in_line", "ahead"];

/** The shipped nginx keeps an idle connection a little longer than this. */
const CONNECTION_LIFE_MS = 110000;

/** A little over the edge's PICTURE_TIME_MS. A page without the time cannot wait for `not_before`. */
const PICTURE_WAIT_MS = 10200;

/** Thrown into a step that the buyer, or news, has overtaken. */
const OVERTAKEN = new Error("overtaken");

export class Client {
  /**
   * @param {object} options
   * @param {string} options.sale Its id.
   * @param {(view: View) => void} options.onChange
   * @param {string} [options.url] The edge's origin; by default the page's own.
   * @param {Memory} [options.memory] Without one, a reload forgets the session and an unsettled claim.
   */
  constructor({ sale, onChange, url = "", memory = new Map() }) {
    this.url = url;
    this.saleUrl = `${url}/v1/sales/${encodeURIComponent(sale)}`;
    this.onChange = onChange;
    this.memory = memory;
    this.intentsName = `intents:${sale}`;
    this.clock = new Clock(`${url}/v1/time`);
    const kept = memory.get(this.intentsName);
    /** @type {Facts} */
    this.facts = firstFacts(
      kept && Math.abs(Date.now() - kept.at) < INTENT_LIFETIME_MS ? kept.intents : [],
    );
    this.changedAt = { sale: performance.now(), result: performance.now() };
    this.askedAt = performance.now();
    this.path = "";
    this.pathsUsed = 0;
    /** @type {{json: object} | null} Work that a busy edge did not take, and that need not be done again. */
    this.solved = null;
    this.isSigningOut = false;
    this.isLeavingWaitlist = false;
    /** Once asked for, it holds until the buyer cancels. */
    this.isWithoutPicture = false;
    /** Raised to retire the loop that acts for the buyer. */
    this.turn = 0;
    this.saleTurn = 0;
    /** @type {(response: CaptchaResponse) => void} */
    this.respond = () => {};
    /** Ends the wait for the next result. */
    this.hurry = () => {};
  }

  /** @param {string | null} [token] The shop's, to sign in with. */
  start(token) {
    if (token) this.memory.set("token", token);
    this.followSale();
    this.act(() => this.identify());
  }

  stop() {
    this.turn++;
    this.saleTurn++;
  }

  /** For a page that has been away: someone else may have signed in or out meanwhile. */
  refresh() {
    this.followSale();
    if (this.facts.buyer && (this.facts.step || openIntent(this.facts))) return;
    this.act(() => (this.facts.buyer ? Promise.resolve() : this.identify()));
  }

  /** Stops showing the buyer until the server has named them again. */
  forgetBuyer() {
    this.hear({ type: "forget_buyer" });
    this.refresh();
  }

  /** @returns {View} It changes with the clock too, so ask again for each tick of a countdown. */
  view() {
    return describe(this.facts, this.clock.now());
  }

  /** @param {Choice} choice Ignored unless the view offers to buy or to enter. */
  claim(choice) {
    if (!["buy", "enter"].includes(this.view().action)) return;
    this.pathsUsed = 0;
    this.hear({ type: "asked", choice });
    this.act();
  }

  /** @param {CaptchaResponse} response To the view's `picture`. */
  answer(response) {
    this.respond(response);
  }

  /** Gives up a claim that has not been sent. */
  cancel() {
    const intent = openIntent(this.facts);
    if (!intent || intent.state !== "unsent") return;
    this.isWithoutPicture = false;
    this.hear({ type: "gave_up", number: intent.number, note: "" });
    this.act();
  }

  /** @param {string} claim Withdraws a waiting claim, or releases an unpaid order. */
  withdraw(claim) {
    if (this.facts.leaving) return;
    this.isLeavingWaitlist = !this.hasWon(claim);
    this.hear({ type: "leaving", claim });
    this.act();
  }

  signOut() {
    this.isSigningOut = true;
    this.act();
  }

  /**
   * @private
   * @param {News} news
   */
  hear(news) {
    const before = this.facts;
    const after = learn(before, news);
    this.facts = after;
    for (const part of /** @type {const} */ (["sale", "result"])) {
      const [old, fresh] = [before, after].map((facts) =>
        JSON.stringify(facts[part], (name, value) => (EVER_CHANGING.includes(name) ? 0 : value)),
      );
      if (old !== fresh) this.changedAt[part] = performance.now();
    }
    if (before.buyer !== after.buyer) this.path = "";
    if (JSON.stringify(before.intents) !== JSON.stringify(after.intents)) {
      this.memory.set(
        this.intentsName,
        after.intents.length ? { intents: after.intents, at: Date.now() } : undefined,
      );
    }
    // Apart from the loop, so that a fault in drawing cannot stop a claim from being followed.
    Promise.resolve(this.view()).then(this.onChange);
  }

  /** @private */
  async followSale() {
    const turn = ++this.saleTurn;
    while (turn === this.saleTurn) {
      const reply = await readPublic(this.saleUrl);
      if (turn !== this.saleTurn) return;
      const bearing = bearingOnResult(this.facts);
      const isFirst = !this.facts.sale && !this.facts.isSaleMissing;
      this.hear({ type: "sale", reply });
      const { sale, step } = this.facts;
      if (step && !(sale && offer(this.facts, sale, this.clock.now()).action)) this.cancel();
      if (!isFirst && bearing !== bearingOnResult(this.facts))
        setTimeout(() => this.hurry(), Math.random() * SPREAD_MS);
      this.warmUp();
      await pause(
        jitter(saleDelay(this.facts, this.clock.now(), performance.now() - this.changedAt.sale)),
      );
      // `refresh` starts again when the page is back.
      if (sale && typeof document === "object" && document.hidden) return;
    }
  }

  /**
   * Polls have a connection of their own, since they send no cookie. This opens the other one before
   * the start, so that the click waits for no handshake, and the crowd's are spread out.
   * @private
   */
  warmUp() {
    const { buyer, sale } = this.facts;
    const now = this.clock.now();
    if (!buyer || !sale || now === null) return;
    const untilStartMs = Date.parse(opening(this.facts, sale).startsAt) - now;
    const idleMsAtStart = performance.now() - this.askedAt + untilStartMs;
    const isNear = untilStartMs > 0 && untilStartMs < CONNECTION_LIFE_MS;
    if (!isNear || idleMsAtStart < CONNECTION_LIFE_MS) return;
    this.askedAt = performance.now();
    call("GET", `${this.url}/v1/sessions`, { session: this.memory.get("session") });
  }

  /**
   * Retires whatever was being done for the buyer, and goes on from the facts.
   * @private
   * @param {() => Promise<void>} [first]
   */
  async act(first) {
    this.turn++;
    try {
      if (first) await first();
      for (;;) await this.nextStep();
    } catch (error) {
      if (error !== OVERTAKEN) throw error;
    }
  }

  /**
   * @private
   * @template T
   * @param {Promise<T>} work
   */
  async unlessOvertaken(work) {
    const { turn } = this;
    const outcome = await work;
    if (turn !== this.turn) throw OVERTAKEN;
    return outcome;
  }

  /**
   * @private
   * @param {string} method
   * @param {string} url
   * @param {{json?: object, waits?: boolean}} [details]
   */
  ask(method, url, details) {
    this.askedAt = performance.now();
    return this.unlessOvertaken(
      call(method, url, Object.assign({ session: this.memory.get("session") }, details)),
    );
  }

  /**
   * @private
   * @param {number} ms
   */
  rest(ms) {
    const woken = new Promise((resolve) => {
      this.hurry = () => resolve(undefined);
      if (ms < Infinity) setTimeout(resolve, jitter(ms));
    });
    return this.unlessOvertaken(woken);
  }

  /**
   * @private
   * @param {Reply} reply One that was busy.
   */
  backOff(reply) {
    const quietMs = performance.now() - this.changedAt.result;
    return this.unlessOvertaken(
      pause(jitter(Math.max(reply.waitMs, resultDelay(this.facts, null, quietMs) / 2))),
    );
  }

  /** @private */
  async nextStep() {
    const { buyer, leaving, result } = this.facts;
    const intent = openIntent(this.facts);
    if (this.isSigningOut) return this.endSession();
    if (buyer === undefined || (!buyer && this.facts.isResultStale)) return this.identify();
    if (buyer === null) return void (await this.rest(Infinity));
    if (leaving) return this.leave(leaving);
    if (intent && intent.state === "unsent" && result) return this.attempt(intent);
    return this.followResult();
  }

  /** @private */
  async identify() {
    const url = `${this.url}/v1/sessions`;
    const token = this.memory.get("token");
    const created = token && (await this.unlessOvertaken(call("POST", url, { json: { token } })));
    if (created && !created.isBusy) this.memory.set("token", undefined);
    if (created && !created.code) {
      // The session is kept where scripts can read it only if the cookie did not stick.
      this.memory.set("session", created.body.session);
      const byCookie = await this.unlessOvertaken(call("GET", url, {}));
      if (!byCookie.code && byCookie.body.buyer === created.body.buyer)
        this.memory.set("session", undefined);
      return this.hear({ type: "session", reply: created });
    }
    // A link that has run out leaves a good session as it is.
    const reply = created && created.isBusy ? created : await this.ask("GET", url);
    this.hear({ type: "session", reply });
    if (reply.isBusy) return void (await this.backOff(reply));
    if (!reply.code) return;
    if (token) this.hear({ type: "note", note: "token" });
    this.memory.set("session", undefined);
  }

  /** @private */
  async endSession() {
    const reply = await this.ask("DELETE", `${this.url}/v1/sessions`);
    this.isSigningOut = false;
    if (!reply.code) this.memory.set("session", undefined);
    this.hear({ type: "signed_out", reply });
  }

  /** @private */
  async followResult() {
    const waits = claimsOf(this.facts.result).some((claim) => claim.status === "queued");
    const reply = await this.ask("GET", `${this.saleUrl}/result`, { waits });
    this.hear({ type: "result", reply });
    if (reply.isBusy) await this.backOff(reply);
    else if (!openIntent(this.facts)) await this.restUntilResultIsDue();
  }

  /** @private */
  restUntilResultIsDue() {
    return this.rest(
      resultDelay(this.facts, this.clock.now(), performance.now() - this.changedAt.result),
    );
  }

  /**
   * @private
   * @param {string} claim
   */
  async leave(claim) {
    if (this.isLeavingWaitlist) return this.checkStillWaiting(claim);
    const reply = await this.ask("DELETE", `${this.saleUrl}/claims/${claim}`);
    this.hear({ type: "left", reply });
    if (this.facts.leaving) await this.unlessOvertaken(pause(jitter(2 * reply.waitMs)));
  }

  /**
   * A buyer who asks to stop waiting must not give up an order that they have not been shown.
   * @private
   * @param {string} claimId
   */
  async checkStillWaiting(claimId) {
    const reply = await this.ask("GET", `${this.saleUrl}/result`);
    this.hear({ type: "result", reply });
    if (reply.isBusy) return void (await this.backOff(reply));
    this.isLeavingWaitlist = false;
    if (this.hasWon(claimId)) this.hear({ type: "won_before_leaving" });
  }

  /**
   * @private
   * @param {string} claimId
   */
  hasWon(claimId) {
    return claimsOf(this.facts.result).some(
      ({ claim, status }) => claim === claimId && status === "won",
    );
  }

  /**
   * After any doubt the result is read first: the claim may have been made, and even have ended.
   * @private
   * @param {Intent} intent
   */
  async attempt(intent) {
    if (!this.path) return this.fetchPath(intent);
    const { choice, number } = intent;
    this.hear({ type: "sending", number });
    const json = number > 1 ? Object.assign({ number }, choice) : choice;
    let reply = await this.ask("POST", this.url + this.path, { json, waits: true });
    // During an upgrade, this page can meet an edge of version 0.1.0, which takes no price.
    if (reply.code === "invalid_request" && reply.body.detail.includes("unknown field `price`")) {
      reply = await this.ask("POST", this.url + this.path, {
        json: { sku: choice.sku, quantity: choice.quantity },
      });
    }
    if (reply.code === "invalid_path") this.path = "";
    this.hear({ type: "claimed", reply, number });
    if (reply.isBusy) await this.backOff(reply);
    else if (reply.code) this.followSale();
    else await this.restUntilResultIsDue();
  }

  /**
   * @private
   * @param {Intent} intent
   */
  async fetchPath({ number, choice: { sku } }) {
    /** @param {string} note */
    const giveUp = (note) => {
      this.hear({ type: "gave_up", number, note });
      this.followSale();
    };
    const { sale } = this.facts;
    if (this.pathsUsed >= MAX_PATHS) return giveUp("invalid_path");
    const attempt =
      sale && sale.captcha === "none" ? { json: {} } : this.solved || (await this.passCaptcha(sku));
    if (!attempt) return giveUp("unsupported");
    if ("json" in attempt) Object.assign(attempt.json, { sku });
    const reply =
      "json" in attempt ? await this.ask("POST", `${this.saleUrl}/path`, attempt) : attempt;
    if (!reply.isBusy) this.solved = null;
    if (reply.isBusy) {
      this.hear(
        reply.code === "rate_limited"
          ? { type: "step", step: "", note: "many_tries" }
          : { type: "unreachable" },
      );
      return void (await this.backOff(reply));
    }
    if (reply.code === "wrong_answer" && this.facts.picture)
      return this.hear({ type: "note", note: reply.code });
    this.pathsUsed++;
    // The sale's captcha may have been changed.
    if (reply.code === "wrong_answer") return void this.followSale();
    if (reply.code && reply.code !== "unauthenticated") return giveUp(reply.code);
    // It names the buyer, who is another if a second tab has changed the cookie.
    this.hear({ type: "session", reply });
    if (!reply.code) this.path = reply.body.path;
  }

  /**
   * @private
   * @param {string} sku
   * @returns {Promise<{json: object} | Reply | null>} What asks for a path; or a refusal; or null if
   *   the browser cannot do the work.
   */
  async passCaptcha(sku) {
    /** @type {Reply | null} */
    let shown = null;

    for (;;) {
      const fresh = await this.ask("POST", `${this.saleUrl}/challenge`, {
        json: { sku, accessible: this.isWithoutPicture },
      });
      // The picture that they have is still good.
      /** @type {boolean} */
      const isOnePictureTooMany = shown !== null && fresh.code === "rate_limited";
      if (fresh.code && !isOnePictureTooMany) return fresh;
      shown = isOnePictureTooMany ? /** @type {Reply} */ (shown) : fresh;
      const { kind, challenge, image } = shown.body;
      if (kind === "pow") return this.work(shown.body);
      if (kind !== "math") return { json: {} };
      const wasWrong = this.facts.note === "wrong_answer" && !isOnePictureTooMany;
      const note = isOnePictureTooMany ? "many_pictures" : wasWrong ? "wrong_answer" : "";
      this.hear({ type: "step", step: "captcha", picture: image, note });
      /** @type {CaptchaResponse} */
      const response = await this.unlessOvertaken(
        new Promise((resolve) => (this.respond = resolve)),
      );
      if (typeof response === "object") return { json: { challenge, answer: response.answer } };
      this.isWithoutPicture = response === "accessible";
      if (this.isWithoutPicture) shown = null;
      this.hear({ type: "note", note: "" });
    }
  }

  /**
   * @private
   * @param {{challenge: any, not_before?: string}} issued
   */
  async work({ challenge, not_before }) {
    const { turn } = this;
    const earliest = pause(not_before ? PICTURE_WAIT_MS : 0);
    this.hear({ type: "step", step: "solving" });
    const solving = solveWork(challenge.parameters, () => turn === this.turn).catch(() => null);
    const answer = await this.unlessOvertaken(solving);
    if (!answer) return null;
    await this.unlessOvertaken(earliest);
    this.solved = { json: { challenge, answer } };
    return this.solved;
  }
}
