// A sale's page. The client decides what is to be shown, and this draws it.
import { Client } from "../client/client.js";
import { byId, el, update, webUrl } from "../shared/dom.js";
import { drawBrand } from "./brand.js";
import { Chooser, priceRange } from "./chooser.js";
import { drawClaims, drawCountdowns } from "./claims.js";
import { drawDraw } from "./draw.js";
import {
  handover,
  listenToParent,
  memory,
  parentPage,
  shareSessionBetweenTabs,
  storage,
  tellParent,
} from "./memory.js";
import { drawAction, drawPanel, needsSecondClaimConsent } from "./panel.js";
import { duration, firstWish, money, setUpLanguage, t, when, wordsOf } from "./text.js";

/** @import {Sale, View} from "../client/types.js" */

const DRAW_EVERY_MS = 100;
/** Long enough to sign in, even by a link in a mail. */
const KEEP_CHOICE_MS = 3600000;
const SCREENS_WITH_A_CHOICE = [
  "upcoming",
  "upcoming_draw",
  "signed_out",
  "open",
  "reopened",
  "draw",
  "standby_only",
];

/** Forgives capitals, a slash, and the punctuation that clings to a link in a message. */
const saleId = (/^\/s\/([a-z0-9-]*)/.exec(location.pathname.toLowerCase()) || [])[1] || "-";
const choiceKey = `flashsale-choice-${saleId}`;
const lasting = storage("localStorage");
const client = new Client({ sale: saleId, memory, onChange: draw });
/** @type {Chooser | null} Null until the language has arrived. */
let chooser = null;
let hasRestoredChoice = false;

/** @param {Sale} sale */
function terms(sale) {
  const { max_quantity, max_per_buyer, pay_within_seconds, only_group, early_access } = sale;
  const { name } = wordsOf(sale);
  return [
    t("term_limit", { count: max_per_buyer || max_quantity }),
    pay_within_seconds !== "never" && t("term_pay", { duration: duration(pay_within_seconds) }),
    only_group && t("term_group", { group: name(only_group) }),
    early_access &&
      t("term_early", { group: name(early_access.group), time: when(early_access.starts_at) }),
    // An aborted sale has ended before its time.
    sale.state !== "ended" && t("term_ends", { time: when(sale.ends_at) }),
  ];
}

/**
 * @param {View} view
 * @param {Sale} sale
 * @param {Chooser} chooser
 */
function drawProduct(view, sale, chooser) {
  const { title, description } = wordsOf(sale);
  const items = chooser.candidates();
  const held =
    view.screen === "holding" &&
    sale.items.filter((item) => view.claims.some(({ sku }) => sku === item.sku));
  const pictured = (held || (chooser.product() ? items : [])).find((item) => item.image_url);
  const chosenImage = webUrl(pictured ? pictured.image_url : sale.image_url);
  // A wide screen has room for a product before one is picked.
  const image = chosenImage || sale.items.map((item) => webUrl(item.image_url)).find(Boolean) || "";
  const isOtherProduct = !chosenImage && Boolean(held || chooser.product());
  byId("picture").hidden = !image || isOtherProduct;
  byId("picture").classList.toggle("wide-only", !chosenImage);
  update(byId("picture"), image, () => [image && el("img", { src: image, alt: "" })]);

  document.title = title;
  const price = !held && priceRange(items, sale.currency);
  const { list_price } = items[0];
  const usual =
    price &&
    list_price &&
    items.every((item) => item.list_price === list_price) &&
    money(list_price, sale.currency);
  update(byId("summary"), [title, price, usual], () => [
    el("h1", {}, title),
    price &&
      el("p", { class: "price" }, price, usual && el("s", { title: t("list_price") }, usual)),
  ]);
  update(byId("description"), description, () => [description]);
  const lines = terms(sale);
  update(byId("terms"), lines, () => lines.map((line) => line && el("li", {}, line)));
}

/** Each frame has a session of its own, so the snippet has the others end theirs. */
function signOut() {
  client.signOut();
  tellParent({ isSignedOut: true });
}

