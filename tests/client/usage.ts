// Compiled against the types that are generated from the worker's OpenAPI document.
import type { components } from "./admin.js";

type Schemas = components["schemas"];

export function describeEvent(event: Schemas["Event"] | Schemas["ListedEvent"]): string {
  switch (event.type) {
    case "order.paid":
      return event.data.unit_price.toString();
    case "order.changed":
      return event.previous.sku;
    case "claim.standby":
      // @ts-expect-error A claim has no price.
      void event.data.unit_price;
      return event.data.status;
    default:
      return event.data.buyer;
  }
}

export const pause: Schemas["SalePatch"] = { paused: true };
export const restock: Schemas["SalePatch"] = {
  description: null,
  items: [
    { sku: "a", stock: 5 },
    { sku: "b", remove: true },
  ],
};
// @ts-expect-error `paused` is a boolean.
export const wrongType: Schemas["SalePatch"] = { paused: "yes" };
// @ts-expect-error There is no such field.
export const misspelt: Schemas["SalePatch"] = { titel: "Encore" };
// @ts-expect-error Items merge by `sku`.
export const withoutSku: Schemas["SalePatch"] = { items: [{ stock: 5 }] };
export const clone: Schemas["SaleClone"] = { id: "encore", time_zone: "Europe/Berlin" };
