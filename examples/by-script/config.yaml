# yaml-language-server: $schema=../../config/partitioner.schema.json
# A script computes the group, where a path cannot.
kafka:
  brokers: ${env:BROKERS:-localhost:9092}

pipelines:
  - name: by-script
    from:
      topic: orders
      format: json
    steps:
      - partition:
          size:
            script: 'sum(record.lines, .quantity * .price) >= 100 ? "large" : "small"'
    to:
      topic: orders.${size}
