// Puts a brand on the page: name, logo, links, and a colour that stays readable whatever it is.
import { byId, el, update, webUrl } from "../shared/dom.js";
import { site, t } from "./text.js";

/** @import {Brand} from "../client/types.js" */

/** @typedef {number[]} Color Red, green and blue, from 0 to 255. */

const BLACK = [0, 0, 0];
const WHITE = [255, 255, 255];
/** Of each scheme's backgrounds in buyer.css, the one that is hardest on coloured text. */
const BACKGROUNDS = { light: [236, 238, 241], dark: [42, 49, 63] };
/** WCAG's AA, with a margin for rounding. */
const MIN_CONTRAST = 4.6;
const SHADES = 20;

/** @param {string} hex */
function parse(hex) {
  const digits = hex.length === 4 ? hex.replace(/\w/g, "$&$&") : hex;
  return [1, 3, 5].map((at) => parseInt(digits.slice(at, at + 2), 16));
}

/** @param {Color} color */
function luminance(color) {
  const [red, green, blue] = color.map((level) => {
    const share = level / 255;
    return share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4;
  });
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/**
 * @param {Color} one
 * @param {Color} other
 */
function contrast(one, other) {
  const [first, second] = [one, other].map((color) => luminance(color) + 0.05);
  return Math.max(first / second, second / first);
}

/** @param {Color} background One of the two always has a contrast of 4.58 or more. */
function blackOrWhiteOn(background) {
  return contrast(BLACK, background) > contrast(WHITE, background) ? BLACK : WHITE;
}

/**
 * The shade nearest to `color` that can be read on `background`.
 * @param {Color} color
 * @param {Color} background
 */
function readableOn(color, background) {
  const limit = blackOrWhiteOn(background);
  for (let step = 0; step < SHADES; step++) {
    const shade = color.map((level, at) =>
      Math.round(level + ((limit[at] - level) * step) / SHADES),
    );
    if (contrast(shade, background) >= MIN_CONTRAST) return shade;
  }
  return limit;
}

/** @param {string | null} hex */
function paint(hex) {
  const color = parse(hex || "#c2410c");
  const colors = {
    "--brand": color,
    "--on-brand": blackOrWhiteOn(color),
    "--brand-on-light": readableOn(color, BACKGROUNDS.light),
    "--brand-on-dark": readableOn(color, BACKGROUNDS.dark),
  };
  for (const [name, value] of Object.entries(colors)) {
    document.documentElement.style.setProperty(name, `rgb(${value})`);
  }
}

/**
 * @param {Brand | null} own A sale's. What it leaves out is the site's.
 * @param {(original: string) => string} translated
 */
export function drawBrand(own, translated) {
  const brand = own || site.brand;
  // Another brand's name must not stand beside the site's logo.
  const { name, logo_url } = brand.name || brand.logo_url ? brand : site.brand;
  const color = brand.color || site.brand.color;
  const logo = webUrl(logo_url);
  update(byId("brand"), [name, logo, color], () => {
    paint(color);
    byId("brand").classList.toggle("plain", !name && !logo);
    return [
      logo && el("img", { src: logo, alt: name ? "" : t("site") }),
      (name || !logo) && el("span", {}, name || t("site")),
    ];
  });
  const links = (brand.links.length ? brand : site.brand).links.map(({ label, url }) => [
    translated(label),
    webUrl(url),
  ]);
  update(byId("footer"), links, () => [
    ...links.map(([label, href]) => el("a", { href, target: "_blank", rel: "noopener" }, label)),
    t("translation_note") && el("p", {}, t("translation_note")),
  ]);
}
