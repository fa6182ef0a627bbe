// Something that is read again and again, and knows when it is out of date.
import { call, withQuery } from "./api.js";
import { screen } from "./screen.js";

const USUAL_INTERVAL_MS = 1000;
/** A costly feed waits this many times as long as it reads, so that watching costs a sale little. */
const REST_PER_READ = 10;
const LATE_AFTER_MS = 4000;
const PAGE_SIZE = 25;

/** @template Data */
export class Feed {
  /**
   * @param {() => string | null} path Null while there is nothing to read.
   * @param {{intervalMs?: number, isCostly?: boolean}} options A costly feed reads all of a sale's claims.
   */
  constructor(path, { intervalMs = USUAL_INTERVAL_MS, isCostly = false } = {}) {
    this.isCostly = isCostly;
    this.path = path;
    this.intervalMs = intervalMs;
    /** @type {Data | null} */
    this.data = null;
    /** @type {unknown} Why the last read failed. */
    this.problem = null;
    this.readAt = new Date();
    this.dueAt = 0;
    this.lastTookMs = 0;
    /** The shorter of the last two reads, so that one slow reply changes nothing. */
    this.usualTookMs = 0;
    /** @type {{since: number} | null} */
    this.reading = null;
  }

  isStale() {
    const lateAt = this.reading ? this.reading.since + 2 * this.usualTookMs : Infinity;
    return Boolean(this.problem) || performance.now() > lateAt + LATE_AFTER_MS;
  }

  /** Whether the data is older than its reader would assume. */
  isOld() {
    return Date.now() - this.readAt.getTime() > this.intervalMs + LATE_AFTER_MS;
  }

  /** @param {boolean} [atOnce] The answer to any read that is under way is then dropped. */
  async poll(atOnce) {
    const path = this.path();
    const reading = { since: performance.now() };
    if (!path || (!atOnce && (this.reading || reading.since < this.dueAt))) return;
    this.reading = reading;
    const { data, problem } = await call("GET", path).then(
      (data) => ({ data, problem: null }),
      (problem) => ({ data: this.data, problem }),
    );
    if (this.reading !== reading) return;
    this.reading = null;
    this.data = data;
    this.problem = problem;
    if (!problem) {
      this.readAt = new Date();
      const tookMs = performance.now() - reading.since;
      this.usualTookMs = Math.min(tookMs, this.lastTookMs);
      this.lastTookMs = tookMs;
    }
    const restMs = this.isCostly ? REST_PER_READ * this.usualTookMs : 0;
    // A feed that is read only once still repeats a read that failed.
    const intervalMs = problem ? USUAL_INTERVAL_MS : this.intervalMs;
    this.dueAt = reading.since + Math.max(intervalMs, restMs);
    screen.draw();
  }

  /** For when the path has changed, and what was read answers another question. */
  restart() {
    this.data = null;
    this.problem = null;
    screen.draw();
    return this.poll(true);
  }
}

/** @typedef {{next: string | null}} Paged */

/**
 * @template Data
 * @extends {Feed<Data & Paged>}
 */
export class Pages extends Feed {
  /**
   * @param {string} path
   * @param {Record<string, string>} filters
   */
  constructor(path, filters = {}) {
    super(() => {
      const page = { limit: PAGE_SIZE, after: this.cursors[this.cursors.length - 1] };
      return withQuery(path, Object.assign(page, this.filters));
    });
    this.filters = filters;
    /** @type {string[]} Where each page after the first starts, up to the one that is shown. */
    this.cursors = [];
  }

  /** @param {string[]} cursors */
  turnTo(cursors) {
    this.cursors = cursors;
    return this.poll(true);
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  filter(name, value) {
    // Leaving a search field reports it again, and must not take away the result being clicked.
    if ((this.filters[name] || "") === value) return Promise.resolve();
    this.filters[name] = value;
    this.cursors = [];
    return this.restart();
  }
}
