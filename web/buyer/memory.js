// What the page keeps across reloads and the way to the shop and back, in whatever the browser allows.
import { pause } from "../client/connection.js";
import { site } from "./text.js";

const KEY = "flashsale";
/** For another tab of this page to answer. */
const ASK_TABS_MS = 300;

/** What this page was opened with. It is taken out of the address at once. */
export const handover = new URLSearchParams(location.hash.slice(1));

/**
 * @param {"sessionStorage" | "localStorage"} kind
 * @returns {Storage | null} Null where it is blocked.
 */
export function storage(kind) {
  try {
    window[kind].setItem("flashsale-probe", "");
    window[kind].removeItem("flashsale-probe");
    return window[kind];
  } catch (_) {
    return null;
  }
}

const isFramed = window.parent !== window;
const tabStorage = isFramed ? null : storage("sessionStorage");

/** @returns {Record<string, any>} */
function load() {
  // Only an allowed origin can frame the page, whereas anyone can write a link to it.
  const kept = isFramed ? handover.get("memory") : tabStorage && tabStorage.getItem(KEY);
  const values = kept ? JSON.parse(kept) : history.state || {};
  return Object.assign(values, { parent: isFramed && (handover.get("parent") || values.parent) });
}

const values = load();

/** The shop's page that this one is embedded in, or "". */
export const parentPage =
  values.parent && site.origins.includes(new URL(values.parent).origin) ? values.parent : "";

/** @param {object} message */
export function tellParent(message) {
  if (parentPage) window.parent.postMessage(message, new URL(parentPage).origin);
}

/** @param {(message: Record<string, any>) => void} listener */
export function listenToParent(listener) {
  addEventListener("message", ({ source, origin, data }) => {
    if (source === window.parent && origin === new URL(parentPage).origin) listener(data || {});
  });
}

/**
 * The shop's page, with what the snippet restores there. A link in a mail opens a new tab, which has
 * only its URL, and signing in replaces the fragment.
 * @param {string} ownUrl This page's, with any `choice`.
 */
export function buildParentReturnUrl(ownUrl) {
  const { pathname, searchParams } = new URL(ownUrl);
  const choice = searchParams.get("choice");
  const parameters = new URLSearchParams();
  if (choice) parameters.set("flashsale_choice", `${pathname.slice("/s/".length)}:${choice}`);
  if (values.fragment) parameters.set("flashsale_fragment", values.fragment);
  // Appended as text, so that the shop's own query keeps its encoding.
  const query = String(parameters);
  return query ? `${parentPage}${parentPage.includes("?") ? "&" : "?"}${query}` : parentPage;
}

/** @type {import("../client/client.js").Memory} */
export const memory = {
  get: (name) => values[name],
  set(name, value) {
    values[name] = value;
    if (tabStorage) tabStorage.setItem(KEY, JSON.stringify(values));
    else history.replaceState(values, "");
    tellParent({ name, value });
  },
};

/** Whether leaving this tab's page would lose the session. */
export function isSessionFragile() {
  return !tabStorage && !isFramed && Boolean(values.session);
}

/** With no cookies and no storage, checkout opens in a new tab, which comes back here with nothing. */
export async function shareSessionBetweenTabs() {
  if (tabStorage || isFramed) return;
  try {
    const channel = new BroadcastChannel(KEY);
    channel.onmessage = ({ data }) => {
      if (data.asks && values.session) channel.postMessage({ session: values.session });
      if (data.session && !values.session) memory.set("session", data.session);
    };
    if (values.session || handover.has("token")) return;
    channel.postMessage({ asks: true });
    await pause(ASK_TABS_MS);
  } catch (_) {
    // That is blocked too, so the buyer is asked to sign in again.
  }
}
