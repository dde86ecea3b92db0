# yaml-language-server: $schema=../../config/partitioner.schema.json
# Reads an application log with grok, and writes JSON to one topic for each level.
kafka:
  brokers: ${env:BROKERS:-localhost:9092}

pipelines:
  - name: log-by-level
    from:
      topic: app-log
      format: grok
      grok:
        - '%{TIMESTAMP_ISO8601:time} +%{LOGLEVEL:level} +\[%{DATA:thread}\] %{JAVACLASS:class} - %{GREEDYDATA:message}'
      no_match: append
    steps:
      - partition:
          level: toLowerCase(/level)
    to:
      topic: app-log.${level}
