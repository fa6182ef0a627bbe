// The fields in which a buyer picks a product, its options and a quantity. What they show is what is claimed.
import { el, update, webUrl } from "../shared/dom.js";
import { matching, productsOf } from "./catalogue.js";
import { money, t, wordsOf } from "./text.js";

/** @import {Choice, Item, Sale} from "../client/types.js" */
/** @import {Picker, Product} from "./catalogue.js" */

/** With more values than this, a picker is a menu. */
const MOST_BUTTONS = 24;

/** @param {Item[]} items */
function availability(items) {
  const available = items.filter((item) => !item.sold_out);
  if (!items.length) return t("not_offered");
  if (!available.length) return t("state_sold_out");
  return available.every((item) => item.standby_only) ? t("waiting_list") : "";
}

/**
 * @param {Item[]} items
 * @param {string} currency
 */
export function priceRange(items, currency) {
  const cheapest = items.reduce((a, b) => (Number(b.price) < Number(a.price) ? b : a));
  const price = money(cheapest.price, currency);
  return items.every((item) => item.price === cheapest.price) ? price : t("from", { price });
}

export class Chooser {
  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    /** @type {Product[]} */
    this.products = [];
    /** @type {string | null} */
    this.productName = null;
    /** @type {Map<string, string>} By the picker's name. */
    this.picks = new Map();
    /** @type {Sale | null} */
    this.sale = null;
    this.productCards = el("div", {});
    this.pickers = el("div", {});
    // Never built again, so that nothing typed into it is lost.
    this.quantity = el("input", {
      id: "quantity",
      type: "number",
      inputmode: "numeric",
      min: "1",
      value: "1",
      required: true,
      input: onChange,
    });
    this.quantityRow = el("p", {}, el("label", { for: "quantity" }, t("quantity")), this.quantity);
    this.element = el("div", {}, this.productCards, this.pickers, this.quantityRow);
  }

  hasSelection() {
    return this.productName !== null || this.picks.size > 0 || this.quantity.value !== "1";
  }

  /** For the way to the shop's sign-in and back. */
  save() {
    return JSON.stringify([this.productName, Array.from(this.picks), this.quantity.value]);
  }

  /** @param {string} saved It may come from a link, and is only ever compared with the sale. */
  restore(saved) {
    try {
      const [productName, picks, quantity] = JSON.parse(saved);
      this.picks = new Map(picks);
      this.productName = productName;
      this.quantity.value = quantity;
    } catch (_) {
      // The buyer is asked again.
    }
  }

  product() {
    const isTheOnly = this.products.length === 1 && this.productName === null;
    return isTheOnly
      ? this.products[0]
      : this.products.find(({ name }) => name === this.productName);
  }

  /** Those with a choice. What the buyer picked may have been removed, and what is left is then one too. */
  pickersToShow() {
    const product = this.product();
    return (product ? product.pickers : []).filter(
      ({ name, values }) => values.length > 1 || this.picks.has(name),
    );
  }

  /** The items that the buyer may still mean. */
  candidates() {
    const product = this.product();
    const items = product ? matching(product, this.picks) : [];
    return items.length ? items : product ? product.items : this.sale ? this.sale.items : [];
  }

  /** @returns {string | null} What is yet to be picked, by name. */
  missing() {
    const product = this.product();
    if (!product) return t("product");
    const open = this.pickersToShow().find(
      ({ name, values }) => !values.includes(this.picks.get(name) || ""),
    );
    return open ? wordsOf(this.sale).name(open.name) || t("option") : null;
  }

  /** @returns {Item | undefined} Another is never put in place of the one that the buyer chose. */
  item() {
    const product = this.product();
    return product && this.missing() === null ? matching(product, this.picks)[0] : undefined;
  }

  /** @returns {Choice | null} Null if the browser is pointing out what is missing. */
  choice() {
    const fields = Array.from(this.element.querySelectorAll("input, select"));
    const isFilledIn = fields.every((field) =>
      /** @type {HTMLInputElement} */ (field).reportValidity(),
    );
    const item = this.item();
    return item && isFilledIn
      ? { sku: item.sku, quantity: Number(this.quantity.value), price: item.price }
      : null;
  }

  /**
   * @param {Sale} sale
   * @param {number} maxQuantity
   */
  draw(sale, maxQuantity) {
    if (sale !== this.sale) this.products = productsOf(sale);
    this.sale = sale;
    const product = this.product();
    const focused = /** @type {HTMLInputElement} */ (document.activeElement);
    const hadFocus = this.element.contains(focused);
    const { name } = wordsOf(sale);
    const cards =
      this.products.length > 1 || this.productName !== null
        ? this.products.map((each) => this.card(each, sale))
        : [];
    update(this.productCards, cards, () => [
      cards.length > 0 &&
        el(
          "fieldset",
          { class: "products" },
          el("legend", {}, t("product")),
          ...cards.map((card) => this.productOption(card)),
        ),
    ]);
    const fields = this.pickersToShow().map((picker) => ({
      name: picker.name,
      legend: name(picker.name) || t("option"),
      options: picker.values.map((value) =>
        this.option(/** @type {Product} */ (product), picker, value, name),
      ),
    }));
    update(this.pickers, fields, () => fields.map((field) => this.field(field)));
    // Keyboard users keep their place when the fields are built again.
    if (hadFocus && !this.element.contains(focused)) {
      const same = Array.from(this.element.querySelectorAll("input, select")).find((field) => {
        const { name, value } = /** @type {HTMLInputElement} */ (field);
        return name === focused.name && value === focused.value;
      });
      if (same) /** @type {HTMLElement} */ (same).focus();
    }
    this.quantity.max = String(maxQuantity);
    this.quantityRow.hidden = maxQuantity === 1;
    if (this.quantityRow.hidden) this.quantity.value = "1";
  }

  /**
   * @param {Product} product
   * @param {Sale} sale
   */
  card(product, sale) {
    const pictured = matching(product, this.picks)
      .concat(product.items)
      .find((item) => item.image_url);
    return {
      value: product.name,
      label: wordsOf(sale).name(product.name) || wordsOf(sale).title,
      image: webUrl(pictured && pictured.image_url),
      price: priceRange(product.items, sale.currency),
      state: availability(product.items),
      checked: product.name === this.productName,
    };
  }

  /** @param {ReturnType<Chooser["card"]>} card */
  productOption({ value, label, image, price, state, checked }) {
    const change = () => {
      this.productName = value;
      const { pickers } = /** @type {Product} */ (this.product());
      const isOffered = (/** @type {string[]} */ [name, pick]) =>
        pickers.some((picker) => picker.name === name && picker.values.includes(pick));
      this.picks = new Map(Array.from(this.picks).filter(isOffered));
      this.onChange();
    };
    return el(
      "label",
      { class: "option" },
      el("input", { type: "radio", name: "product", value, checked, required: true, change }),
      el(
        "span",
        {},
        image && el("img", { src: image, alt: "", loading: "lazy" }),
        el("b", {}, label),
        el("small", {}, state || price),
      ),
    );
  }

  /**
   * @param {Product} product
   * @param {Picker} picker
   * @param {string} value
   * @param {(original: string) => string} translated
   */
  option(product, picker, value, translated) {
    const items = matching(product, new Map(this.picks).set(picker.name, value));
    return {
      value,
      label: translated(picker.name ? value : items[0].name),
      state: availability(items),
      checked: this.picks.get(picker.name) === value,
    };
  }

  /**
   * One that is sold out can still be picked, or a buyer could not get from there to another colour.
   * @param {{name: string, legend: string, options: ReturnType<Chooser["option"]>[]}} field
   */
  field({ name, legend, options }) {
    /** @param {Event} event */
    const change = (event) => {
      this.picks.set(name, /** @type {HTMLInputElement} */ (event.target).value);
      this.onChange();
    };
    const common = { name: `option:${name}`, required: true, change };
    if (options.length > MOST_BUTTONS) {
      const entries = options.map(({ value, label, state, checked }) =>
        el("option", { value, selected: checked }, label, state && ` · ${state}`),
      );
      return el(
        "label",
        { class: "menu" },
        legend,
        el("select", common, el("option", { value: "" }), ...entries),
      );
    }
    const buttons = options.map(({ value, label, state, checked }) =>
      el(
        "label",
        { class: state ? "option scarce" : "option" },
        el("input", Object.assign({ type: "radio", value, checked }, common)),
        el("span", {}, label, state && el("small", {}, state)),
      ),
    );
    return el("fieldset", {}, el("legend", {}, legend), ...buttons);
  }
}
