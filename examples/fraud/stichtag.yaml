sources:
  cards:
    kind: postgres
    topic_prefix: cards
    debezium: {decimal.handling.mode: string}
