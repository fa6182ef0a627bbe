// Blocking buyers, and loading a member list or a block list from a file.
import { call, request, salePath, withQuery } from "./api.js";
import { WHAT_BLOCKING_DOES } from "./buyer.js";
import { ask } from "./dialog.js";
import { rejectField } from "./fields.js";
import { h } from "./nodes.js";
import { showSuccess } from "./screen.js";
import { renderWarnings, SPREADSHEET_TYPES } from "./widgets.js";
import { counted } from "./words.js";

/** @import {Dossier, Sale} from "./types.js" */

const MAX_TYPED_ID_COUNT = 50;
/** Stays below the API's limit on a body, even with the longest ids. */
const BUYERS_PER_REQUEST = 12288;
const ID_SEPARATORS = /[\s,;]+/;

/** @param {string} text */
function isSelfDelimiting(text) {
  return text.includes("@") || /^ord_[0-9a-f]{32}$/i.test(text);
}

/**
 * One id a line. A shop's own id may contain a space or a comma, so only addresses and order ids
 * can share a line.
 * @param {string} text
 */
function splitIds(text) {
  const ids = [];
  for (const line of text.split("\n").map((line) => line.trim())) {
    const parts = line.split(ID_SEPARATORS).filter(Boolean);
    ids.push(...(parts.every(isSelfDelimiting) ? parts : [line]));
  }
  return ids;
}

/**
 * @param {string} id A buyer's or an order's.
 * @param {string} saleId
 */
async function resolveBuyer(id, saleId) {
  /** @type {Dossier} */
  const { buyer, sales } = await call(
    "GET",
    withQuery("/buyers", { buyer: id, brief: "true" }),
  ).catch((error) =>
    error.code === "not_found"
      ? rejectField("buyers", `there is no order ${id}`)
      : Promise.reject(error),
  );
  if (!sales.length && ID_SEPARATORS.test(buyer)) {
    rejectField("buyers", `no buyer has the id “${id}”. Put each id on a line of its own`);
  }
  return {
    buyer,
    hasClaim: sales.some(({ sale, claims }) => sale === saleId && claims.length > 0),
  };
}

/** @param {Sale} sale */
export function openBlockDialog(sale) {
  const hint = "One a line: a buyer's id, an order's id, or @example.com for a whole domain.";
  ask({
    title: `Block buyers in ${sale.title}?`,
    text: [WHAT_BLOCKING_DOES],
    fields: [{ name: "buyers", label: "Buyers", type: "textarea", hint, required: true }],
    verb: "Block",
    async action(typed) {
      const ids = splitIds(typed.buyers);
      if (ids.length > MAX_TYPED_ID_COUNT) {
        rejectField("buyers", `type at most ${MAX_TYPED_ID_COUNT}, or use “Load a list”`);
      }
      const resolved = await Promise.all(ids.map((id) => resolveBuyer(id, sale.id)));
      const buyers = resolved.map(({ buyer }) => buyer);
      await call("POST", `${salePath(sale.id)}/blocked`, { buyers });
      const unknown = resolved.filter(({ buyer, hasClaim }) => !hasClaim && !/^\*?@/.test(buyer));
      const unknownIds = unknown.map(({ buyer }) => buyer).join(", ");
      const remark = unknownIds && ` No claim in this sale has the id ${unknownIds}.`;
      showSuccess(`Blocked ${buyers.join(", ")}.${remark}`);
    },
  });
}

/**
 * @param {string} method
 * @param {string} path
 * @param {string[]} buyers
 * @returns {Promise<{members?: number, is_used?: boolean}>} The last reply.
 */
async function sendInChunks(method, path, buyers) {
  let reply = {};
  for (let start = 0; start < buyers.length; start += BUYERS_PER_REQUEST) {
    reply = await call(method, path, { buyers: buyers.slice(start, start + BUYERS_PER_REQUEST) });
  }
  return reply;
}

/**
 * @param {Sale} sale
 * @param {import("./fields.js").Typed} typed
 * @param {{buyers: string[], warnings: string[]}} sheet
 */
function confirmListChange(sale, typed, sheet) {
  const [method, list] = typed.operation.split(" ");
  const group = typed.group.trim();
  const listName = list === "blocked" ? "the block list" : `the group ${group}`;
  const listPath = list === "blocked" ? list : `groups/${encodeURIComponent(group)}`;
  const buyers = [...new Set(sheet.buyers)];
  const change = method === "POST" ? "Add" : "Remove";
  ask({
    title: `${change} ${counted(buyers.length, "buyer")} ${method === "POST" ? "to" : "from"} ${listName}?`,
    text: [
      h("p", {}, "The file starts with ", h("strong", {}, buyers.slice(0, 3).join(", ")), "."),
      renderWarnings(sheet.warnings),
      typed.operation === "POST blocked" && WHAT_BLOCKING_DOES,
    ],
    verb: change,
    async action() {
      const { members, is_used } = await sendInChunks(
        method,
        `${salePath(sale.id)}/${listPath}`,
        buyers,
      );
      const size = members === undefined ? "" : ` It has ${counted(members, "member")}.`;
      const remark = is_used === false ? " No rule of the sale names this group yet." : "";
      showSuccess(`Updated ${listName}.${size}${remark}`);
    },
  });
}

/** @param {Sale} sale */
export function openListDialog(sale) {
  ask({
    title: `Load a list into ${sale.title}`,
    text: ["One id a line, or a table such as a newsletter's export. You confirm it next."],
    fields: [
      {
        name: "operation",
        label: "What to do",
        choices: [
          ["POST groups", "Add them to a group"],
          ["DELETE groups", "Remove them from a group"],
          ["POST blocked", "Block them"],
          ["DELETE blocked", "Lift their blocks"],
        ],
      },
      { name: "group", hint: "Not needed for blocks." },
      { name: "file", type: "file", accept: SPREADSHEET_TYPES, required: true },
      { name: "column", hint: "The heading of the ids, if several columns could hold them." },
    ],
    typed: {
      operation: "POST groups",
      group: sale.only_group || (sale.early_access ? sale.early_access.group : ""),
      column: "",
    },
    verb: "Read the file",
    async action(typed) {
      if (typed.operation.endsWith("groups") && !typed.group.trim()) {
        rejectField("group", "must be filled in");
      }
      const { files } = /** @type {HTMLInputElement} */ (document.getElementById("field-file"));
      const path = withQuery("/buyer-sheets", { column: typed.column.trim() });
      const reply = await request("POST", path, { body: files ? files[0] : "" });
      confirmListChange(sale, typed, await reply.json());
    },
  });
}
