# docs/guides/operations.md has an action for each. Every pod reports the store's gauges, hence the max.
groups:
  - name: stichtag
    rules:
      - alert: StichtagDown
        expr: max by (namespace) (up{job="stichtag"}) == 0 or absent(up{job="stichtag"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No pod of stichtag can be scraped.

      - alert: StichtagStoreUnreachable
        expr: time() - stichtag_status_refreshed_seconds > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pod }} cannot read the store."

      # A broken contract holds its table's watermark, and has an alert of its own.
      - alert: StichtagWatermarkStalled
        expr: |
          time() - max by (namespace, table) (stichtag_watermark_seconds) > 300
            unless on (namespace, table) stichtag_contract_broken == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The watermark of {{ $labels.table }} is more than five minutes behind.

      - alert: StichtagLatencyHigh
        expr: |
          histogram_quantile(0.99, sum by (namespace, table, le) (
            rate(stichtag_latency_seconds_bucket{gap="event_to_stored"}[5m]))) > 15
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One in a hundred changes of {{ $labels.table }} takes over 15 seconds from commit to store.

      - alert: StichtagContractBroken
        expr: max by (namespace, table) (stichtag_contract_broken) == 1
        labels: {severity: critical}
        annotations:
          summary: The contract of {{ $labels.table }} is broken.

      - alert: StichtagRecordsQuarantined
        expr: |
          max by (namespace, table) (stichtag_quarantine_waiting) > 0
            unless on (namespace, table) stichtag_contract_broken == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Records of {{ or $labels.table "no known table" }} wait in the quarantine.

      - alert: StichtagSchemaDrift
        expr: max by (namespace, table) (stichtag_contract_undeclared_columns) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.table }} has columns that its contract lacks."

      - alert: StichtagDataDrift
        expr: |
          max by (namespace, source) (stichtag_reconciliation_row_differences
            + stichtag_reconciliation_feature_differences + stichtag_reconciliation_derived_faults) > 0
        labels: {severity: warning}
        annotations:
          summary: The last reconciliation of {{ $labels.source }} found differences.

      - alert: StichtagReconciliationFailed
        expr: max by (namespace, source) (stichtag_reconciliation_failed) == 1
        labels: {severity: warning}
        annotations:
          summary: The last reconciliation of {{ $labels.source }} did not succeed.

      - alert: StichtagReconciliationMissed
        expr: time() - max by (namespace, source) (stichtag_reconciliation_due_seconds) > 4 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The reconciliation of {{ $labels.source }} has not ended four hours after it was due.

      # A pod notices a loss as it starts, before its first scrape, so its counter may never be seen to rise.
      - alert: StichtagSlotRetainsWal
        expr: max by (namespace, source) (stichtag_capture_retained_bytes) > 5 * 2 ^ 30
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The replication slot of {{ $labels.source }} keeps over 5 GB of WAL on the source's disk.

      - alert: StichtagCaptureFailing
        expr: max by (namespace, source) (stichtag_capture_failing) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The log of {{ $labels.source }} is not being read.

      - alert: StichtagLogLost
        expr: max by (namespace, source) (stichtag_capture_lost) > 0
        labels: {severity: critical}
        annotations:
          summary: The log of {{ $labels.source }} no longer reaches back to what is stored.

      - alert: StichtagOffsetsLost
        expr: |
          max by (namespace) (
            increase(stichtag_offsets_lost_total[1h]) > 0
              or stichtag_offsets_lost_total > 0 unless stichtag_offsets_lost_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: Kafka deleted records before they were stored.
