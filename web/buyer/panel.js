// Draws where the sale stands for this buyer, the captcha, and the bar with the one thing to do.
import { byId, el, submitting, update } from "../shared/dom.js";
import { nameOf, shopLink } from "./claims.js";
import { money, t, when } from "./text.js";

/** @import {Client} from "../client/client.js" */
/** @import {View} from "../client/types.js" */
/** @import {Chooser} from "./chooser.js" */

const IN_PROGRESS = ["loading", "solving", "claiming", "busy", "unknown"];
const ENDED_SCREENS = ["lost", "withdrawn", "expired", "cancelled"];
const MAY_HAVE_A_RESULT = ["ended", "sold_out", "paused"];
/** Longer than a double tap, whose second half would land on the button that the first one shows. */
const DOUBLE_TAP_MS = 700;

/** When the buyer asked to make a further claim, and the claims that they had then. */
let consent = { claimIds: "", givenAt: -Infinity };

/** @param {View} view */
function listActiveClaimIds({ claims }) {
  return claims
    .filter(({ screen }) => !ENDED_SCREENS.includes(screen))
    .map(({ claim }) => claim)
    .join(" ");
}

/** @param {View} view A buyer who has a claim is offered another only when they ask. */
export function needsSecondClaimConsent(view) {
  const claimIds = listActiveClaimIds(view);
  return ["buy", "enter"].includes(view.action) && claimIds !== "" && claimIds !== consent.claimIds;
}

/** @param {View} view */
function noteOf({ note, screen, action }) {
  if (note === "sold_out" && screen === "sold_out") return "";
  if (note && note !== "not_signed_out") return t(`note_${note}`);
  return action === "sign_in" && MAY_HAVE_A_RESULT.includes(screen)
    ? t("note_sign_in_for_result")
    : "";
}

/**
 * @param {Client} client
 * @param {string} picture
 */
function captchaForm(client, picture) {
  const input = el("input", {
    id: "answer",
    inputmode: "numeric",
    autocomplete: "off",
    maxlength: "4",
    size: "6",
    required: true,
    "aria-describedby": "captcha-help",
  });
  /**
   * @param {string} key
   * @param {() => void} click
   */
  const quiet = (key, click) =>
    el("button", { class: "quiet", type: "button", id: key, click }, t(key));
  return el(
    "form",
    { submit: submitting(() => client.answer({ answer: input.value })) },
    el("img", { src: picture, alt: t("picture"), width: "264", height: "88" }),
    el("label", { for: "answer" }, t("answer")),
    input,
    el("button", { class: "primary" }, t("submit")),
    quiet("cannot_see", () => client.answer("accessible")),
    quiet("new_picture", () => client.answer("another")),
    quiet("cancel", () => client.cancel()),
    el("p", { id: "captcha-help", class: "small" }, t("cannot_see_text")),
  );
}

/**
 * @param {View} view
 * @param {Client} client
 */
export function drawPanel(view, client) {
  const { screen, sale, claiming, time } = view;
  const note = noteOf(view);
  const panel = byId("panel");
  panel.hidden = screen === "holding" && !note;
  panel.dataset.screen = screen;
  panel.dataset.waiting = String(IN_PROGRESS.includes(screen));

  const isWithoutLink = screen === "signed_out" && sale && !sale.sign_in_url;
  const text = t(isWithoutLink ? "sign_in_at_shop" : `${screen}_text`, {
    time: time ? when(time) : "",
    draw: sale && sale.draw_at ? when(sale.draw_at) : "",
    what: claiming ? nameOf(sale, claiming) : "",
  });
  update(byId("status"), [screen, text, note], () => [
    t(screen) && el("h2", {}, t(screen)),
    text && el("p", {}, text),
    note && el("p", { id: "note" }, el("strong", {}, note)),
  ]);
  byId("countdown").hidden = !view.countsDown;
  byId("countdown").dataset.to = time || "";

  const picture = screen === "captcha" && view.picture;
  const mayCancel = screen === "solving" || screen === "busy";
  const hadFocus = byId("question").contains(document.activeElement);
  const hasChanged = update(byId("question"), [picture, mayCancel], () => [
    picture && captchaForm(client, picture),
    mayCancel &&
      el("button", { class: "quiet", id: "cancel", click: () => client.cancel() }, t("cancel")),
  ]);
  if (hasChanged && (picture || hadFocus)) byId(picture ? "answer" : "status").focus();
}

/**
 * @param {View} view
 * @param {Chooser} chooser
 * @returns {{summary: string, label: string, disabled: boolean}}
 */
function offerFor({ sale, action }, chooser) {
  const missing = chooser.missing();
  const item = chooser.item();
  const label = t(
    action === "buy" && item && item.standby_only && !item.sold_out ? "join" : action,
  );
  if (missing !== null) return { summary: t("choose", { what: missing }), label, disabled: false };
  if (!sale || !item) return { summary: t("not_offered"), label, disabled: true };
  const quantity = chooser.quantity.checkValidity() ? Number(chooser.quantity.value) : 1;
  const price = item.sold_out ? t("state_sold_out") : money(item.price, sale.currency, quantity);
  return {
    summary: `${nameOf(sale, { sku: item.sku, quantity })} · ${price}`,
    label,
    disabled: item.sold_out,
  };
}

/**
 * @param {View} view
 * @param {Client} client
 * @param {Chooser} chooser
 * @param {{returnTo: string, keepChoice: () => void}} signingIn
 */
export function drawAction(view, client, chooser, { returnTo, keepChoice }) {
  const { action, sale } = view;
  const bar = byId("actions");
  const { summary, label, disabled } = offerFor(view, chooser);
  // The page never goes there by itself, so signing in cannot loop.
  const signIn = action === "sign_in" && sale && shopLink(sale.sign_in_url, returnTo, sale);
  if (signIn) signIn.searchParams.set("sale", sale.id);
  const needsConsent = needsSecondClaimConsent(view);
  const giveConsent = () => {
    consent = { claimIds: listActiveClaimIds(view), givenAt: performance.now() };
    chooser.onChange();
  };
  // It must not cover the way to the checkout.
  bar.classList.toggle("inline", listActiveClaimIds(view) !== "");
  const isCoolingDown = () => performance.now() - consent.givenAt < DOUBLE_TAP_MS;
  const claim = () => {
    if (isCoolingDown()) return;
    const choice = chooser.choice();
    if (choice) client.claim(choice);
  };
  const hadFocus = bar.contains(document.activeElement);
  const hasChanged = update(
    bar,
    action === "sign_in"
      ? [signIn]
      : [
          action,
          summary,
          label,
          disabled,
          isCoolingDown(),
          needsConsent && listActiveClaimIds(view),
        ],
    () => {
      if (signIn)
        return [
          el(
            "a",
            {
              class: "primary",
              id: "sign_in",
              href: signIn.href,
              target: "_top",
              click: keepChoice,
            },
            t("sign_in"),
          ),
        ];
      if (action !== "buy" && action !== "enter") return [];
      if (needsConsent)
        return [el("button", { id: "claim_another", click: giveConsent }, t("claim_another"))];
      return [
        el("p", { id: "selection" }, summary),
        el(
          "button",
          {
            class: "primary",
            id: "buy",
            disabled,
            "aria-disabled": isCoolingDown() && "true",
            "aria-describedby": "selection",
            click: claim,
          },
          label,
        ),
      ];
    },
  );
  // Keyboard users keep their place when the control that they used goes away, and all see what came of it.
  if (hasChanged && hadFocus)
    (byId("buy") || byId("status")).focus({ preventScroll: needsConsent });
}
