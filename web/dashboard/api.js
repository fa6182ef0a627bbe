// The dashboard's calls to the admin API, and who makes them.

/** @import {Me} from "./types.js" */

/** In the session's storage, and so for this tab only. */
const TOKEN_KEY = "flashsale-admin-token";
const TIMEOUT_MS = 15000;
/** For calls that go through all of a sale's claims. */
const LONG_TIMEOUT_MS = 300000;
const LONG_CALL = /\/(audit|report|erase|abort|\w+\.csv)$/;

export class Problem extends Error {
  /**
   * @param {string} code The API's, or `no_answer`.
   * @param {string} detail It starts with `FIELD: ` if one is at fault.
   */
  constructor(code, detail) {
    super(detail);
    this.code = code;
  }
}

export const session = {
  /** @type {Me | null} */
  me: null,
  /** The token stopped working. */
  wasEnded: false,
};

export function storedToken() {
  return sessionStorage.getItem(TOKEN_KEY);
}

/** @param {string} token It is kept only if the worker takes it. */
export async function signIn(token) {
  if (!/^[ -~]+$/.test(token)) throw new Problem("unauthenticated", "");
  session.me = await (await request("GET", "/me", { token })).json();
  session.wasEnded = false;
  sessionStorage.setItem(TOKEN_KEY, token);
}

export function signOut() {
  session.me = null;
  sessionStorage.removeItem(TOKEN_KEY);
}

export function isAdmin() {
  return session.me !== null && session.me.role === "admin";
}

export function givesSupport() {
  return session.me !== null && session.me.role !== "viewer";
}

/**
 * @param {string} method
 * @param {string} path
 * @param {{body?: BodyInit, revision?: number, token?: string | null}} options
 */
export async function request(method, path, { body, revision, token = storedToken() } = {}) {
  const headers = new Headers({ authorization: `Bearer ${token}` });
  if (revision !== undefined) headers.set("if-match", `"${revision}"`);
  const signal = AbortSignal.timeout(LONG_CALL.test(path) ? LONG_TIMEOUT_MS : TIMEOUT_MS);
  const reply = await fetch(`/v1${path}`, { method, headers, body, signal }).catch(() => null);
  if (reply && reply.ok) return reply;
  // A proxy's error page is no answer of ours.
  const problem = reply && (await reply.json().catch(() => null));
  if (!problem) throw new Problem("no_answer", "");
  if (problem.code === "unauthenticated" && token === storedToken()) {
    session.wasEnded = true;
    signOut();
  }
  throw new Problem(problem.code, problem.detail);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [json]
 * @param {number} [revision] The sale's, if the call must fail when it has been edited since.
 * @returns {Promise<any>}
 */
export async function call(method, path, json, revision) {
  const reply = await request(method, path, { body: json && JSON.stringify(json), revision });
  return reply.status === 204 ? null : reply.json();
}

/**
 * @param {string} path
 * @param {Record<string, string | number | null>} parameters Empty ones are left out.
 */
export function withQuery(path, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return `${path}?${query}`;
}

/** @param {string} id */
export function salePath(id) {
  return `/sales/${encodeURIComponent(id)}`;
}