/** @param {View} view */
function drawAccount({ buyer, note, isStale }) {
  update(byId("account"), buyer, () => [
    buyer && el("span", {}, buyer),
    buyer && el("button", { class: "quiet", click: signOut }, t("sign_out")),
  ]);
  const notice = note === "not_signed_out" ? t("note_not_signed_out") : isStale && t("offline");
  update(byId("connection"), notice, () => [notice]);
}

/** @param {Chooser} chooser */
function signingIn(chooser) {
  const url = new URL(location.href);
  url.searchParams.set("lang", firstWish());
  if (chooser.hasSelection()) url.searchParams.set("choice", chooser.save());
  const keepChoice = () => {
    const kept = JSON.stringify({ choice: chooser.save(), at: Date.now() });
    memory.set(choiceKey, kept);
    if (lasting) lasting.setItem(choiceKey, kept);
  };
  return { returnTo: url.href, keepChoice };
}

/** @param {Chooser} chooser */
function restoreChoice(chooser) {
  const url = new URL(location.href);
  const kept = JSON.parse(memory.get(choiceKey) || (lasting && lasting.getItem(choiceKey)) || "{}");
  const choice =
    url.searchParams.get("choice") || (Date.now() - kept.at < KEEP_CHOICE_MS && kept.choice);
  if (choice) chooser.restore(choice);
  if (lasting) lasting.removeItem(choiceKey);
  url.searchParams.delete("choice");
  history.replaceState(history.state, "", url.href);
  memory.set(choiceKey, undefined);
}

function draw() {
  if (!chooser) return;
  const view = client.view();
  const { sale } = view;
  byId("about").hidden = !sale;
  byId("choice").hidden =
    !SCREENS_WITH_A_CHOICE.includes(view.screen) || needsSecondClaimConsent(view);
  if (sale) {
    if (!hasRestoredChoice) restoreChoice(chooser);
    hasRestoredChoice = true;
    chooser.draw(sale, view.maxQuantity);
    drawProduct(view, sale, chooser);
  } else {
    byId("picture").hidden = true;
    update(byId("summary"), null, () => [el("h1", {}, document.title)]);
  }
  drawBrand(sale && sale.brand, wordsOf(sale).name);
  drawAccount(view);
  drawClaims(view, (claim) => client.withdraw(claim), draw);
  drawPanel(view, client);
  drawAction(view, client, chooser, signingIn(chooser));
  drawDraw(view, lasting);
  drawCountdowns(client.clock.now());
}

function fitFrame() {
  let told = 0;
  const picker = /** @type {HTMLSelectElement} */ (byId("language"));
  picker.addEventListener("change", () => memory.set("lang", picker.value));
  document.documentElement.classList.add("framed");
  listenToParent(({ isSignedOut, fragment }) => {
    if (isSignedOut) client.signOut();
    if (typeof fragment === "string") memory.set("fragment", fragment);
  });
  setInterval(() => {
    const height = Math.ceil(document.body.getBoundingClientRect().height);
    if (height !== told) tellParent({ height });
    told = height;
  }, DRAW_EVERY_MS);
}

async function main() {
  history.replaceState(history.state, "", `/s/${saleId}${location.search}`);
  addEventListener("hashchange", () => location.hash.includes("token=") && location.reload());
  // A page that Back brings out of the browser's memory may be of someone who has since signed out.
  addEventListener("pageshow", (event) => event.persisted && client.forgetBuyer());
  // Two windows side by side are both visible.
  addEventListener("focus", () => client.refresh());
  document.addEventListener("visibilitychange", () => !document.hidden && client.refresh());
  if (parentPage) fitFrame();
  const loadingTexts = setUpLanguage(lasting, () => chooser && signingIn(chooser).keepChoice());
  await shareSessionBetweenTabs();
  client.start(handover.get("token"));
  // In a shop of the same site, the session is a cookie that the snippet cannot clear.
  if (parentPage && handover.has("signed_out")) client.signOut();
  await loadingTexts;
  chooser = new Chooser(draw);
  byId("choice").appendChild(chooser.element);
  draw();
  setInterval(draw, DRAW_EVERY_MS);
}

main();
