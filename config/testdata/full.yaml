kafka:
  brokers: a:9092, b:9092
  client_id: tests
  tls: true
  sasl:
    mechanism: SCRAM-SHA-512
    username: app
    password: secret
  compression: zstd
  commit_interval: 50ms
  session_timeout: 6s
  transaction_timeout: 1m
registry:
  url: https://registry:8081
  username: app
  password: 0123
  tls:
    server_name: registry.internal
listen: 127.0.0.1:9464
memory: 1GiB
pipelines:
  - name: route
    group: routers
    on_bad: stop
    dead_letters: bad
    max_new_topics: 10
    from:
      topic: orders
      format: registry
      key_format: json
      start: 2026-03-01
      tombstones: drop
      nodes:
        ash: "0,3"
        elm: 1-2
        oak: []
    steps:
      - remove:
          - /customer/ssn
          - path: /legacy
            optional: true
      - set:
          /constant:
            value: {b: 1.10, a: [null, true, "007", 123456789012345678901234]}
          /double:
            script: record.total * 2
      - split:
          path: $orders[*].lines
          include_scalar_parents: true
          include_paths: /customer
          null_safe: true
          show_nulls: true
      - keep: /sku
      - filter: /sku
      - partition:
          day: /day
      - enrich:
          name: risk
          request:
            topic: risk.requests
            format: json
            key: ${day}
            fields:
              sku: /sku
          response:
            topic: risk.responses
            id: /id
            unmatched: risk.surplus
          join: insert
          at: /risk
          batch: 10
          timeout: 1h
          on_timeout: pass
      - enrich:
          name: stock
          request:
            fields:
              sku: /sku
          http:
            url: https://stock/items/${day}
            method: GET
            headers:
              Authorization: Bearer token
            concurrency: 4
            timeout: 2s
            cache:
              ttl: 5m
              size: 100
          sql: SELECT * FROM original, enrichment
    to:
      - when: /urgent
        also: true
        topic: orders.${day}
        key: ${day}
        hash: crc32
        partition_by: ${day}
        headers:
          day: ${day}
          trace: null
        format: avro
        schema: orders-value
        subject_strategy: topic_record
        register: false
        create:
          partitions: 4
          replication: 3
          config:
            retention.ms: 86400000
      - when:
          script: record.total > 10
        topic: large
        partition: 3
        key: null
        headers: false
        create: false
      - when: /local
        topic: local
        node: ash
        nodes:
          ash: [0]
      - drop: true
  - name: lake
    from:
      pattern: logs\..*
      format: csv
      delimiter: "\t"
      columns: [at, level]
    to:
      directory: s3://lake/logs
      format: parquet
      compression: zstd
      roll:
        size: 64MB
        every: 1d
      s3:
        endpoint: http://localhost:8333
        region: eu-west-1
        credentials:
          access_key_id: id
          secret_access_key: secret
  - name: logs
    from:
      topics: [app, web]
      format: grok
      grok: "%{LEVEL:level} %{GREEDYDATA:message}"
      patterns:
        LEVEL: INFO|WARN
      no_match: append
    to:
      directory: hdfs://namenode:8020/logs
      hdfs:
        user: etl
