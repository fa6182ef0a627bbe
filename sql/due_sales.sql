-- Sales with a deadline, a draw or unfinished work that is due, whose deadlines an outage moved,
-- or whose waiting claims may lack their places.
(
    SELECT s.id FROM flashsale.sales s, flashsale.ledger l
    WHERE s.wake_at IS NOT NULL AND s.halted IS NULL AND s.lane = ANY ((SELECT $1)::integer[]) AND (
        s.wake_at <= now()
        OR s.lines_version <> s.version AND s.draw <> 'entering'
            AND EXISTS (SELECT FROM flashsale.items i WHERE i.sale = s.key AND waiting > 0)
        OR s.outage_ms < l.outage_ms[s.lane + 1] AND s.paused_at IS NULL AND s.clock_stopped_at IS NULL
            AND EXISTS (SELECT FROM flashsale.items i WHERE i.sale = s.key AND unpaid > 0)
    )
    ORDER BY s.wake_at LIMIT 1000
)
-- The other two follow `apply_checkout_health` in src/sale/deadline.rs. Sales whose clock must stop:
UNION ALL
SELECT s.id FROM flashsale.checkout_health c JOIN flashsale.sales s ON s.checkout = c.url
WHERE c.stops_clock_at IS NOT NULL AND s.clock_stopped_at IS NULL AND s.paused_at IS NULL
    AND s.lane = ANY ((SELECT $1)::integer[])
    AND EXISTS (SELECT FROM flashsale.items i WHERE i.sale = s.key AND unpaid > 0)
-- Sales whose clock must restart, or whose verification has begun or ended:
UNION ALL
SELECT s.id FROM flashsale.sales s LEFT JOIN flashsale.checkout_health c ON c.url = s.checkout
WHERE (s.clock_stopped_at IS NOT NULL OR s.is_unverified) AND s.halted IS NULL
    AND s.lane = ANY ((SELECT $1)::integer[])
    AND CASE WHEN s.is_unverified
        THEN coalesce(c.is_verified AND s.key <> ALL (c.deferred_sales), true) OR s.clock_stopped_at IS NULL AND s.paused_at IS NULL
        ELSE c.stops_clock_at IS NULL END
