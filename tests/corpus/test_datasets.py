import gzip

import pytest

from rahgnn.corpus import open_corpus
from tests.corpus.files import as_csv, as_lines, read, rows_of, save


def test_amazon_2014_literals_give_attributes_and_products(tmp_path):
    kettle = {"asin": "007", "title": "Pat's kettle", "price": 9.5, "brand": "", "salesRank": {"Home": 3}}
    lines = as_lines([kettle | {"categories": [["Home", "Kettles"]], "description": "Steel &amp; glass"}], repr)
    asked = as_lines([{"questionType": "yes/no", "asin": "007", "question": "Glass?", "answer": "Yes"}], repr)
    reviews = as_lines([{"reviewerID": "A1", "asin": "007", "reviewText": "Boils", "overall": 4.0, "helpful": [0, 1]}])
    files = {"products": lines, "questions": asked, "reviews": reviews}
    corpus = open_corpus(None, {t: save(tmp_path / f"{t}.json.gz", gzip.compress(c)) for t, c in files.items()})
    assert rows_of(corpus, "products") == [("007", "Pat's kettle", "Home")]
    assert rows_of(corpus, "attributes") == [
        ("007", "title", "Pat's kettle"),
        ("007", "price", "9.5"),
        ("007", "description", "Steel & glass"),
    ]
    assert rows_of(corpus, "reviews") == [("007", None, "Boils", 4)]
    assert rows_of(corpus, "questions")[0][1:4] == ("007", "Glass?", ["Yes"])


def test_amazon_2018_metadata_spells_out_its_lists(tmp_path):
    lamp = {"asin": "B1", "main_cat": "Tools", "also_buy": ["B2"], "description": [], "feature": ["Bright", "Small"]}
    rows, _ = read(tmp_path, "attributes", as_lines([lamp | {"details": {"\n Weight:\n": "2 oz"}}]), "json")
    assert rows == [("B1", "feature", "Bright, Small"), ("B1", "Weight", "2 oz")]


def test_amazon_questions_with_multiple_answers_are_unnested(tmp_path):
    answers = [{"answerText": "Red", "answererID": "A1"}, {"answerText": "Blue", "answererID": "A2"}]
    questions = [{"questionText": "Colour?", "askerID": "A3", "answers": answers}, {"questionText": "Size?"}]
    rows, _ = read(tmp_path, "questions", as_lines([{"asin": "B1", "questions": questions}], repr), "json")
    assert sorted(row[1:4] for row in rows) == [("B1", "Colour?", ["Red", "Blue"]), ("B1", "Size?", [])]


@pytest.mark.parametrize("named_as", [["questions"], ["questions", "reviews"]])
def test_amazonqa_feeds_three_tables_once(tmp_path, named_as):
    for name, asin in (("train-qar", "B1"), ("val-qar", "B2")):
        line = {"qid": 0, "asin": asin, "category": "Toys", "questionText": "Loud?", "review_snippets": ["Very", "Not"]}
        save(tmp_path / f"{name}.jsonl", as_lines([line | {"answers": [{"answerText": "Yes", "helpful": [1, 1]}]}]))
    corpus = open_corpus(None, dict.fromkeys(named_as, str(tmp_path)))
    questions = [row[1:] for row in rows_of(corpus, "questions")]
    assert questions == [("B1", "Loud?", ["Yes"], "train"), ("B2", "Loud?", ["Yes"], "validation")]
    assert [row[::2] for row in rows_of(corpus, "reviews")] == [(a, t) for a in ("B1", "B2") for t in ("Very", "Not")]
    assert rows_of(corpus, "products") == [("B1", None, "Toys"), ("B2", None, "Toys")]


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_hetpqa_and_epqa_candidates_become_reviews_and_attributes(tmp_path, delimiter):
    rows = [
        ["qid", "question", "ASIN", "candidate", "source", "title", "label", "answer"],
        [1, "how heavy?", "B1", "item_weight:  { unit:ounces, value:4 }", "attribute", "A mug", 2, "4 ounces."],
        [1, "how heavy?", "B1", "light enough: yes", "review", "A mug", 0, ""],
    ]
    corpus = open_corpus(None, {"questions": save(tmp_path / "test.csv", as_csv(rows, delimiter))})
    assert [row[1:] for row in rows_of(corpus, "questions")] == [("B1", "how heavy?", ["4 ounces."], "test")]
    assert rows_of(corpus, "reviews") == [("B1", None, "light enough: yes", None)]
    assert rows_of(corpus, "attributes") == [("B1", "item weight", "unit:ounces, value:4")]
    assert set(rows_of(corpus, "products")) == {("B1", "A mug", None)}


def test_the_papers_corpus_is_joined_into_text_and_grouped_by_evidence(tmp_path):
    phone = {"reviews": ["电池 很 耐用 ， 比 iphone 8 plus 好"], "attributes": [["电池 容量", "4000 mah"]]}
    lines = [
        {"article": "电池 耐用 吗 ？", "abstract": "很 耐用", **phone, "first_cate": "手机"},
        {"article": "重 吗", "abstract": "不 重", **phone, "first_cate": "手机"},
        {"article": "掉色 吗", "abstract": "不 掉", "reviews": [], "attributes": {"颜色": "红"}, "first_cate": "服饰"},
    ]
    corpus = open_corpus(None, {"questions": save(tmp_path / "corpus.json", as_lines(lines))})
    asked = {question: (product, answers) for _, product, question, answers, _ in rows_of(corpus, "questions")}
    first, second = asked["重吗"][0], asked["掉色吗"][0]
    assert first != second
    assert asked["电池耐用吗？"] == (first, ["很耐用"])
    assert set(rows_of(corpus, "reviews")) == {(first, None, "电池很耐用，比iphone 8 plus好", None)}
    assert set(rows_of(corpus, "attributes")) == {(first, "电池容量", "4000 mah"), (second, "颜色", "红")}
    assert set(rows_of(corpus, "products")) == {(first, None, "手机"), (second, None, "服饰")}
