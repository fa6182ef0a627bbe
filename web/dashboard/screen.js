// What every part of the dashboard may ask of the screen as a whole.
import { explain } from "./words.js";

/**
 * @typedef {object} View
 * @property {{poll: (atOnce?: boolean) => Promise<void>}[]} feeds
 * @property {() => import("./nodes.js").Child[]} draw
 */

export const screen = {
  draw() {},
  /** Reads again all that is shown. */
  async reload() {},
  /** Why the last action failed. It stays until it is dismissed, or another action starts. */
  failure: "",
  /** What the last action did, where the page does not show it. It stays as long as `failure` does. */
  success: "",
};

/** @param {string} text */
export function showSuccess(text) {
  screen.success = text;
}

/**
 * @param {string} name As on its button.
 * @param {() => unknown} action
 */
export async function attempt(name, action) {
  screen.failure = "";
  screen.success = "";
  screen.draw();
  try {
    await action();
  } catch (error) {
    screen.failure = `${name}: ${explain(error)}`;
  }
  screen.draw();
}

/** @param {string} place */
export function go(place) {
  location.hash = place;
}

/** @param {string} buyer Or an order's id. */
export function buyerPlace(buyer) {
  return `#/buyer/${encodeURIComponent(buyer)}`;
}
