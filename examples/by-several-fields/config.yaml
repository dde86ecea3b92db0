# yaml-language-server: $schema=../../config/partitioner.schema.json
# Orders that share a state and a tier stay in one partition, in order.
kafka:
  brokers: ${env:BROKERS:-localhost:9092}

pipelines:
  - name: by-several-fields
    from:
      topic: orders
      format: json
    steps:
      - partition:
          state: /customer/state
          tier: toLowerCase(/customer/tier)
    to:
      topic: orders.grouped
      key: ${state}/${tier}
      headers:
        tier: ${tier}
      create:
        partitions: 12
