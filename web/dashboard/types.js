// What the admin API says, as far as the dashboard reads it.

/**
 * @typedef {object} Me
 * @property {string} name
 * @property {"admin" | "support" | "viewer"} role
 * @property {string | null} url
 * @property {string | null} storefront_url
 *
 * @typedef {Record<"stock" | "free" | "reserved" | "paid" | "standby", number>} Units
 *
 * @typedef {object} Heading
 * @property {string} id
 * @property {string} title
 * @property {string} state
 * @property {boolean} aborted
 * @property {string | null} paused_reason
 * @property {string} starts_at
 * @property {string} ends_at
 * @property {number} claims
 *
 * @typedef {Heading & Units} Summary
 * @typedef {{sku: string, name: string, price: string}} ItemLabel
 * @typedef {Units & ItemLabel} Item
 * @typedef {Heading & {paused: boolean, currency: string, revision: number, items: Item[]} & SaleAlerts & SaleAccess} Sale
 *
 * @typedef {object} SaleAccess
 * @property {string | null} only_group
 * @property {{group: string, starts_at: string} | null} early_access
 * @property {Record<string, number>} members
 * @property {string | null} draw_at
 * @property {Draw | null} draw
 *
 * @typedef {"state" | "seed" | "entries_digest" | "result_digest" | "waiting_because"} DrawText
 * @typedef {Record<DrawText, string | null> & {commitment: string, entries: number | null}} Draw
 *
 * @typedef {{item_count: number, unit_count: number, min_price: string, max_price: string}} ItemSummary
 * @typedef {{items: Record<string, any>[], summary: ItemSummary, warnings: string[]}} ItemSheet
 *
 * @typedef {{warnings?: string[], deadlines_stopped_at?: string | null}} SaleAlerts
 *
 * @typedef {object} Incident
 * @property {string} id
 * @property {string} kind
 * @property {string | null} sale
 * @property {string | null} order
 * @property {string | null} reference
 * @property {string} detail
 * @property {string} opened_at
 *
 * @typedef {object} Order
 * @property {string} id
 * @property {string} sale
 * @property {string} buyer
 * @property {string} sku
 * @property {number} quantity
 * @property {string} [label] The quantity and the item's name, which the dashboard adds.
 * @property {number} version
 * @property {string} unit_price
 * @property {string} currency
 * @property {"reserved" | "paid" | "expired" | "cancelled"} state
 * @property {string} created_at
 * @property {string | null} pay_by
 * @property {string | null} paid_at
 * @property {string | null} reference
 *
 * @typedef {object} Claim
 * @property {string} claim
 * @property {string} buyer
 * @property {string} sku
 * @property {number} quantity
 * @property {string} status
 * @property {string | null} reason
 * @property {string} claimed_at
 * @property {string | null} ended_at
 * @property {string | null} order
 * @property {string | null} address
 *
 * @typedef {{before: Record<string, unknown>, after: Record<string, unknown>}} Difference
 * @typedef {object} Act
 * @property {string} at
 * @property {string} actor
 * @property {string} action
 * @property {string | null} sale
 * @property {string | null} order
 * @property {string[]} buyers
 * @typedef {Act & Difference} HistoryEntry
 *
 * @typedef {object} BuyerInSale
 * @property {string} sale
 * @property {string} title
 * @property {boolean} blocked
 * @property {string[]} groups
 * @property {Claim[]} claims
 * @property {Order[]} orders
 * @property {string} currency
 * @property {Record<string, ItemLabel>} items
 *
 * @typedef {object} Outcome
 * @property {string} at
 * @property {string | null} sale
 * @property {string} route
 * @property {number} status
 * @property {string | null} code
 * @property {string} request_id
 *
 * @typedef {{buyer: string, sales: BuyerInSale[], history: HistoryEntry[], outcomes: Outcome[]}} Dossier
 *
 * @typedef {"came" | "turned_away" | "stock" | "reserved" | "paid" | "expired"} Count
 * @typedef {Record<Count, number> & {revenue: string, seconds_to_sell_out: number | null}} Figures
 * @typedef {"claims" | "units_ordered" | "units_paid"} Activity
 * @typedef {object} Report
 * @property {string} currency
 * @property {Figures} totals
 * @property {(Figures & {sku: string})[]} items
 * @property {number} step_seconds
 * @property {(Record<Activity, number> & {at: string})[]} timeline
 * @property {string[]} not_counted
 *
 * @typedef {{pending: number, failing: number, failed: number, stopped: boolean}} WebhookBacklog
 * @typedef {{id: string, url: string | null, types: string[], secret?: string, backlog: WebhookBacklog}} Webhook
 * @typedef {{state: string, attempts: number, last_error: string | null}} Delivery
 * @typedef {{type: string, cursor: string, data: {buyer: string}, delivery: Delivery}} FailingEvent
 *
 * @typedef {Record<"role" | "host" | "listen" | "version" | "started_at", string>} DaemonFacts
 * @typedef {object} Status
 * @property {string[]} troubles
 * @property {(DaemonFacts & {trouble: string | null})[]} daemons
 * @property {{claims: number, oldest_claim_seconds: number, webhooks: WebhookBacklog} | null} backlog
 */

export {};
