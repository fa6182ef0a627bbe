// The form's editor of a sale's own texts in other languages, one language at a time.
import { control, cureFor } from "./fields.js";
import { h } from "./nodes.js";
import { button, toolbar } from "./widgets.js";

/** @import {Draft} from "./draft.js" */

const LANGUAGE_TAG = /^[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}$/;

/** @param {Draft} draft The texts that the buyer's page looks up in a translation's `names`. */
function listTranslatableNames({ rows, typed }) {
  const names = [typed["brand.name"], typed.only_group, typed["early_access.group"]];
  for (const { typed: item } of rows) {
    names.push(item.product, item.product && item.options ? "" : item.name);
    names.push(...item.options.split(/[;:]/));
  }
  return names.map((name) => name.trim()).filter(Boolean);
}

export class TranslationsEditor {
  /** @param {Draft} draft */
  constructor(draft) {
    this.draft = draft;
    this.selectedTag = Object.keys(draft.translations)[0] || "";
    this.newTag = "";
  }

  addLanguage() {
    const { translations } = this.draft;
    const tag = this.newTag.trim().toLowerCase().replace(/_/g, "-");
    if (!LANGUAGE_TAG.test(tag)) throw new Error("type a language tag, such as de or pt-BR");
    translations[tag] = translations[tag] || { title: "", description: "", names: new Map() };
    this.selectedTag = tag;
    this.newTag = "";
  }

  removeLanguage() {
    delete this.draft.translations[this.selectedTag];
    this.selectedTag = Object.keys(this.draft.translations)[0] || "";
  }

  /**
   * @param {string} name
   * @param {string} label
   * @param {string} value
   * @param {(text: string) => void} onInput
   */
  renderField(name, label, value, onInput) {
    const type = name === "description" ? "textarea" : "text";
    const id = `translation-${name}`;
    const input = control({ name: id, type }, value, onInput, { id, lang: this.selectedTag });
    return h(
      "div",
      { key: `${name} ${label}`, class: `field ${type}` },
      h("label", { for: id }, label),
      input,
    );
  }

  renderSelectedLanguage() {
    const { translations } = this.draft;
    const translation = translations[this.selectedTag];
    const { title, description, names } = translation;
    const originals = [...new Set([...listTranslatableNames(this.draft), ...names.keys()])];
    /** @type {[string, string][]} */
    const choices = Object.keys(translations).map((tag) => [tag, tag]);
    const id = "translation-language";
    return [
      toolbar(
        h("label", { for: id }, "Language"),
        control({ name: id, choices }, this.selectedTag, (tag) => (this.selectedTag = tag), { id }),
        button("Remove this language", () => this.removeLanguage()),
      ),
      h(
        "div",
        { class: "fields" },
        this.renderField("title", "Title", title, (text) => (translation.title = text)),
        this.renderField(
          "description",
          "Description",
          description,
          (text) => (translation.description = text),
        ),
        ...originals.map((original, index) =>
          this.renderField(`name-${index}`, original, names.get(original) || "", (text) =>
            names.set(original, text),
          ),
        ),
      ),
    ];
  }

  /** @param {unknown} error */
  render(error) {
    const id = "new-language";
    const remediation = cureFor(error, "translations");
    return h(
      "details",
      { id: "translations", class: "panel" },
      h("summary", {}, "Translations"),
      h("p", {}, "An empty field keeps the original text."),
      remediation && h("strong", { class: "error" }, remediation),
      toolbar(
        h("label", { for: id }, "New language, such as de"),
        control({ name: id }, this.newTag, (text) => (this.newTag = text), { id }),
        button("Add the language", () => this.addLanguage()),
      ),
      ...(this.selectedTag ? this.renderSelectedLanguage() : []),
    );
  }
}
