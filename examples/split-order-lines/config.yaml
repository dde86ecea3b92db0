# yaml-language-server: $schema=../../config/partitioner.schema.json
# One record for each order line, with the scalar fields of its order and of the whole document.
kafka:
  brokers: ${env:BROKERS:-localhost:9092}

pipelines:
  - name: split-order-lines
    from:
      topic: order-batches
      format: json
    steps:
      - split:
          path: $orders[*].orderlines
          include_scalar_parents: true
    to:
      topic: order-lines
      headers:
        line: ${split.index}
