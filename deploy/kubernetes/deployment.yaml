# Replicas share the partitions. Scale by changing replicas.
apiVersion: v1
kind: ConfigMap
metadata:
  name: partitioner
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
        steps:
          - partition:
              day: format(/created_at, 'yyyy-MM-dd')
        to:
          topic: orders.${day}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: partitioner
spec:
  replicas: 2
  selector:
    matchLabels:
      app: partitioner
  template:
    metadata:
      labels:
        app: partitioner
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
            name: partitioner
        - name: scratch
          emptyDir: {}
