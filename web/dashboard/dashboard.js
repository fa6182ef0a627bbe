// The dashboard's frame: signing in, choosing a view, and the beat that refreshes it.
import { byId, submitting } from "../shared/dom.js";
import { isAdmin, session, signIn, signOut, storedToken } from "./api.js";
import { buyerView } from "./buyer.js";
import { closeDialog, dialog } from "./dialog.js";
import { control } from "./fields.js";
import { h, patch } from "./nodes.js";
import { overview } from "./overview.js";
import { editSaleView, hasUnsavedForm, newSaleView } from "./sale-form.js";
import { saleView } from "./sale.js";
import { buyerPlace, go, screen } from "./screen.js";
import { banner, status } from "./status.js";
import { teamView } from "./team.js";
import { button, notice } from "./widgets.js";
import { explainUnread } from "./words.js";

/** @import {View} from "./screen.js" */

const BEAT_MS = 500;
const TOKEN_IN_LINK = "#token=";
const SESSION_ENDED = "Your key or token is no longer valid. Sign in again.";

/** @type {View | null} */
let view = null;
const typed = { token: "", search: "" };
let signInFailure = "";

/** @returns {View} */
function chooseView() {
  const place = location.hash.slice(1);
  if (!place) return overview();
  if (!place.startsWith("/")) return saleView(place);
  const [, kind, subject = ""] = place.split("/");
  if (kind === "buyer") return buyerView(new URLSearchParams(`is=${subject}`).get("is") || "");
  if (!isAdmin()) return { feeds: [], draw: () => [notice("This page needs an admin's key.")] };
  if (kind === "new") return newSaleView();
  if (kind === "edit") return editSaleView(subject);
  return kind === "team" ? teamView() : overview();
}

/** @param {boolean} [atOnce] */
async function poll(atOnce) {
  if (!view || !session.me || document.hidden) return;
  await Promise.all([status, ...view.feeds].map((feed) => feed.poll(atOnce)));
}

/** @param {string} token */
async function enter(token) {
  try {
    await signIn(token.trim());
    signInFailure = "";
    typed.token = "";
    // A form that was open when a key was revoked is still there.
    view = view || chooseView();
  } catch (error) {
    signInFailure = explainUnread(error);
  }
  screen.draw();
  await poll(true);
}

function leave() {
  signOut();
  view = null;
}

async function route() {
  if (location.hash.startsWith(TOKEN_IN_LINK)) {
    const token = location.hash.slice(TOKEN_IN_LINK.length);
    history.replaceState(null, "", location.pathname);
    leave();
    return enter(token);
  }
  view = session.me && chooseView();
  closeDialog();
  scrollTo(0, 0);
  return poll();
}

function signInForm() {
  const field = { name: "token", type: "password", required: true };
  const failure = signInFailure || (session.wasEnded && SESSION_ENDED);
  return h(
    "form",
    { class: "panel narrow", submit: submitting(() => enter(typed.token)) },
    h("h1", {}, "Sign in"),
    h("label", { for: "token" }, "Your key, or the admin token (FLASHSALE_ADMIN_TOKEN)"),
    control(field, typed.token, (text) => (typed.token = text), { id: "token" }),
    h("p", { id: "sign-in-error", class: "notice", role: "alert" }, failure),
    h("button", { class: "primary" }, "Open the dashboard"),
  );
}

function searchForm() {
  const label = "Buyer, part of an address, or order id";
  const attributes = { id: "search", "aria-label": label, placeholder: label };
  const search = () => typed.search.trim() && go(buyerPlace(typed.search));
  return h(
    "form",
    { role: "search", submit: submitting(search) },
    control(
      { name: "search", type: "search" },
      typed.search,
      (text) => (typed.search = text),
      attributes,
    ),
    h("button", {}, "Find"),
  );
}

function header() {
  const { me } = session;
  return h(
    "header",
    { class: "bar" },
    h("a", { class: "brand", href: "#" }, "flashsale"),
    me && searchForm(),
    isAdmin() && h("a", { href: "#/team" }, "Team"),
    me && h("span", { id: "me" }, `${me.name} (${me.role})`),
    me && button("Sign out", leave),
  );
}

/** It is fixed to the window, so it is seen wherever the page is scrolled to. */
function failure() {
  return h(
    "div",
    { id: "failure", role: "alert" },
    screen.failure && h("p", {}, screen.failure),
    // Any action clears it.
    screen.failure && button("Dismiss", () => {}),
  );
}

function renderSuccess() {
  return h(
    "div",
    { id: "success", role: "status" },
    screen.success && h("p", {}, screen.success),
    screen.success && button("Dismiss", () => {}),
  );
}

function draw() {
  const shown = session.me && view;
  const content = shown ? shown.draw() : [signInForm()];
  patch(byId("app"), [
    header(),
    shown && banner(),
    h("main", { key: shown ? location.hash : "sign-in", class: "wide" }, ...content),
    failure(),
    renderSuccess(),
    dialog(),
  ]);
}

function beat() {
  const token = storedToken();
  // The worker was away when the page was loaded.
  if (token && !session.me && !typed.token) enter(token);
  poll();
  // What is late becomes stale without any answer arriving.
  if (!document.hidden) draw();
}

screen.draw = draw;
screen.reload = () => poll(true);
addEventListener("hashchange", route);
addEventListener("beforeunload", (event) => hasUnsavedForm() && event.preventDefault());
draw();
route().then(beat);
setInterval(beat, BEAT_MS);
