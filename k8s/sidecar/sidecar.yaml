apiVersion: apps/v1
kind: Deployment
metadata:
  name: stichtag
spec:
  template:
    spec:
      containers:
        - name: stichtag
          image: registry.example.com/stichtag:0.1.0-native
          env:
            - name: STICHTAG_CAPTURE_SOCKET
              value: /run/capture/socket
          volumeMounts:
            - name: capture
              mountPath: /run/capture
      initContainers:
        - name: debezium
          image: registry.example.com/stichtag:0.1.0
          args: [capture, sidecar, /run/capture/socket]
          restartPolicy: Always
          resources:
            requests:
              cpu: 200m
              memory: 768Mi
            limits:
              memory: 768Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 1001
            runAsGroup: 1001
            seccompProfile:
              type: RuntimeDefault
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: capture
              mountPath: /run/capture
      volumes:
        - name: capture
          emptyDir:
            sizeLimit: 1Mi
