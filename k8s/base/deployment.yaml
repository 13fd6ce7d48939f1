apiVersion: apps/v1
kind: Deployment
metadata:
  name: stichtag
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: stichtag
  template:
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise set STICHTAG_PORT and the like, after the Service's name.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1001
        runAsGroup: 1001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: stichtag
          image: stichtag:0.1.0
          # There is no authentication: network-policy.yaml decides who may call.
          args: [serve, --project, /project, --port, "8080", --host, 0.0.0.0, --allow-unauthenticated]
          env:
            - name: STICHTAG_STORE_URL
              valueFrom:
                secretKeyRef:
                  name: stichtag-store
                  key: url
            - name: KAFKA_BOOTSTRAP_SERVERS
              valueFrom:
                configMapKeyRef:
                  name: stichtag-kafka
                  key: bootstrap-servers
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet:
              path: /q/health/started
              port: http
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet:
              path: /q/health/live
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /q/health/ready
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: project
              mountPath: /project
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        # A ConfigMap's keys cannot hold folders, so an overlay lists each file's path under `items`.
        - name: project
          configMap:
            name: stichtag-project
        - name: tmp
          emptyDir:
            sizeLimit: 1Gi
