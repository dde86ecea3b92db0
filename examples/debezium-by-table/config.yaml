# yaml-language-server: $schema=../../config/partitioner.schema.json
# Routes Debezium changes to one topic for each table, and copies deletes to an audit topic.
# A tombstone has no value to read, so the table comes from the name of its topic.
kafka:
  brokers: ${env:BROKERS:-localhost:9092}
registry:
  url: ${env:REGISTRY:-http://localhost:8081}

pipelines:
  - name: debezium-by-table
    from:
      pattern: shop\.public\..*
      key_format: registry
    steps:
      - partition:
          table: substringAfterLast(attribute('kafka.topic'), '.')
          id: key(/id)
    to:
      - when: isTombstone()
        topic: tables.${table}
        key: ${id}
      - when: /op[. = 'd']
        also: true
        topic: audit.deletes
        key: ${table}/${id}
      - topic: tables.${table}
        key: ${id}
