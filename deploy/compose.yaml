# One broker and two replicas. Produce to the topic "orders" at 127.0.0.1:9092.
name: partitioner
services:
  kafka:
    image: apache/kafka:4.1.0
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_NUM_PARTITIONS: 4
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
  partitioner:
    build: ..
    depends_on:
      - kafka
    environment:
      BROKERS: kafka:19092
    volumes:
      - ./partitioner.yaml:/etc/partitioner/partitioner.yaml:ro
    ports:
      - 127.0.0.1:9464-9465:9464
    deploy:
      replicas: 2
    mem_limit: 384m
    restart: on-failure
    stop_grace_period: 30s
