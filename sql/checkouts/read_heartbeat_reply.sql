-- $1: checkout URL
SELECT
    coalesce((SELECT known_instance FROM flashsale.ledger), '') AS ledger_instance,
    -- No payment of this ledger is older than its first migration.
    (SELECT min(applied_at) FROM flashsale.migrations) AS ledger_created_at,
    reconciled_at,
    coalesce(failed_at > now() - timeout, false) AS has_recent_failure,
    EXISTS (
        SELECT FROM flashsale.sales s JOIN flashsale.items i ON i.sale = s.key WHERE s.checkout = c.url AND unpaid > 0
    ) AS has_unpaid_orders,
    EXISTS (SELECT FROM flashsale.payments WHERE next_attempt_at <= now()) AS has_due_payments
FROM flashsale.checkouts c WHERE url = flashsale.normalize_checkout_url($1)
