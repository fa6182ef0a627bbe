# Example Prometheus rules. Scrape each edge's and storefront's --metrics-listen address, and each
# worker's /metrics with the admin token as bearer credentials.
groups:
  - name: flashsale
    rules:
      - alert: FlashsaleNoWorkerReady
        expr: absent(flashsale_worker_ready == 1)
        for: 30s
        labels: {severity: page}
        annotations: {summary: "No worker reaches both Redis and Postgres, so claims stay queued."}
      # Change the pattern if your scrape jobs have other names.
      - alert: FlashsaleAllOfAKindAreDown
        expr: max by (job) (up{job=~"(flashsale.)?(edge|storefront)"}) == 0
        for: 30s
        labels: {severity: page}
        annotations: {summary: "No edge, or no storefront, answers. Deadlines are stopped meanwhile."}
      - alert: FlashsaleWorkerIsNotReady
        expr: flashsale_worker_ready == 0
        for: 2m
        labels: {severity: ticket}
        annotations: {summary: "A worker is not ready. Its /readyz says why."}
      - alert: FlashsaleBacklogIsOld
        expr: max(flashsale_worker_backlog_age_seconds) > 15
        for: 30s
        labels: {severity: page}
        annotations: {summary: "Buyers have been waiting more than 15 seconds for their result."}
      - alert: FlashsaleEdgesAreShedding
        expr: >
          sum(rate(flashsale_edge_requests_total{outcome="unavailable"}[1m]))
          > 0.01 * sum(rate(flashsale_edge_requests_total[1m]))
        for: 1m
        labels: {severity: page}
        annotations: {summary: "More than 1% of requests get 503."}
      - alert: FlashsaleBuyingIsSlow
        expr: >
          histogram_quantile(0.99, sum by (le) (rate(flashsale_edge_request_seconds_bucket{route="buy"}[1m]))) > 0.25
        for: 2m
        labels: {severity: ticket}
        annotations: {summary: "Claims take over 250 ms. Look at Redis's disk."}
      - alert: FlashsaleLedgerLostCommits
        expr: max(flashsale_worker_sales_halted) > 0
        labels: {severity: page}
        annotations: {summary: "A sale is halted because Postgres is behind Redis. Run flashsale sale recover."}
      - alert: FlashsaleCheckoutIsDown
        expr: max by (checkout, cause) (flashsale_worker_checkout_down) > 0
        labels: {severity: page}
        annotations: {summary: "Winners cannot pay at {{ $labels.checkout }}, so deadlines are stopped: {{ $labels.cause }}"}
      - alert: FlashsaleMailIsDown
        expr: max(flashsale_worker_mail_down) > 0
        labels: {severity: page}
        annotations: {summary: "The storefront cannot send mail, so new winners' deadlines do not start. flashsale status has the server's reply."}
      - alert: FlashsaleIncidentIsOpen
        expr: max(flashsale_worker_incidents_open) > 0
        labels: {severity: ticket}
        annotations: {summary: "A payment or a mail needs a person. Run flashsale incident list."}
      - alert: FlashsalePaymentsAreOverdue
        expr: max(flashsale_worker_payments_overdue) > 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "Captures, voids or refunds are not being executed. See the storefront's log."}
      - alert: FlashsaleSaleAwaitsReconciliation
        expr: max(flashsale_worker_sales_unverified) > 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "A sale is closed until its storefront has compared Stripe's payments with the restored ledger."}
      - alert: FlashsaleDrawIsWaiting
        expr: max(flashsale_worker_draws_delayed) > 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "A draw cannot get its round from FLASHSALE_BEACON_URL. The worker's log says why."}
      - alert: FlashsaleEntriesSetAside
        expr: max(flashsale_worker_set_aside_recently) > 0
        labels: {severity: ticket}
        annotations: {summary: "Claims could not be settled. See the table flashsale.set_aside."}
      - alert: FlashsaleWebhooksAreLate
        expr: max(flashsale_worker_webhook_lag_seconds) > 300 or max(flashsale_worker_webhooks_failed) > 0
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "The shop is not taking events. The dashboard shows why."}
      - alert: FlashsaleWebhooksAreStopped
        expr: max(flashsale_worker_webhooks_stopped) > 0
        labels: {severity: ticket}
        annotations: {summary: "The shop answered 410, so no event is sent until a replay or a new URL."}
      - alert: FlashsaleStorefrontIsFailing
        expr: sum by (action) (rate(flashsale_storefront_actions_total{action=~"mail_failed|page_failed|payment_refused|event_failed"}[5m])) > 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Buyers cannot sign in, pay or be written to. Run flashsale doctor, and see the storefront's log."}
