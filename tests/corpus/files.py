"""One small shop, the ways in which people save it, and short ways to read a file back."""

import csv
import gzip
import io
import json

import openpyxl
import polars as pl

from rahgnn.corpus import Tally, open_corpus, read_questions

SHOP = {
    "questions": [
        ["question_id", "product_id", "question", "answer"],
        ["q1", "100200300400", "这个水壶保温多久？", "大约六小时, 够用"],
        ["q1", "100200300400", "这个水壶保温多久？", "半天没问题"],
        ["q2", "100200300401", 'Is the 12" lid "safe"; really?', None],
    ],
    "reviews": [
        ["product_id", "review_id", "text", "rating"],
        ["100200300400", "r1", "早上装的开水，下午还烫嘴。\n盖子也很严实", 5],
        ["100200300400", "r2", '"Warm" for hours, they said;\tit is', 4],
        ["100200300401", "r3", "颜色好看，就是有点重 🙂", None],
    ],
    "attributes": [
        ["product_id", "key", "value"],
        ["100200300400", "容量", "1.5升"],
        ["100200300401", "材质", "不锈钢, 食品级"],
    ],
    "products": [
        ["product_id", "title", "category"],
        ["100200300400", "家用保温水壶", "厨房用品"],
        ["100200300401", "Travel kettle", None],
    ],
}


def as_csv(rows, delimiter=",", end="\n", encoding="utf-8", **options):
    out = io.StringIO()
    for row in rows:
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter, **options).writerow(row)
        out.write(line.getvalue().removesuffix("\r\n") + end)
    return out.getvalue().encode(encoding)


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def as_lines(values, write=json.dumps, end="\n"):
    return "".join(write(value) + end for value in values).encode()


def as_parquet(rows, **options):
    out = io.BytesIO()
    pl.DataFrame(records(rows)).write_parquet(out, **options)
    return out.getvalue()


def as_xlsx(rows=None, **sheets):
    book, out = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, own in (sheets or {"Sheet1": rows}).items():
        sheet = book.create_sheet(name)
        for row in own:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def with_ids(rows, change):
    at = rows[0].index("product_id")
    return [rows[0], *([*row[:at], change(row[at]), *row[at + 1 :]] for row in rows[1:])]


def titled(rows):
    return [["Nightly export, page 1"], [], ["made by", "the data team"], *rows]


