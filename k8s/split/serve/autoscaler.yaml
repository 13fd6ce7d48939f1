apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: stichtag
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: stichtag}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    # A new pod starts with an empty cache.
    scaleDown:
      stabilizationWindowSeconds: 600
