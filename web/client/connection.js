// Calls to an edge. None throws: a reply that is lost reads as busy.

/** @import {Reply} from "./types.js" */

/** Longer than an edge keeps a request waiting, and a proxy tries other edges. */
const TIMEOUT_MS = 10000;
/** @type {Reply} */
const LOST = { status: 0, body: null, code: "unavailable", isBusy: true, waitMs: 1000 };

/** @param {number} ms */
export function pause(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** @param {number} ms Spreads a crowd's timers out, and never shortens the wait. */
export function jitter(ms) {
  return ms * (1 + Math.random() / 3);
}

/**
 * @param {Response} response
 * @returns {Promise<Reply>}
 */
async function readReply(response) {
  const body = response.status === 204 ? null : await response.json();
  // Something in between has answered, and does not speak for the edge.
  if (!response.ok && !body.code) return LOST;
  return {
    status: response.status,
    body,
    code: response.ok ? "" : body.code,
    isBusy: [408, 429].includes(response.status) || response.status >= 500,
    waitMs: 1000 * (Number(response.headers.get("retry-after")) || 1),
  };
}

/**
 * @param {string} url
 * @param {RequestInit} options
 * @returns {Promise<Reply>}
 */
function send(url, options) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, TIMEOUT_MS, LOST);
    fetch(url, options)
      .then(readReply)
      .catch(() => LOST)
      .then((reply) => {
        clearTimeout(timer);
        resolve(reply);
      });
  });
}

/**
 * Reads what is the same for everyone. It sends no cookie, so that a CDN may answer, and goes past
 * the browser's own cache, which a CDN may have told to keep the reply for hours.
 * @param {string} url
 */
export function readPublic(url) {
  return send(url, { credentials: "omit", cache: "no-cache" });
}

/**
 * A request in a buyer's name.
 * @param {string} method
 * @param {string} url
 * @param {{session?: string, json?: object, waits?: boolean}} details Without a session, the cookie counts.
 */
export function call(method, url, { session, json, waits }) {
  /** @type {Record<string, string>} */
  const headers = {};
  if (session) headers.authorization = `Bearer ${session}`;
  if (json) headers["content-type"] = "application/json";
  if (waits) headers.prefer = "wait=3";
  return send(url, {
    method,
    headers,
    credentials: "same-origin",
    body: json && JSON.stringify(json),
  });
}
