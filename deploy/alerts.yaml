# Example alert rules for Prometheus. Every replica reports the same gauges about the database, so those take max; counters are
# each replica's own, so those take sum. With several installations, add your own label to each "by".
groups:
  - name: waybill
    rules:
      - alert: WaybillDatabaseDown
        expr: waybill_database_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its database"
          description: Webhooks get 503, and GitHub does not send them again by itself. Run waybill doctor.

      - alert: WaybillRefusingEvents
        expr: sum by (source, reason) (rate(waybill_events_refused_total{source!="(others)"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Events for {{ $labels.source }} are being refused: {{ $labels.reason }}"
          description: For unauthorized, compare the source's secret with the provider's. The log has each refused webhook.

      - alert: WaybillWorkIsWaiting
        expr: max by (queue) (waybill_queue_oldest_wait_seconds) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A delivery in {{ $labels.queue }} has been ready for {{ $value | humanizeDuration }}"
          description: Its workers have stopped, no replica has the role sender, or a limit is too low. Run waybill status.

      - alert: WaybillQueueFailing
        expr: max by (queue, kind) (waybill_concerns{kind=~"disabled|failing|held"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }}: {{ $value }} {{ $labels.kind }}"
          description: Run waybill status, which has the tenant, the last error and the remedy.

      - alert: WaybillDeadLetters
        expr: sum by (queue) (increase(waybill_delivery_outcomes_total{outcome="dead"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Deliveries in {{ $labels.queue }} have failed for the last time"
          description: Run waybill list dead, then waybill explain and waybill replay.

      - alert: WaybillAttemptsFailing
        expr: >
          sum by (queue) (rate(waybill_delivery_outcomes_total{outcome="failed"}[10m]))
          / sum by (queue) (rate(waybill_delivery_outcomes_total{outcome=~"failed|completed"}[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the attempts in {{ $labels.queue }} fail"

      - alert: WaybillRelayBehind
        expr: min(waybill_outbox_staged) > 1000
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Outbox events are not being relayed as fast as they come
          description: Check that a replica has the role relay, and look in its log.

      - alert: WaybillRowsSetAside
        expr: max(waybill_outbox_rejected) > 0
        labels: {severity: warning}
        annotations:
          summary: An application has staged rows that are not valid events
          description: Run waybill list rejected.

      - alert: WaybillTrackingBroken
        expr: max(waybill_tracked_tables{state="broken"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Writes to a tracked table emit nothing, or fail
          description: Run waybill status, which names the table and the remedy.

      - alert: WaybillTrackedTableChanged
        expr: max(waybill_tracked_tables{state="changed"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A tracked table is no longer the one that its triggers were made for
          description: Run waybill status, which names the table and the remedy.

      - alert: WaybillConsumerBehind
        expr: max by (consumer) (waybill_consumer_lag_seconds) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The consumer {{ $labels.consumer }} is {{ $value | humanizeDuration }} behind"

      - alert: WaybillQueueAbandoned
        expr: max(waybill_abandoned_queues) > 0
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} queues that nobody works keep their payloads for ever"
          description: Run waybill doctor to name them, or set retention.max_age.

      - alert: WaybillReaperBehind
        expr: max by (sweep) (waybill_reaper_behind_seconds) > 3600
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The sweep {{ $labels.sweep }} is {{ $value | humanizeDuration }} behind"
          description: Check that a replica has the role reaper, and that no index is missing.

      - alert: WaybillIndexMissing
        expr: max(waybill_schema_indexes_missing) > 0 and max(waybill_schema_index_building) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: An index is missing, and no replica is building it
          description: Run waybill schema plan.
