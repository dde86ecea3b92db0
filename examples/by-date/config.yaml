# yaml-language-server: $schema=../../config/partitioner.schema.json
# One topic for each day in UTC, from ISO-8601 text or epoch milliseconds.
kafka:
  brokers: ${env:BROKERS:-localhost:9092}
registry:
  url: ${env:REGISTRY:-http://localhost:8081}

pipelines:
  - name: by-date
    from:
      topic: orders
    steps:
      - partition:
          day: format(/created_at, 'yyyy-MM-dd')
    to:
      topic: orders.${day}
