"""Tells a file's format from its first bytes and its name."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rahgnn.corpus import limits
from rahgnn.corpus.formats.decoding import decoder, encoding_of
from rahgnn.corpus.formats.delimited import delimited_source
from rahgnn.corpus.formats.json_document import JsonDocument
from rahgnn.corpus.formats.json_lines import JsonLines
from rahgnn.corpus.formats.parquet import parquet_source
from rahgnn.corpus.formats.records import keys_of, rows_of
from rahgnn.corpus.formats.source import Source
from rahgnn.corpus.formats.streams import GZIP_MAGIC, opened
from rahgnn.corpus.formats.workbook import sheets_in
from rahgnn.corpus.headers import Naming, plain
from rahgnn.corpus.listing import File, table_named
from rahgnn.corpus.tally import Log, Reason, Tally
from rahgnn.errors import UserError

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"BZh9": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with zstd",
    b"version https://git-lfs": "a Git LFS pointer, not the data",
}
_WHOLE_OBJECT_LINE = re.compile(r"(?:^|[\r\n])\{[^\r\n]*\}[ \t]*(?=[\r\n]|$)")
_LIST_OF_OBJECTS = re.compile(r'"([^"\\]*+)"\s*+:\s*+\[(?=\s*+\{)')
_OPEN_LINE = re.compile(r"\s*+\{[^\r\n]*+(?<=[{,\[])[\r\n]++[ \t\"]")


def sources_in(file: File, naming: Naming) -> Sequence[Source]:
    """Nothing for a file that is blank."""
    name = file.location.name.lower()
    if name.endswith(".parquet"):
        return [parquet_source(file, packed=False)]
    head = _head(file, packed=False)
    if packed := head.startswith(GZIP_MAGIC):
        head = _head(file, packed)
    if head.startswith(b"PAR1\x15"):
        return [parquet_source(file, packed)]
    if head.startswith(b"PK\x03\x04"):
        return sheets_in(file, packed, naming)
    encoding = encoding_of(head)
    text = decoder(encoding).decode(head).removeprefix("\ufeff")
    unreadable = next((what for magic, what in _UNREADABLE.items() if head.startswith(magic)), None)
    if unreadable or text.count("\0") > len(text) // 5:
        what = unreadable or "not Parquet, xlsx or text in a known encoding"
        raise UserError(f"{file} is {what}. Save it as Parquet, xlsx, or CSV or JSON in UTF-8; gzip is allowed.")
    if re.match(r"\s*(\{|\[\s*[{\]])", text) or (text.strip() and re.search(r"\.(json|jsonl|ndjson)(\.gz)?$", name)):
        return _json_sources(file, text, encoding, packed, naming)
    if len(head) == limits.HEAD_BYTES and not re.search(r"[\r\n]", text):
        raise UserError(f"{file} has no line break within the limit of {limits.HEAD_BYTES >> 10} KB for a header row.")
    source = delimited_source(file, text, encoding, packed, naming)
    return [source] if source else []


def _head(file: File, packed: bool) -> bytes:
    with opened(file, packed) as stream:
        return stream.read(limits.HEAD_BYTES)


def _json_sources(file: File, head: str, encoding: str, packed: bool, naming: Naming) -> Sequence[Source]:
    opening = _list_opening(head, naming)
    source: JsonLines | JsonDocument = JsonLines(file, (), encoding, packed)
    if opening or _OPEN_LINE.match(head):
        source = JsonDocument(file, (), encoding, packed, opening)
    values, held = [], 0
    for _, size, value in source.parsed(source.whole, Log(Tally(), naming.table)):
        values += rows_of(value)
        held += size
        if held > limits.HEAD_BYTES // 2:
            break
    if headers := keys_of(values, file):
        return [replace(source, headers=headers)]
    if values and values[0] != {}:
        reason = values[0] if isinstance(values[0], Reason) else Reason.NOT_A_RECORD
        raise UserError(f"{file} has no record that can be read (the first: {reason}). Save one object for each row.")
    return []


def _list_opening(head: str, naming: Naming) -> int:
    """The position after the `[` of the list of records, as in `[{` or `{"total": 9, "data": [{`; else 0."""
    if head.lstrip().startswith("["):
        return head.index("[") + 1
    lists = list(_LIST_OF_OBJECTS.finditer(head))
    if not lists or plain(lists[0][1]) == "answers" or len(_WHOLE_OBJECT_LINE.findall(head)) > 1:
        return 0
    # An object with a product id of its own is a record that holds a list, not a wrapper.
    if naming.names_product(re.findall(r'"([^"\\]*+)"\s*+:', head[: lists[0].start()])):
        return 0
    return next((found for found in lists if table_named(found[1]) == naming.table), lists[0]).end()
