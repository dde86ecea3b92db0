# The configuration that compose.yaml runs: JSON orders go to a topic for each day.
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
