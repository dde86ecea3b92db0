# A static map: the pod names are the node names. No pod needs a volume of its own.
apiVersion: v1
kind: ConfigMap
metadata:
  name: pinned
data:
  partitioner.yaml: |
    kafka:
      brokers: ${env:BROKERS}
    listen: 0.0.0.0:9464
    memory: 256MiB
    pipelines:
      - name: orders-by-day
        from:
          topic: orders
          format: json
          nodes:
            pinned-0: 0-1
            pinned-1: 2-3
        steps:
          - partition:
              day: format(/created_at, 'yyyy-MM-dd')
        to:
          topic: orders.${day}
---
apiVersion: v1
kind: Service
metadata:
  name: pinned
spec:
  clusterIP: None
  selector:
    app: pinned
  ports:
    - name: http
      port: 9464
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: pinned
spec:
  serviceName: pinned
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: pinned
  template:
    metadata:
      labels:
        app: pinned
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: partitioner
          image: partitioner:0.1.0 # build the Dockerfile, and push it to your registry
          env:
            - name: BROKERS
              value: kafka:9092
            - name: PARTITIONER_NODE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: http
              containerPort: 9464
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 2
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
            limits:
              memory: 384Mi # 1.5 times the memory setting
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
          volumeMounts:
            - name: config
              mountPath: /etc/partitioner
            - name: scratch
              mountPath: /tmp
      volumes:
        - name: config
          configMap:
            name: pinned
        - name: scratch
          emptyDir: {}
