apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stichtag
spec:
  # Not minAvailable: 1, which would block a node's drain whenever an autoscaler is down to one pod.
  maxUnavailable: 1
  # No pod is ready while the store is down, and that must not block a drain either.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: stichtag
