sources:
  ledger:
    kind: postgres
    topic_prefix: ledger
    debezium: {decimal.handling.mode: string, time.precision.mode: isostring}
