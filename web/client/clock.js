// The server's time, on a device whose own clock may be wrong, be changed, or sleep.
import { jitter, readPublic } from "./connection.js";

const RESYNC_MS = 900000;
const MIN_RETRY_MS = 1000;
const MAX_RETRY_MS = 30000;
const MAX_TRIPS = 3;
/** A trip this quick tells the time well enough. */
const GOOD_TRIP_MS = 150;
/** More than this, and the device's clock has been set or has slept. */
const MAX_DRIFT_MS = 500;

/** Changes when the wall clock is set, and when the device sleeps. */
function drift() {
  return Date.now() - performance.now();
}

export class Clock {
  /** @param {string} url Of `/v1/time`. */
  constructor(url) {
    this.url = url;
    this.offsetMs = 0;
    this.driftAtSync = NaN;
    this.isSyncing = false;
    this.triedAt = -Infinity;
    this.retryMs = 0;
  }

  async sync() {
    this.isSyncing = true;
    let bestTripMs = Infinity;
    // The first trip may include a handshake; the quickest says most about the server's clock.
    for (let trips = 0; trips < MAX_TRIPS && bestTripMs > GOOD_TRIP_MS; trips++) {
      const sent = performance.now();
      const reply = await readPublic(this.url);
      const tripMs = performance.now() - sent;
      if (reply.code) {
        // A whole crowd's pages ask at once, so a busy server is left alone for longer each time.
        const doubledMs = Math.max(2 * this.retryMs, reply.waitMs);
        this.retryMs = jitter(Math.min(doubledMs, MAX_RETRY_MS));
        break;
      }
      this.retryMs = jitter(MIN_RETRY_MS);
      if (tripMs < bestTripMs) {
        bestTripMs = tripMs;
        this.offsetMs = Date.parse(reply.body.now) + tripMs / 2 - Date.now();
        this.driftAtSync = drift();
      }
    }
    this.isSyncing = false;
    this.triedAt = performance.now();
  }

  /** @returns {number | null} Null while it is not known. The device's own is never taken for it. */
  now() {
    const isTrusted = Math.abs(drift() - this.driftAtSync) < MAX_DRIFT_MS;
    const isDue = performance.now() - this.triedAt > (isTrusted ? RESYNC_MS : this.retryMs);
    if (isDue && !this.isSyncing) this.sync();
    return isTrusted ? Date.now() + this.offsetMs : null;
  }
}
