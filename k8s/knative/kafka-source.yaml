# Create its topics first, as docs/guides/knative.md shows, or it creates them with the broker's defaults.
apiVersion: sources.knative.dev/v1
kind: KafkaSource
metadata:
  name: stichtag
  labels:
    # As text, a key beyond ASCII would not survive its HTTP header.
    kafkasources.sources.knative.dev/key-type: byte-array
spec:
  bootstrapServers: [taken from the ConfigMap stichtag-kafka]
  consumerGroup: stichtag-knative
  consumers: 3
  # It takes no pattern. A pod fetches the records of a topic that is missing here, a few seconds later.
  topics:
    - bank.public.accounts
    - bank.public.customers
    - bank.public.payments
    - bank.transaction
    - bank.message
    - __debezium-heartbeat.bank
  initialOffset: earliest
  ordering: ordered
  # It gives a record up after about a minute. There is no dead-letter sink, since a pod then fetches that record.
  delivery:
    retry: 7
    backoffPolicy: exponential
    backoffDelay: PT0.25S
  sink:
    ref: {apiVersion: serving.knative.dev/v1, kind: Service, name: stichtag}
    uri: /v1/changes
    audience: stichtag
