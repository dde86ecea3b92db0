# yaml-language-server: $schema=../../config/partitioner.schema.json
# Removes a nested field, and one from every entry of a list. The rest keeps its text and order.
kafka:
  brokers: ${env:BROKERS:-localhost:9092}
registry:
  url: ${env:REGISTRY:-http://localhost:8081}

pipelines:
  - name: remove-nested-field
    from:
      topic: orders
    steps:
      - remove:
          - /customer/ssn
          - /payments[*]/card_number
    to:
      topic: orders.redacted
