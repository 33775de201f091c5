import json
import pickle

from rahgnn.corpus import check_corpus, open_corpus
from tests.corpus.files import opened, save_shop


def test_check_counts_what_the_corpus_holds_wherever_its_pieces_run(tmp_path):
    def elsewhere(function, pieces):
        return [pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(function))(piece))) for piece in pieces]

    report = json.loads(json.dumps(check_corpus(open_corpus(save_shop(tmp_path)), run=elsewhere).to_json()))
    counts = {"questions": 2, "open_questions": 1, "reviews": 3, "attributes": 2, "questions_with_evidence": 2}
    assert report.items() >= (counts | {"skipped": {}, "warnings": []}).items()


def test_check_shows_columns_rows_and_faults_without_raising(tmp_path):
    content = "sku,author,content\n7,Pat Doe,\x1b[2Jloud\n" + "7,Pat Doe,a,b\n" * 3
    text = "\n".join(check_corpus(opened(tmp_path, "reviews", content)).lines())
    assert "columns: product_id <- sku, text <- content\n    not read: author\n  > 7 | \ufffd[2Jloud" in text
    assert f"skipped 3: wrong number of cells (first at {tmp_path}/given.csv, line 3)" in text
    assert "Warning: 3 of 4 rows of reviews are malformed" in text
    assert "the questions have '100200300400' and the evidence has '7'" in text
    assert "Pat Doe" not in text
