// Adding, editing and removing a webhook endpoint.
import { call } from "./api.js";
import { ask } from "./dialog.js";

/**
 * @import {Field, Typed} from "./fields.js"
 * @import {Webhook} from "./types.js"
 * @typedef {(endpoint: Webhook) => void} SecretListener Gets the one reply that has the secret.
 */

/** @type {Field[]} */
const ENDPOINT_FIELDS = [
  { name: "url", label: "URL", required: true },
  {
    name: "types",
    label: "Events",
    hint: "Separated by commas: order.*, claim.*, or types such as order.paid.",
    required: true,
  },
];

/** @param {Typed} typed */
function readEndpoint({ url, types }) {
  return { url: url.trim(), types: types.split(/[\s,]+/).filter(Boolean) };
}

/** @param {SecretListener} onSecret */
export function openAddEndpointDialog(onSecret) {
  ask({
    title: "Add a webhook endpoint",
    text: ["It is sent the events from now on."],
    fields: ENDPOINT_FIELDS,
    typed: { url: "", types: "order.*" },
    verb: "Add the endpoint",
    action: async (typed) => onSecret(await call("POST", "/webhooks", readEndpoint(typed))),
  });
}

/** @param {Webhook} endpoint */
export function openEditEndpointDialog({ id, url, types }) {
  const initial = { url: url || "", types: types.join(", ") };
  ask({
    title: "Edit this webhook endpoint",
    text: ["Its secret stays."],
    fields: ENDPOINT_FIELDS,
    typed: Object.assign({}, initial),
    verb: "Save the endpoint",
    action(typed) {
      // A field that was not edited must not undo a colleague's change.
      const edited = readEndpoint(typed);
      return call("PATCH", `/webhooks/${id}`, {
        url: typed.url === initial.url ? undefined : edited.url,
        types: typed.types === initial.types ? undefined : edited.types,
      });
    },
  });
}

/**
 * @param {Webhook} endpoint
 * @param {SecretListener} onSecret
 */
export function openRotateSecretDialog({ id, url }, onSecret) {
  ask({
    title: `Give ${url} a new secret?`,
    text: ["For a day, deliveries are signed with both secrets."],
    verb: "Rotate the secret",
    action: async () => onSecret(await call("POST", `/webhooks/${id}/rotate`)),
  });
}

/** @param {Webhook} endpoint */
export function openRemoveEndpointDialog({ id, url }) {
  ask({
    title: `Remove ${url}?`,
    text: ["Events that it has not taken yet are not sent."],
    verb: "Remove the endpoint",
    action: () => call("DELETE", `/webhooks/${id}`),
  });
}
