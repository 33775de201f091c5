import pickle

import pytest

from rahgnn.corpus import Tally, open_corpus
from rahgnn.errors import UserError
from rahgnn.location import Location
from tests.corpus.files import (
    FORMS,
    SHOP,
    as_csv,
    as_parquet,
    assert_is_the_shop,
    opened,
    read,
    rows_of,
    save,
    save_shop,
)


@pytest.fixture(params=["folder", "s3"])
def root(request, tmp_path):
    return Location.of(request.getfixturevalue("s3_url") if request.param == "s3" else tmp_path) / "corpus"


def put(location, content):
    if not location.s3:
        location.filesystem.create_dir(location.path.rpartition("/")[0])
    with location.filesystem.open_output_stream(location.path, compression=None) as out:
        out.write(content)


def test_tables_may_be_files_or_folders_in_mixed_formats(root):
    put(root / "questions.xlsx", FORMS["xlsx"](SHOP["questions"]))
    put(root / "Attributes.csv.gz", FORMS["CSV.GZ"](SHOP["attributes"]))
    put(root / "products.json", FORMS["json"](SHOP["products"]))
    put(root / "REVIEWS/a.parquet", as_parquet(SHOP["reviews"][:2]))
    put(root / "REVIEWS/more/000000_0", as_csv(SHOP["reviews"][:1] + SHOP["reviews"][2:]))
    for clutter in ("_SUCCESS", ".a.parquet.crc", "README.txt", "~$a.xlsx", "_temporary/0/a.csv", "a.csv.bak"):
        put(root / "REVIEWS" / clutter, b"not a table")
    put(root / "REVIEWS/empty.parquet", b"")
    corpus = open_corpus(str(root))
    assert corpus.locations == [root]
    assert_is_the_shop(pickle.loads(pickle.dumps(corpus)))


def test_hive_partitions_give_columns(root):
    put(root / "questions.csv", as_csv(SHOP["questions"]))
    put(root / "reviews/day=2024-05-01/product_id=007/part.parquet", as_parquet([["text"], ["first"]]))
    put(root / "reviews/day=2024-05-01/product_id=a%2Fb/part.csv", b"text\nsecond\n")
    assert rows_of(open_corpus(str(root)), "reviews") == [("007", None, "first", None), ("a/b", None, "second", None)]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("*/r-*.csv", ["a", "b"]), ("may/r-?.csv", ["a"]), ("**/r-*.csv", ["a", "b", "c"]), ("ju*", ["b", "c"])],
)
def test_a_glob_takes_what_a_shell_would(root, pattern, expected):
    put(root / "questions.csv", as_csv(SHOP["questions"]))
    for path, text in {"may/r-1.CSV": "a", "june/r-2.csv": "b", "june/late/r-3.csv": "c", "may/x.csv": "d"}.items():
        put(root / path, as_csv([["sku", "text"], ["7", text]]))
    assert (
        sorted(row[2] for row in rows_of(open_corpus(str(root), {"reviews": str(root / pattern)}), "reviews"))
        == expected
    )


def test_what_is_missing_is_named(root):
    with pytest.raises(UserError, match="corpus does not exist"):
        open_corpus(str(root))
    put(root / "questions.csv", as_csv(SHOP["questions"]))
    with pytest.raises(UserError, match=r"no file or folder named reviews.*--reviews"):
        open_corpus(str(root))
    with pytest.raises(UserError, match=r"gone\.csv does not exist"):
        open_corpus(str(root), {"reviews": str(root / "gone.csv")})
    with pytest.raises(UserError, match="No file matches"):
        open_corpus(str(root), {"reviews": str(root / "*.tsv")})
    put(root / "reviews.csv", b"")
    with pytest.raises(UserError, match=r"reviews\.csv is empty"):
        open_corpus(str(root))
    with pytest.raises(UserError, match="is a file"):
        open_corpus(str(root / "questions.csv"))


def test_a_missing_bucket_is_one_line(s3_url):
    with pytest.raises(UserError, match=r"^[^\n]*-gone[^\n]*$"):
        open_corpus(f"{s3_url}-gone/corpus")


