// Served as /v1/embed.js. Puts a sale where its script element stands; docs/page.md has the snippet.
(() => {
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const { sale, token, lang, title } = script.dataset;
  const edge = new URL(script.src).origin;
  const memoryKey = `flashsale:${edge}`;
  const handover = new URLSearchParams();

  /** @returns {Record<string, unknown>} A frame may be given no cookies and no storage, so this page keeps its memory. */
  function recall() {
    try {
      return JSON.parse(sessionStorage.getItem(memoryKey) || "{}");
    } catch (_) {
      return {};
    }
  }

  /**
   * Takes out of this page's URL what the buyer comes back with, and restores its own fragment.
   * @returns {{token: string | null, choice: string | null}}
   */
  function takeReturnState() {
    const query = new URLSearchParams(location.search);
    const fragment = query.get("flashsale_fragment");
    const choice = query.get("flashsale_choice");
    const token = new URLSearchParams(location.hash.slice(1)).get("token");
    const search = location.search
      .replace(/[?&]flashsale_(choice|fragment)=[^&]*/g, "")
      .replace(/^&/, "?");
    if (token || choice || fragment) {
      const url = location.origin + location.pathname + search + (token ? "" : location.hash);
      history.replaceState(history.state, "", url);
    }
    // A navigation, so that the page scrolls and its router runs.
    if (fragment) location.replace(`${location.href.split("#")[0]}#${fragment}`);
    return { token, choice };
  }

  // All snippets of a page share it.
  const shared = /** @type {{flashsaleToken?: string | null, flashsaleChoice?: string | null}} */ (
    window
  );
  const returned = takeReturnState();
  shared.flashsaleToken = returned.token || shared.flashsaleToken;
  shared.flashsaleChoice = returned.choice || shared.flashsaleChoice;

  // A shop that says who is signed in is believed, also when it says that nobody is.
  if (token !== undefined) remember("session", undefined);
  const memory = Object.assign(recall(), { fragment: location.hash.slice(1) });
  handover.set("parent", location.href.split("#")[0]);
  handover.set("memory", JSON.stringify(memory));
  if (shared.flashsaleToken || token) handover.set("token", String(shared.flashsaleToken || token));
  else if (token === "") handover.set("signed_out", "1");

  /**
   * @param {string} name
   * @param {unknown} value
   */
  function remember(name, value) {
    try {
      sessionStorage.setItem(memoryKey, JSON.stringify(Object.assign(recall(), { [name]: value })));
    } catch (_) {
      // The frame then remembers only until this page is reloaded.
    }
  }

  const frame = document.createElement("iframe");
  const language = memory.lang || lang;
  const query = new URLSearchParams(language ? { lang: String(language) } : {});
  if (shared.flashsaleChoice && shared.flashsaleChoice.startsWith(`${sale}:`)) {
    query.set("choice", shared.flashsaleChoice.slice(`${sale}:`.length));
  }
  frame.src = `${edge}/s/${encodeURIComponent(sale || "")}?${query}#${handover}`;
  frame.title = title || document.title;
  // No taller than the window, so that the button stays in view.
  frame.style.cssText = "display: block; width: 100%; height: 600px; max-height: 90vh; border: 0";
  script.after(frame);

  /** @param {object} message */
  function postToFrame(message) {
    if (frame.contentWindow) frame.contentWindow.postMessage(message, edge);
  }

  function signOutFrame() {
    shared.flashsaleToken = null;
    postToFrame({ isSignedOut: true });
  }

  // The channel reaches the other snippets in all of the shop's tabs. Safari has it from 15.4.
  const signOutName = `${memoryKey}:sign-out`;
  const channel = typeof BroadcastChannel === "function" ? new BroadcastChannel(signOutName) : null;
  if (channel) channel.onmessage = signOutFrame;
  else addEventListener(signOutName, signOutFrame);
  addEventListener("hashchange", () => postToFrame({ fragment: location.hash.slice(1) }));

  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== edge) return;
    if (data.height) frame.style.height = `${Number(data.height)}px`;
    if (data.name) remember(data.name, data.value);
    if (data.isSignedOut && channel) channel.postMessage("");
    else if (data.isSignedOut) dispatchEvent(new Event(signOutName));
  });
})();
