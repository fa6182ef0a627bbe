// Served as /v1/client.js, an address that stays while the files behind it change.
export { Client } from "/assets/client.js";
export { isSound, placings, replay } from "/assets/proof.js";
