// How the service as a whole is doing.
import { Feed } from "./feed.js";
import { when } from "./local-time.js";
import { h } from "./nodes.js";
import { live, panel, row, table } from "./widgets.js";
import { counted } from "./words.js";

/** @import {Status} from "./types.js" */

const DAEMON_HEADINGS = ["Role", "Host", "Address", "Version", "Started", "State"];
const NO_WORKER = "The worker does not answer, so nothing here is up to date.";
const NO_LEDGER = "Postgres is unreachable, so the worker cannot check your key.";

/** @type {Feed<Status>} */
export const status = new Feed(() => "/status");

function troubles() {
  if (status.isStale()) {
    const { code } = /** @type {{code?: string}} */ (status.problem || {});
    return [code === "unavailable" ? NO_LEDGER : NO_WORKER];
  }
  return status.data ? status.data.troubles : [];
}

export function banner() {
  const lines = troubles();
  return h("div", { id: "troubles", role: "alert" }, ...lines.map((line) => h("p", {}, line)));
}

/** @param {Status} status */
function backlogText({ backlog }) {
  if (!backlog) return "The backlog cannot be read.";
  const { claims, oldest_claim_seconds, webhooks } = backlog;
  const age = claims ? `, the oldest for ${oldest_claim_seconds.toFixed(1)} s` : "";
  const unsettled = `${counted(claims, "claim")} waiting to be settled${age}`;
  return `${unsettled}. ${counted(webhooks.pending, "webhook")} waiting, ${webhooks.failed.toLocaleString()} given up.`;
}

export function daemonsPanel() {
  return panel(
    "daemons",
    "Daemons",
    live(status, (data) => {
      const rows = data.daemons.map(({ role, host, listen, version, started_at, trouble }) =>
        row(
          `${role} ${host} ${listen}`,
          role,
          host,
          listen,
          version,
          when(started_at),
          trouble || "ready",
        ),
      );
      return [
        h("p", { id: "backlog" }, backlogText(data)),
        table("Daemons", DAEMON_HEADINGS, rows, "They cannot be listed without Redis."),
      ];
    }),
  );
}
