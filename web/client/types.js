// The shapes of the buyer API, and of what the client makes of them. Nothing here runs.

/**
 * @typedef {object} Item
 * @property {string} sku
 * @property {string} name
 * @property {string} price
 * @property {string | null} list_price
 * @property {string | null} product
 * @property {Record<string, string>} options
 * @property {string | null} image_url
 * @property {boolean} sold_out
 * @property {boolean} standby_only
 * @property {number} first_in_line
 */

/**
 * @typedef {object} Brand
 * @property {string | null} name
 * @property {string | null} color
 * @property {string | null} logo_url
 * @property {{label: string, url: string}[]} links
 */

/**
 * @typedef {object} Draw
 * @property {string} commitment
 * @property {string | null} seed
 * @property {string | null} state
 * @property {number | null} entries
 * @property {string | null} entries_digest
 * @property {string | null} beacon_after
 * @property {string | null} waiting_because
 * @property {string | null} result_digest
 */

/**
 * @typedef {object} Translation
 * @property {string | null} title
 * @property {string | null} description
 * @property {Record<string, string>} names
 */

/**
 * @typedef {object} Sale
 * @property {string} id
 * @property {string} title
 * @property {string | null} description
 * @property {string | null} image_url
 * @property {Brand | null} brand
 * @property {Record<string, Translation>} translations
 * @property {string} state
 * @property {string | null} early_access_state
 * @property {string} currency
 * @property {string} starts_at
 * @property {string} ends_at
 * @property {Item[]} items
 * @property {number} max_quantity
 * @property {number | null} max_per_buyer
 * @property {string} captcha
 * @property {number | "never"} pay_within_seconds
 * @property {string | null} standby_until
 * @property {string | null} draw_at
 * @property {boolean} draw_beacon
 * @property {Draw | null} draw
 * @property {string | null} proof_url
 * @property {string | null} only_group
 * @property {{group: string, starts_at: string} | null} early_access
 * @property {string | null} sign_in_url
 */

/**
 * @typedef {object} Order
 * @property {string} id
 * @property {string} state
 * @property {string | null} unit_price
 * @property {string | null} pay_by
 * @property {boolean} [deadline_stopped]
 * @property {boolean} [payment_pending]
 * @property {string | null} checkout_url
 */

/**
 * @typedef {object} Claim
 * @property {number} result
 * @property {string} status
 * @property {string} claim
 * @property {number} number
 * @property {string | null} reason
 * @property {string} sku
 * @property {number} quantity
 * @property {number | null} ahead
 * @property {number | null} place
 * @property {boolean} [in_draw]
 * @property {boolean} [runner_up]
 * @property {Order | null} order
 * @property {number | null} retry_after_ms
 */

/**
 * @typedef {object} Prospect
 * @property {string} [buyer]
 * @property {Claim[]} [claims]
 * @property {{ticket: string, salt: string}} [draw]
 * @property {string | null} why_not
 * @property {{number: number, max_quantity: number, starts_at: string} | null} next
 * @typedef {Claim & Prospect} Result
 */

/**
 * @typedef {object} Reply
 * @property {number} status 0 if there was none.
 * @property {any} body
 * @property {string} code "" on success.
 * @property {boolean} isBusy The outcome is unknown. The request is worth repeating, after `waitMs`.
 * @property {number} waitMs
 */

/**
 * @typedef {object} Choice
 * @property {string} sku
 * @property {number} quantity
 * @property {string} price The unit price that the buyer was shown.
 */

/**
 * A claim that the buyer has asked for, kept until the ledger is seen to have it.
 * @typedef {object} Intent
 * @property {Choice} choice
 * @property {number} number
 * @property {string} buyer
 * @property {string} before What stood under that number when they asked.
 * @property {"unsent" | "unknown" | "admitted"} state
 */

/**
 * All that the server has said, and that the buyer has asked for.
 * @typedef {object} Facts
 * @property {Sale | null} sale
 * @property {boolean} isSaleMissing
 * @property {boolean} isSaleStale Reading it last failed.
 * @property {boolean} wasSoldOut
 * @property {string | null | undefined} buyer Null if signed out; undefined until that is known.
 * @property {Result | null} result
 * @property {boolean} isResultStale The last request in the buyer's name failed.
 * @property {Intent[]} intents
 * @property {"" | "captcha" | "solving"} step
 * @property {string} picture The captcha's, while `step` is "captcha".
 * @property {string} leaving The claim that is being withdrawn.
 * @property {string} note What became of the buyer's last action, if not what they wanted.
 */

/**
 * @typedef {{type: "sale" | "session" | "result" | "signed_out" | "left", reply: Reply}
 *   | {type: "claimed", reply: Reply, number: number}
 *   | {type: "asked", choice: Choice}
 *   | {type: "sending", number: number}
 *   | {type: "gave_up", number: number, note: string}
 *   | {type: "step", step: Facts["step"], picture?: string, note?: string}
 *   | {type: "leaving", claim: string}
 *   | {type: "won_before_leaving"}
 *   | {type: "note", note: string}
 *   | {type: "unreachable" | "forget_buyer"}} News
 */

/**
 * One of the buyer's claims, as it is to be shown.
 * @typedef {object} ClaimView
 * @property {string} claim
 * @property {"queued" | "entered" | "drawing" | "draw_delayed" | "standby" | "won" | "overdue" | "payment_pending" | "paid"
 *   | "leaving" | "lost" | "withdrawn" | "expired" | "cancelled"} screen
 * @property {string} sku
 * @property {number} quantity
 * @property {string | null} reason
 * @property {number | null} ahead At most so many claims come first.
 * @property {Order | null} order
 * @property {string | null} countsDownTo
 * @property {boolean} isDeadlineHeld
 * @property {boolean} isDeadlineStopped A part of the service is down, or the deadline has yet to start.
 * @property {boolean} mayStillWin Although it has lost.
 * @property {"" | "withdraw" | "release"} wayOut
 */

/**
 * What the buyer is to be shown.
 * @typedef {object} View
 * @property {"loading" | "not_found" | "signed_out" | "upcoming" | "upcoming_draw" | "open" | "reopened"
 *   | "draw" | "draw_closed" | "standby_only" | "paused" | "sold_out" | "ended" | "blocked" | "not_eligible" | "no_retries"
 *   | "limit_reached" | "holding" | "captcha" | "solving" | "claiming" | "busy" | "unknown"} screen
 * @property {"" | "buy" | "enter" | "sign_in"} action
 * @property {string | null} time The one that the screen speaks of.
 * @property {boolean} countsDown To that time.
 * @property {number} maxQuantity
 * @property {Choice | null} claiming What is being claimed just now.
 * @property {string} picture
 * @property {string} note
 * @property {boolean} isStale What is shown may be out of date.
 * @property {string | null} buyer
 * @property {Sale | null} sale
 * @property {ClaimView[]} claims
 * @property {{ticket: string, salt: string} | null} ticket
 */

export {};