def test_two_files_for_one_table_are_refused_unless_one_is_named(tmp_path):
    folder = save_shop(tmp_path)
    newer = save(tmp_path / "reviews.tsv", "sku\ttext\n7\tnewer\n")
    with pytest.raises(UserError, match=r"both Reviews\.csv and reviews\.tsv"):
        open_corpus(folder)
    assert rows_of(open_corpus(folder, {"reviews": newer}), "reviews") == [("7", None, "newer", None)]


@pytest.mark.parametrize(
    "header",
    ["asin,reviewText,overall", "商品编号,评价内容,评分（1-5）", "ProductId,content,score", "SKU,Review,Stars"],
)
def test_usual_header_names_are_known(tmp_path, header):
    assert read(tmp_path, "reviews", f"{header}\n7,fine,4\n")[0] == [("7", None, "fine", 4)]


def test_a_reviewer_is_not_a_review(tmp_path):
    content = "reviewerID,reviewerName,asin,reviewText\nA1,Pat Doe,7,fine\n"
    assert read(tmp_path, "reviews", content)[0] == [("7", None, "fine", None)]


@pytest.mark.parametrize(
    ("header", "problem"),
    [("sku,words,more", "cannot tell"), ("sku,content,comment", "more than one"), ("sku,text,text", "more than one")],
)
def test_a_column_that_cannot_be_told_gets_the_headers_and_the_flag(tmp_path, header, problem):
    content, (_, second, _) = f"{header}\n7,this,that\n", header.split(",")
    with pytest.raises(UserError, match=rf"given\.csv: {problem}.*sku, {second}.*--column reviews\.text=HEADER"):
        opened(tmp_path, "reviews", content)
    assert read(tmp_path, "reviews", content, columns={"reviews.text": second})[0][0][2] == "this"


def test_a_wrong_column_setting_lists_the_right_ones(tmp_path):
    with pytest.raises(UserError, match=r"reviews\.txet names no column.*reviews\.text"):
        open_corpus(save_shop(tmp_path), columns={"reviews.txet": "text"})
    with pytest.raises(UserError, match=r"no column words\. Its headers are: product_id, review_id, text, rating"):
        open_corpus(str(tmp_path), columns={"reviews.text": "words"})


def test_a_wide_table_gives_one_attribute_for_each_filled_cell(tmp_path):
    content = ",name,商品编号,颜色,重量\n0,水壶,7,红,null\n1,杯子,8,,无\n"
    tally = Tally()
    assert rows_of(opened(tmp_path, "attributes", content), "attributes", tally) == [
        ("7", "name", "水壶"),
        ("7", "颜色", "红"),
        ("8", "name", "杯子"),
        ("8", "重量", "无"),
    ]
    assert (tally.rows, tally.skipped) == ({"attributes": 4}, {})


def test_nested_attributes_are_spread(tmp_path):
    content = '{"sku": 7, "attributes": {"colour": "red", "sizes": ["S", "M"]}}\n'
    content += '{"sku": 8, "attributes": [{"name": "colour", "value": "blue"}]}\n'
    expected = [("7", "colour", "red"), ("7", "sizes", "S, M"), ("8", "colour", "blue")]
    assert read(tmp_path, "attributes", content, "jsonl")[0] == expected


@pytest.mark.parametrize("headers", [("param2", "param3"), ("what", "which")])
def test_keys_and_values_under_unknown_headers_are_not_taken_for_a_wide_table(tmp_path, headers):
    content = as_csv([["pid", *headers], ["7", "商品编号", "7"], ["7", "name", "value"]])
    with pytest.raises(UserError, match=r"--column attributes\.key=HEADER --column attributes\.value=HEADER"):
        opened(tmp_path, "attributes", content)
    columns = dict(zip(("attributes.key", "attributes.value"), headers, strict=True))
    assert read(tmp_path, "attributes", content, columns=columns)[0] == [("7", "商品编号", "7"), ("7", "name", "value")]
