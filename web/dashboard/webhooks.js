// The webhook endpoints, and the deliveries that are failing.
import { call, isAdmin, withQuery } from "./api.js";
import {
  openAddEndpointDialog,
  openEditEndpointDialog,
  openRemoveEndpointDialog,
  openRotateSecretDialog,
} from "./endpoint-dialogs.js";
import { Feed } from "./feed.js";
import { h } from "./nodes.js";
import { button, changeButton, live, panel, row, table, toolbar } from "./widgets.js";

/** @import {FailingEvent, Webhook} from "./types.js" */

const EVERY_MS = 3000;
const MOST_FAILURES_SHOWN = 20;
const DEFAULT_ENDPOINT = "default";
const ENDPOINT_HEADINGS = ["Endpoint", "Events", "Waiting", "Given up", "State", "Actions"];
const EVENT_HEADINGS = ["Event", "Buyer", "Attempts", "State", "Last error", "Actions"];

export class WebhooksPanel {
  constructor() {
    /** @type {Webhook | null} */
    this.chosen = null;
    /** @type {Webhook | null} The one whose secret has just been made. */
    this.revealed = null;
    /** @param {Webhook} endpoint */
    this.showSecret = (endpoint) => (this.revealed = endpoint.secret ? endpoint : null);
    /** @type {Feed<{webhooks: Webhook[]}>} */
    this.endpoints = new Feed(() => (isAdmin() ? "/webhooks" : null), { intervalMs: EVERY_MS });
    /** @type {Feed<{events: FailingEvent[]}>} */
    this.failing = new Feed(() => this.failuresPath(), { intervalMs: EVERY_MS });
  }

  /** An admin is first shown an endpoint that is behind, and so waits for their list. */
  failuresPath() {
    const { chosen, endpoints } = this;
    const isRemoved =
      chosen && endpoints.data && !endpoints.data.webhooks.some(({ id }) => id === chosen.id);
    if (isRemoved) this.chosen = null;
    if (isAdmin() && !this.chosen) {
      if (!this.endpoints.data) return null;
      const { webhooks } = this.endpoints.data;
      const behind = webhooks.find(({ backlog }) => backlog.failed + backlog.pending > 0);
      this.chosen = behind || webhooks[0] || null;
    }
    return this.forChosen("/events", { delivery: "failing", limit: MOST_FAILURES_SHOWN });
  }

  /** @param {string} path */
  forChosen(path, parameters = {}) {
    const isDefault = !this.chosen || this.chosen.id === DEFAULT_ENDPOINT;
    const webhook = this.chosen && !isDefault ? this.chosen.id : null;
    return withQuery(path, Object.assign({ webhook }, parameters));
  }

  /** @param {Webhook} webhook */
  endpointRow(webhook) {
    const { id, url, types, backlog } = webhook;
    const choose = () => {
      this.chosen = webhook;
      return this.failing.restart();
    };
    return row(
      id,
      url || id,
      types.join(", "),
      backlog.pending,
      backlog.failed,
      backlog.stopped ? "stopped, since it answered 410" : backlog.failing ? "failing" : "on",
      toolbar(
        button("Show failures", choose),
        // The workers' settings define the default endpoint.
        url && button("Edit", () => openEditEndpointDialog(webhook)),
        url && button("New secret", () => openRotateSecretDialog(webhook, this.showSecret)),
        url && button("Remove", () => openRemoveEndpointDialog(webhook)),
      ),
    );
  }

  /** @param {FailingEvent} event */
  eventRow({ type, data, delivery, cursor }) {
    const replay = () => call("POST", this.forChosen(`/events/${cursor}/replay`));
    return row(
      cursor,
      type,
      data.buyer,
      delivery.attempts,
      delivery.state === "failed" ? "given up" : "retrying",
      delivery.last_error,
      isAdmin() && changeButton("Replay", replay),
    );
  }

  draw() {
    const { chosen, endpoints, failing, revealed } = this;
    const replayAll = changeButton("Replay all that fail, at every endpoint", () =>
      call("POST", "/events/replay"),
    );
    return panel(
      "webhooks",
      "Webhooks",
      isAdmin() &&
        live(endpoints, ({ webhooks }) => [
          table(
            "Endpoints",
            ENDPOINT_HEADINGS,
            webhooks.map((each) => this.endpointRow(each)),
            "There is no endpoint.",
          ),
        ]),
      isAdmin() && toolbar(button("Add an endpoint", () => openAddEndpointDialog(this.showSecret))),
      revealed &&
        h(
          "p",
          { class: "notice", role: "status" },
          `The secret of ${revealed.url}. Copy it now, since it is not shown again: `,
          h("code", { id: "new-token" }, revealed.secret),
        ),
      h("h3", {}, `Failing at ${(chosen && chosen.url) || "the default endpoint"}`),
      live(failing, ({ events }) => [
        table(
          "Failures",
          EVENT_HEADINGS,
          events.map((each) => this.eventRow(each)),
          "Nothing.",
        ),
        isAdmin() && events.length > 0 && toolbar(replayAll),
      ]),
    );
  }
}
