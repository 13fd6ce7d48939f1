apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: stichtag
spec:
  scaleTargetRef:
    name: stichtag
  # Without a pod, nothing answers, closes windows or reconciles.
  minReplicaCount: 1
  # All pods write to one store, with up to 16 connections each.
  maxReplicaCount: 4
  advanced:
    horizontalPodAutoscalerConfig:
      # Each step rebalances the group, which itself adds lag.
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 30
          policies: [{type: Pods, value: 2, periodSeconds: 60}]
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{type: Pods, value: 1, periodSeconds: 120}]
  triggers:
    # With no topic, the lag is summed over all topics of the group.
    - type: kafka
      metadata:
        bootstrapServersFromEnv: KAFKA_BOOTSTRAP_SERVERS
        consumerGroupFromEnv: KAFKA_GROUP_ID
        # For each pod: a few seconds of its work.
        lagThreshold: "50000"
        offsetResetPolicy: earliest
