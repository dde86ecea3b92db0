# yaml-language-server: $schema=../../config/partitioner.schema.json
# One topic for each state. A customer with no state is a dead letter.
kafka:
  brokers: ${env:BROKERS:-localhost:9092}
registry:
  url: ${env:REGISTRY:-http://localhost:8081}

pipelines:
  - name: by-state
    from:
      topic: customers
    steps:
      - partition:
          state: /home/state
    to:
      topic: customers.${state}
