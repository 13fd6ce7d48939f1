apiVersion: apps/v1
kind: Deployment
metadata:
  name: stichtag
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: stichtag
  template:
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise set STICHTAG_PORT and the like, after the Service's name.
      enableServiceLinks: false
      # Time to finish the batches under way and to leave the consumer group.
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: stichtag
      containers:
        - name: stichtag
          image: stichtag:0.1.0
          args: [serve, --project, /project, --port, "8080", --host, 0.0.0.0]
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
            - name: KAFKA_GROUP_ID
              value: stichtag
            - name: STICHTAG_API_KEYS
              valueFrom:
                secretKeyRef:
                  name: stichtag-access
                  key: api-keys
            - name: STICHTAG_LOG_FORMAT
              value: json
          # Whatever else is secret: Kafka's credentials, and the variables that stichtag.yaml names.
          envFrom:
            - secretRef:
                name: stichtag-environment
                optional: true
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
          lifecycle:
            # Requests keep coming for a moment after the pod has left the Service.
            preStop:
              sleep:
                seconds: 5
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
            limits:
              memory: 1Gi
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
        # Holds the labels of two training sets and the file of one import, of up to 2 GB each.
        - name: tmp
          emptyDir:
            sizeLimit: 7Gi