FORMS = {
    "parquet": as_parquet,
    "numeric-ids.parquet": lambda rows: as_parquet(with_ids(rows, int)),
    "float-ids.parquet": lambda rows: as_parquet(with_ids(rows, float)),
    "parquet.gz": lambda rows: gzip.compress(as_parquet(rows)),
    "csv": as_csv,
    "CSV.GZ": lambda rows: gzip.compress(as_csv(rows)),
    "tsv": lambda rows: as_csv(rows, "\t"),
    "txt": lambda rows: as_csv(rows, "|"),
    "semicolons.csv": lambda rows: b"sep=;\r\n" + as_csv(rows, ";"),
    "all-quoted.csv": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL, encoding="utf-8-sig"),
    "gb18030.csv": lambda rows: as_csv(rows, end="\r\n", encoding="gb18030"),
    "utf16.txt": lambda rows: as_csv(rows, "\t", "\r\n", "utf-16"),
    "utf16be.csv": lambda rows: b"\xfe\xff" + as_csv(rows, encoding="utf-16-be"),
    "cr.csv": lambda rows: as_csv(rows, end="\r"),
    "crlf-in-cells.csv": lambda rows: as_csv(rows).replace(b"\n", b"\r\n"),
    "crcrlf.csv": lambda rows: as_csv(rows, end="\r\r\n"),
    "no-last-break.csv": lambda rows: as_csv(rows)[:-1],
    "title.csv": lambda rows: as_csv(titled(rows)),
    "blank-rows.csv": lambda rows: as_csv([rows[0], [], [""] * len(rows[0]), [" "], *rows[1:], ["", ""]]),
    "repeated-header.csv": lambda rows: as_csv(rows[:2]) + as_csv(rows[:1] + rows[2:], encoding="utf-8-sig"),
    "upper-case.csv": lambda rows: as_csv([[f" {h.upper().replace('_', ' ')}" for h in rows[0]], *rows[1:]]),
    "padded-ids.csv": lambda rows: as_csv(with_ids(rows, lambda id: f" {id}\t")),
    "formula-ids.csv": lambda rows: as_csv(with_ids(rows, lambda id: f'="{id}"')),
    "float-ids.csv": lambda rows: as_csv(with_ids(rows, lambda id: f"{id}.0")),
    "grouped-ids.csv": lambda rows: as_csv(with_ids(rows, lambda id: f"{int(id):,}")),
    "trailing-comma.csv": lambda rows: as_csv([rows[0], *([*row, ""] for row in rows[1:])]),
    "short-rows.csv": lambda rows: as_csv([row[:-1] if row[-1] is None else row for row in rows]),
    "jsonl": lambda rows: as_lines(records(rows)),
    "numeric-ids.jsonl": lambda rows: as_lines(records(with_ids(rows, int)), end="\r\n"),
    "blank-lines.jsonl": lambda rows: b"\xef\xbb\xbf" + as_lines(records(rows), end="\n\n"),
    "cr.jsonl": lambda rows: as_lines(records(rows), end="\r"),
    "literals.json.gz": lambda rows: gzip.compress(as_lines(records(rows), repr)),
    "json": lambda rows: json.dumps(records(rows)).encode(),
    "indented.json": lambda rows: json.dumps(records(rows), indent=2, ensure_ascii=False).encode("utf-16"),
    "wrapped.json": lambda rows: json.dumps({"total": 3, "data": records(rows)}, indent=1).encode(),
    "one-after-another.json": lambda rows: as_lines(records(rows), lambda record: json.dumps(record, indent=2)),
    "by-column.json": lambda rows: json.dumps({h: dict(enumerate(c)) for h, *c in zip(*rows, strict=True)}).encode(),
    "xlsx": as_xlsx,
    "numeric-ids.xlsx": lambda rows: as_xlsx(titled([*with_ids(rows, int), [], rows[0]])),
    "notes-first.xlsx": lambda rows: as_xlsx(Notes=[["See the next sheet"]], Data=rows),
    "xlsx.gz": lambda rows: gzip.compress(as_xlsx(rows)),
}


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


def save_shop(folder, form="csv"):
    for table, rows in SHOP.items():
        save(folder / f"{table.title()}.{form}", FORMS[form](rows))
    return str(folder)


def opened(folder, table, content, suffix="csv", **options):
    """The shop, with one table replaced."""
    file = save(folder / f"given.{suffix}", content)
    others = {name: save(folder / f"{name}.csv", as_csv(SHOP[name])) for name in ("questions", "reviews")}
    return open_corpus(None, others | {table: file}, **options)


def rows_of(corpus, table, tally=None):
    tally = Tally() if tally is None else tally
    if table == "questions":
        return read_questions(corpus, tally).rows()
    return [row for piece in corpus.pieces(table) for frame in piece.read(tally) for row in frame.rows()]


def read(folder, table, content, suffix="csv", **options):
    tally = Tally()
    return rows_of(opened(folder, table, content, suffix, **options), table, tally), tally


def skipped_lines(tally):
    return sorted((example["line"], example["reason"]) for example in tally.to_json()["skipped_examples"])


def assert_is_the_shop(corpus):
    tally = Tally()
    assert rows_of(corpus, "questions", tally) == [
        ("q1", "100200300400", "这个水壶保温多久？", ["大约六小时, 够用", "半天没问题"], "train"),
        ("q2", "100200300401", 'Is the 12" lid "safe"; really?', [], None),
    ]
    for table in ("reviews", "attributes", "products"):
        assert rows_of(corpus, table, tally) == list(map(tuple, SHOP[table][1:]))
    assert tally.rows == {"questions": 3, "reviews": 3, "attributes": 2, "products": 2}
    assert not tally.skipped
