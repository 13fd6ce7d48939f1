# promtool test rules alerts.test.yaml. The clock starts at 0.
rule_files: [alerts.yaml]
tests:
  - name: one pod of two is enough
    interval: 1m
    input_series:
      - {series: 'up{job="stichtag", namespace="n", pod="a"}', values: 0x30}
      - {series: 'up{job="stichtag", namespace="n", pod="b"}', values: 1x10 0x19}
    alert_rule_test:
      - {eval_time: 10m, alertname: StichtagDown}
      - eval_time: 20m
        alertname: StichtagDown
        exp_alerts:
          - exp_labels: {severity: critical, namespace: "n"}
            exp_annotations: {summary: No pod of stichtag can be scraped.}

  - name: no pod at all
    interval: 1m
    alert_rule_test:
      - eval_time: 6m
        alertname: StichtagDown
        exp_alerts:
          - exp_labels: {severity: critical, job: stichtag}
            exp_annotations: {summary: No pod of stichtag can be scraped.}

  - name: one pod loses the store
    interval: 1m
    input_series:
      - {series: 'stichtag_status_refreshed_seconds{pod="a"}', values: 0+60x20}
      - {series: 'stichtag_status_refreshed_seconds{pod="b"}', values: 0+60x10 600x9}
    alert_rule_test:
      - {eval_time: 11m, alertname: StichtagStoreUnreachable}
      - eval_time: 15m
        alertname: StichtagStoreUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, pod: b}
            exp_annotations: {summary: b cannot read the store.}

  - name: of three tables, one moves, one stalls and one is broken
    interval: 1m
    input_series:
      - {series: 'stichtag_watermark_seconds{table="accounts", pod="a"}', values: 0+60x30}
      - {series: 'stichtag_watermark_seconds{table="accounts", pod="starting"}', values: NaN NaN NaN NaN NaN NaN NaN NaN}
      - {series: 'stichtag_watermark_seconds{table="payments", pod="a"}', values: 0+60x5 300x24}
      - {series: 'stichtag_watermark_seconds{table="payments", pod="b"}', values: 0+60x5 300x24}
      - {series: 'stichtag_watermark_seconds{table="customers", pod="a"}', values: 0x30}
      - {series: 'stichtag_contract_broken{table="payments", pod="a"}', values: 0x30}
      - {series: 'stichtag_contract_broken{table="customers", pod="a"}', values: 1x30}
      - {series: 'stichtag_quarantine_waiting{table="accounts", pod="a"}', values: 0x30}
      - {series: 'stichtag_quarantine_waiting{table="payments", pod="a"}', values: 2x30}
      - {series: 'stichtag_quarantine_waiting{table="customers", pod="a"}', values: 9x30}
      - {series: 'stichtag_quarantine_waiting{pod="a"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 18m, alertname: StichtagWatermarkStalled}
      - eval_time: 25m
        alertname: StichtagWatermarkStalled
        exp_alerts:
          - exp_labels: {severity: critical, table: payments}
            exp_annotations: {summary: The watermark of payments is more than five minutes behind.}
      - eval_time: 1m
        alertname: StichtagContractBroken
        exp_alerts:
          - exp_labels: {severity: critical, table: customers}
            exp_annotations: {summary: The contract of customers is broken.}
      - eval_time: 20m
        alertname: StichtagRecordsQuarantined
        exp_alerts:
          - exp_labels: {severity: warning, table: payments}
            exp_annotations: {summary: Records of payments wait in the quarantine.}
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Records of no known table wait in the quarantine.}

  - name: five in a hundred payments are slow, and five in a thousand accounts
    interval: 1m
    input_series:
      - {series: 'stichtag_latency_seconds_bucket{table="payments", gap="event_to_stored", le="15.0"}', values: 0+95x20}
      - {series: 'stichtag_latency_seconds_bucket{table="payments", gap="event_to_stored", le="60.0"}', values: 0+100x20}
      - {series: 'stichtag_latency_seconds_bucket{table="payments", gap="event_to_stored", le="+Inf"}', values: 0+100x20}
      - {series: 'stichtag_latency_seconds_bucket{table="accounts", gap="event_to_stored", le="15.0"}', values: 0+995x20}
      - {series: 'stichtag_latency_seconds_bucket{table="accounts", gap="event_to_stored", le="60.0"}', values: 0+1000x20}
      - {series: 'stichtag_latency_seconds_bucket{table="accounts", gap="event_to_stored", le="+Inf"}', values: 0+1000x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: StichtagLatencyHigh
        exp_alerts:
          - exp_labels: {severity: warning, table: payments}
            exp_annotations: {summary: One in a hundred changes of payments takes over 15 seconds from commit to store.}

  - name: a column appears, a run finds drift, and the next one fails
    interval: 1m
    input_series:
      - {series: 'stichtag_contract_undeclared_columns{table="payments"}', values: 0 0 1 1}
      - {series: 'stichtag_reconciliation_row_differences{source="bank"}', values: 0 0 0 0}
      - {series: 'stichtag_reconciliation_feature_differences{source="bank"}', values: 0 0 3 0}
      - {series: 'stichtag_reconciliation_derived_faults{source="bank"}', values: 0 0 0 0}
      - {series: 'stichtag_reconciliation_failed{source="bank"}', values: 0 0 0 1}
    alert_rule_test:
      - {eval_time: 1m, alertname: StichtagSchemaDrift}
      - {eval_time: 1m, alertname: StichtagDataDrift}
      - {eval_time: 2m, alertname: StichtagReconciliationFailed}
      - eval_time: 2m
        alertname: StichtagSchemaDrift
        exp_alerts:
          - exp_labels: {severity: info, table: payments}
            exp_annotations: {summary: payments has columns that its contract lacks.}
      - eval_time: 2m
        alertname: StichtagDataDrift
        exp_alerts:
          - exp_labels: {severity: warning, source: bank}
            exp_annotations: {summary: The last reconciliation of bank found differences.}
      - eval_time: 3m
        alertname: StichtagReconciliationFailed
        exp_alerts:
          - exp_labels: {severity: warning, source: bank}
            exp_annotations: {summary: The last reconciliation of bank did not succeed.}

  - name: of two runs due at 00:10, one is made
    interval: 1m
    input_series:
      - {series: 'stichtag_reconciliation_due_seconds{source="bank"}', values: 600x270}
      - {series: 'stichtag_reconciliation_due_seconds{source="cards"}', values: 600x30 87000x239}
    alert_rule_test:
      - {eval_time: 4h, alertname: StichtagReconciliationMissed}
      - eval_time: 4h20m
        alertname: StichtagReconciliationMissed
        exp_alerts:
          - exp_labels: {severity: warning, source: bank}
            exp_annotations: {summary: The reconciliation of bank has not ended four hours after it was due.}

  - name: a captured source
    interval: 1m
    input_series:
      - {series: 'stichtag_capture_retained_bytes{source="bank"}', values: 1e9x9 6e9x20}
      - {series: 'stichtag_capture_failing{source="bank"}', values: 0 1 1 0x6 1x20}
      - {series: 'stichtag_capture_lost{source="bank"}', values: 0x9 1x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: StichtagSlotRetainsWal}
      - {eval_time: 9m, alertname: StichtagCaptureFailing}
      - {eval_time: 9m, alertname: StichtagLogLost}
      - eval_time: 20m
        alertname: StichtagSlotRetainsWal
        exp_alerts:
          - exp_labels: {severity: critical, source: bank}
            exp_annotations: {summary: The replication slot of bank keeps over 5 GB of WAL on the source's disk.}
      - eval_time: 20m
        alertname: StichtagCaptureFailing
        exp_alerts:
          - exp_labels: {severity: critical, source: bank}
            exp_annotations: {summary: The log of bank is not being read.}
      - eval_time: 20m
        alertname: StichtagLogLost
        exp_alerts:
          - exp_labels: {severity: critical, source: bank}
            exp_annotations: {summary: The log of bank no longer reaches back to what is stored.}

  - name: a loss counts for an hour, also one from before the pod's first scrape
    interval: 1m
    input_series:
      - {series: 'stichtag_offsets_lost_total{namespace="running"}', values: 0x69 7x80}
      - {series: 'stichtag_offsets_lost_total{namespace="started"}', values: _x70 7x80}
    alert_rule_test:
      - {eval_time: 65m, alertname: StichtagOffsetsLost}
      - eval_time: 75m
        alertname: StichtagOffsetsLost
        exp_alerts:
          - exp_labels: {severity: critical, namespace: running}
            exp_annotations: {summary: Kafka deleted records before they were stored.}
          - exp_labels: {severity: critical, namespace: started}
            exp_annotations: {summary: Kafka deleted records before they were stored.}
      - {eval_time: 145m, alertname: StichtagOffsetsLost}
