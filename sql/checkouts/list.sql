SELECT url, seen_at, is_down,
    -- Only the failure that the last heartbeats report is the cause.
    CASE WHEN is_down AND failed_at > now() - timeout THEN coalesce(detail, 'it gave no detail') END AS detail,
    CASE
        WHEN mail_failed_at > now() - timeout THEN mail_detail
        WHEN is_mailer AND NOT EXISTS (SELECT FROM flashsale.checkout_health WHERE is_mailer AND seen_at > now() - timeout)
            AND EXISTS (SELECT FROM flashsale.notifications WHERE finished_at IS NULL AND priority = 1)
        THEN 'no storefront is running'
    END AS mail_error,
    -- A sale retires seven days after its end, so these have not ended or still have unpaid orders.
    (
        SELECT count(*) FROM flashsale.sales
        WHERE checkout = c.url AND (retires_at IS NULL OR retires_at > now() + interval '7 days' OR is_unverified)
    ) AS sale_count
FROM flashsale.checkout_health c ORDER BY url
