// The team's keys, and who changed them.
import { call } from "./api.js";
import { ask } from "./dialog.js";
import { Feed, Pages } from "./feed.js";
import { historyTable } from "./history.js";
import { when } from "./local-time.js";
import { h } from "./nodes.js";
import { button, live, panel, row, table, toolbar } from "./widgets.js";

/** @typedef {{name: string, role: string, created_at: string}} Key */

/** @type {[string, string][]} */
const ROLES = [
  ["viewer", "Viewer: reads everything"],
  ["support", "Support: also changes orders and blocks"],
  ["admin", "Admin: does everything"],
];

/** @param {Key} key */
function keyRow({ name, role, created_at }) {
  const revoke = () =>
    ask({
      title: `Revoke the key of ${name}?`,
      text: ["It stops working at once. What it did stays in the history."],
      verb: "Revoke",
      action: () => call("DELETE", `/keys/${encodeURIComponent(name)}`),
    });
  return row(name, name, role, when(created_at), button("Revoke", revoke));
}

/** @param {{name: string, token: string}} key */
function newToken({ name, token }) {
  const text = `The key of ${name}. Copy it now, since it is not shown again: `;
  return h("p", { class: "notice" }, text, h("code", { id: "new-token" }, token));
}

/** @returns {import("./screen.js").View} */
export function teamView() {
  /** @type {Feed<{keys: Key[]}>} */
  const keys = new Feed(() => "/keys");
  /** @type {Pages<{history: import("./types.js").HistoryEntry[]}>} */
  const history = new Pages("/history");
  /** @type {{name: string, token: string}[]} */
  const issued = [];
  const add = () =>
    ask({
      title: "Add a key",
      text: ["Give each person their own, so that the history names them."],
      fields: [
        { name: "name", required: true },
        { name: "role", choices: ROLES },
      ],
      typed: { role: "viewer" },
      verb: "Add the key",
      action: async ({ name, role }) =>
        issued.push(await call("POST", "/keys", { name: name.trim(), role })),
    });
  const headings = ["Name", "Role", "Added", "Actions"];
  return {
    feeds: [keys, history],
    draw: () => [
      h("h1", {}, "Team"),
      panel(
        "keys",
        "Keys",
        h("div", { role: "status" }, ...issued.map(newToken)),
        live(keys, (data) => [
          table("Keys", headings, data.keys.map(keyRow), "There is no key yet."),
        ]),
        toolbar(button("Add a key", add)),
      ),
      panel("history", "Changes to keys and webhooks", historyTable(history)),
    ],
  };
}
