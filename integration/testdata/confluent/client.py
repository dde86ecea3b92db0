"""Writes or reads orders with Confluent's own serializers.

usage: client.py write|read avro|protobuf|json_schema prefix|header TOPIC...

BROKERS and REGISTRY say where the servers are. write takes a JSON list of orders
from ORDERS. read prints a JSON object that holds each topic's keys and values.
"""

import datetime
import decimal
import json
import os
import subprocess
import sys
import tempfile

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka import schema_registry as sr
from confluent_kafka.serialization import MessageField, SerializationContext

action, format_name, framing, *topics = sys.argv[1:]
registry = sr.SchemaRegistryClient({"url": os.environ["REGISTRY"]})
settings = {"subject.name.strategy": sr.topic_subject_name_strategy}
if framing == "header":
    settings |= {"schema.id.serializer": sr.header_schema_id_serializer, "auto.register.schemas": False}


def refer(name, text, kind):
    subject = f"{topics[0]}-address"
    registry.register_schema(subject, sr.Schema(json.dumps(text), kind))
    return [sr.SchemaReference(name, subject, 1)]


def register(key, value):
    """Header framing needs the GUIDs, which come with a lookup."""
    if framing == "header":
        other = sr.SchemaRegistryClient({"url": os.environ["REGISTRY"]})
        other.register_schema(f"{topics[0]}-key", key)
        other.register_schema(f"{topics[0]}-value", value)


class Avro:
    def serializers(self):
        from confluent_kafka.schema_registry.avro import AvroSerializer

        def record(type_name, **fields):
            return {"type": "record", "name": type_name, "fields": [{"name": n, "type": t} for n, t in fields.items()]}

        order = record(
            "shop.Order",
            id="long",
            created_at={"type": "long", "logicalType": "timestamp-millis"},
            customer=record("shop.Customer", name="string", ssn=["null", "string"], home="shop.Address"),
            tags={"type": "array", "items": "string"},
            labels={"type": "map", "values": "string"},
            total={"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2},
        )
        address = refer("shop.Address", record("shop.Address", state="string", zip="string"), "AVRO")
        key, value = sr.Schema(json.dumps(record("shop.Key", id="long")), "AVRO"), sr.Schema(json.dumps(order), "AVRO", address)
        register(key, value)

        def typed(order, _):
            return order | {"created_at": datetime.datetime.fromisoformat(order["created_at"]), "total": decimal.Decimal(order["total"])}

        return AvroSerializer(registry, key, conf=settings), AvroSerializer(registry, value, typed, conf=settings)

    def deserializers(self):
        from confluent_kafka.schema_registry.avro import AvroDeserializer

        return AvroDeserializer(registry), AvroDeserializer(registry)


class JSONSchema:
    def serializers(self):
        from confluent_kafka.schema_registry.json_schema import JSONSerializer

        def closed(title, required, **properties):
            return {"title": title, "type": "object", "properties": properties, "required": required, "additionalProperties": False}

        text, whole = {"type": "string"}, {"type": "integer"}
        customer = closed("Customer", ["name", "home"], name=text, ssn=text, home={"$ref": "address.json"})
        order = closed("Order", ["id", "customer"], id=whole, created_at=text, customer=customer, tags={"type": "array", "items": text}, total=text, labels={"type": "object"})
        address = refer("address.json", closed("Address", ["state"], state=text, zip=text), "JSON")
        key, value = sr.Schema(json.dumps(closed("Key", ["id"], id=whole)), "JSON"), sr.Schema(json.dumps(order), "JSON", address)
        register(key, value)
        return JSONSerializer(key, registry, conf=settings), JSONSerializer(value, registry, conf=settings)

    def deserializers(self):
        from confluent_kafka.schema_registry.json_schema import JSONDeserializer

        return JSONDeserializer(None, schema_registry_client=registry), JSONDeserializer(None, schema_registry_client=registry)


class Protobuf:
    def __init__(self):
        with tempfile.TemporaryDirectory() as out:
            compiler = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"--python_out={out}", "order.proto", "address.proto"]
            subprocess.run(compiler, cwd=os.path.dirname(os.path.abspath(__file__)), check=True)
            sys.path.append(out)
            import order_pb2
        self.types = order_pb2.Key, order_pb2.Order

    def serializers(self):
        from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
        from google.protobuf.json_format import ParseDict

        def serializer(kind, field):
            if framing == "header":
                other = sr.SchemaRegistryClient({"url": os.environ["REGISTRY"]})
                ProtobufSerializer(kind, other)(kind(), SerializationContext(topics[0], field))
            serialize = ProtobufSerializer(kind, registry, settings)
            return lambda value, context: serialize(ParseDict(value, kind()), context)

        return map(serializer, self.types, (MessageField.KEY, MessageField.VALUE))

    def deserializers(self):
        from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
        from google.protobuf.json_format import MessageToDict

        def deserializer(kind):
            deserialize = ProtobufDeserializer(kind, schema_registry_client=registry)

            def read(data, context):
                message = deserialize(data, context)
                return MessageToDict(message, preserving_proto_field_name=True) | {"id": message.id}

            return read

        return map(deserializer, self.types)


def write(codec):
    key, value = codec.serializers()
    producer = Producer({"bootstrap.servers": os.environ["BROKERS"]})
    for order in json.loads(os.environ["ORDERS"]):
        headers = []
        producer.produce(
            topics[0],
            key=key({"id": order["id"]}, SerializationContext(topics[0], MessageField.KEY, headers)),
            value=value(order, SerializationContext(topics[0], MessageField.VALUE, headers)),
            headers=headers,
        )
    if producer.flush(60):
        sys.exit("not every order was delivered")


def read(codec, topic):
    key, value = codec.deserializers()
    consumer = Consumer({"bootstrap.servers": os.environ["BROKERS"], "group.id": topic, "enable.auto.commit": False, "enable.partition.eof": True})
    consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
    while (message := consumer.poll(60)) is not None and not message.error():
        yield {
            "key": key(message.key(), SerializationContext(topic, MessageField.KEY, message.headers())),
            "value": value(message.value(), SerializationContext(topic, MessageField.VALUE, message.headers())),
        }
    if message is None or message.error().code() != KafkaError._PARTITION_EOF:
        sys.exit(f"{topic} did not end: {message and message.error()}")
    consumer.close()


def as_text(value):
    return value.strftime("%Y-%m-%dT%H:%M:%SZ") if isinstance(value, datetime.datetime) else str(value)


chosen = {"avro": Avro, "protobuf": Protobuf, "json_schema": JSONSchema}[format_name]()
if action == "write":
    write(chosen)
else:
    print(json.dumps({topic: list(read(chosen, topic)) for topic in topics}, default=as_text))
