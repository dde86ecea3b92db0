"""Reads the trees that TestFilesReadInOtherTools wrote, under the directory in argv[1]."""
import datetime as dt
import glob
import sys
import uuid
from decimal import Decimal

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.dataset as ds

root = sys.argv[1]
UTC = dt.timezone.utc
ID = uuid.UUID("123e4567-e89b-12d3-a456-426614174000")
rows = [
    dict(id=9007199254740993, n=0, price=Decimal("-12.05"), at=dt.datetime(2024, 2, 29, 17, 30, 0, 4005, UTC),
         on=dt.date(2024, 3, 1), status="PAID", note="=1+1", ref=ID, raw=b"\xfb\x4b", home=dict(city="Zürich"),
         lines=[dict(sku="a", tags=["x", None]), dict(sku="b", tags=[])], labels={"k": 1.5}),
    dict(id=2, n=None, price=None, at=dt.datetime(2024, 3, 1, tzinfo=UTC), on=dt.date(1969, 12, 31), status="NEW",
         note=None, ref=ID, raw=b"", home=None, lines=[], labels={}),
]
days = [dt.date(2024, 2, 29), dt.date(2024, 3, 1)]
places = ["a/b", "c d"]


def same(got, want):
    assert got == want, f"\n got: {got}\nwant: {want}"


def query(sql):
    return duckdb.sql(sql.replace("ROOT", root))


def tree(reader, name, extension, more=""):
    return f"{reader}('ROOT/{name}/**/*.{extension}', hive_partitioning=true{more})"


for name in ["parquet-snappy", "parquet-zstd", "parquet-gzip", "parquet-lz4", "parquet-none"]:
    table = ds.dataset(f"{root}/{name}", partitioning="hive").to_table().sort_by("at")
    same(table.schema.field("price").type, pa.decimal128(6, 2))
    same(table.schema.field("at").type, pa.timestamp("us", "UTC"))
    same(table.to_pylist(), [
        {**row, "ref": ID.bytes, "labels": list(row["labels"].items()), "day": str(day), "place": place}
        for row, day, place in zip(rows, days, places)])

    parquet = tree("read_parquet", name, "parquet")
    found = query(f'select * from {parquet} order by "at"')
    same(dict(zip(found.columns, map(str, found.types))), dict(
        id="BIGINT", n="INTEGER", price="DECIMAL(6,2)", at="TIMESTAMP WITH TIME ZONE", on="DATE", status="VARCHAR",
        note="VARCHAR", ref="UUID", raw="BLOB", home="STRUCT(city VARCHAR)", lines="STRUCT(sku VARCHAR, tags VARCHAR[])[]",
        labels="MAP(VARCHAR, DOUBLE)", day="DATE", place="VARCHAR"))
    same(query(f'select * replace (epoch_us("at") as "at") from {parquet} order by "at"').fetchall(), [
        (*{**row, "at": (row["at"] - dt.datetime(1970, 1, 1, tzinfo=UTC)) // dt.timedelta(microseconds=1)}.values(), day, place)
        for row, day, place in zip(rows, days, places)])
    same(query(f"select id from {parquet} where price < -12 and status = 'PAID'").fetchall(), [(rows[0]["id"],)])

for name in ["avro-none", "avro-deflate"]:
    same([row for path in sorted(glob.glob(f"{root}/{name}/*/*/*")) for row in fastavro.reader(open(path, "rb"))], rows)

for name, extension in [("jsonl-none", "jsonl"), ("jsonl-gzip", "jsonl.gz"), ("jsonl-zstd", "jsonl.zst")]:
    same(query(f"select id, home.city, day, place from {tree('read_json', name, extension, ', union_by_name=true')} order by day").fetchall(),
         [(rows[0]["id"], "Zürich", days[0], "a/b"), (2, None, days[1], "c d")])

same(query(f"select id, price, note, home from {tree('read_csv', 'csv-gzip', 'csv.gz', ', all_varchar=true')} order by day").fetchall(),
     [("9007199254740993", "-12.05", "'=1+1", '{"city":"Zürich"}'), ("2", None, None, None)])

inferred = query(f"select * exclude (day) from {tree('read_parquet', 'inferred', 'parquet')} order by id")
same(dict(zip(inferred.columns, map(str, inferred.types))), {
    "id": "BIGINT", "big": "DECIMAL(38,0)", "p": "DOUBLE", "odd": "JSON", "a-b": "STRUCT(x BOOLEAN[])", "late": "VARCHAR"})
same(inferred.fetchall(), [
    (1, Decimal(123456789012345678901234), 1.1, "1", {"x": [True]}, None),
    (9007199254740993, Decimal(-1), 2.0, '"one"', None, "new")])
same(ds.dataset(f"{root}/inferred", partitioning="hive").to_table()["big"].to_pylist(), [123456789012345678901234, -1])
