# yaml-language-server: $schema=../../config/partitioner.schema.json
# Adds a date to each record, partitions on it, and lands Parquet files in HDFS.
kafka:
  brokers: ${env:BROKERS:-localhost:9092}
registry:
  url: ${env:REGISTRY:-http://localhost:8081}

pipelines:
  - name: dated-hdfs
    from:
      topic: orders
    steps:
      - set:
          /order_date: format(/created_at, 'yyyy-MM-dd', 'America/New_York')
      - partition:
          day: /order_date
    to:
      directory: hdfs://${env:NAMENODE:-localhost:8020}/lake/orders/day=${day}
      format: parquet
      roll:
        size: 256MiB
        every: 15m
