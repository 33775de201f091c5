import numpy as np
import pyarrow as pa
import pytest
import torch

from rahgnn.answer_table import WRITTEN, Reason
from rahgnn.answers import writer
from rahgnn.answers.guards import objection
from rahgnn.answers.spelling import Page, spell
from rahgnn.evaluation.metrics import corpus_scores
from rahgnn.model.generated import Generated
from rahgnn.model_card import Calibration, ModelCard
from rahgnn.presets import Recipe
from tests.graphs import page, words_of
from tests.model.small import small_model


@pytest.mark.parametrize(
    "text",
    [
        "Yes, it works with the iPhone (USB-C). It's 2.5 mm thick.",
        'It is 12" wide, and the box says "made in Peru" on it.',
        "It costs $5, or 10% more for the kids' size and/or colour.",
        "可以的，支持Win10系统，续航8小时。",
        "這個電池很好用！",
    ],
)
def test_an_answer_is_spelt_as_the_page_has_it(text):
    assert spell(words_of(text), {}, Page([text])) == text


def test_a_copied_sentence_ends_once():
    assert spell(words_of("it is great!."), {}, Page([])) == "It is great!"


def test_the_usual_spelling_wins_and_a_sentences_capital_is_not_carried_along():
    words = words_of("i think nylon has usb")
    assert spell(words, {"i": "I", "usb": "USB"}, Page(["Nylon. Has it a usb port?"])) == "I think nylon has USB"


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("It holds 500 ml and fits the X200.", None),
        ("Yes, it is waterproof.", None),
        ("支持微信支付。", None),
        ("It holds 50 ml.", Reason.UNSUPPORTED_NUMBER),
        ("It fits the Y200.", Reason.UNSUPPORTED_NUMBER),
        ("Call 555-201-3344.", Reason.CONTACT_DETAILS),
        ("电话１３８００１３８０００", Reason.CONTACT_DETAILS),
        ("Write to help@shop.example", Reason.CONTACT_DETAILS),
        ("See shop. com for more", Reason.CONTACT_DETAILS),
        ("加微信abc_shop", Reason.CONTACT_DETAILS),
        ("It is good good.", Reason.REPEATS_ITSELF),
        ("It is big, it is big.", Reason.REPEATS_ITSELF),
        ("Yes, it doesn't leak.", Reason.CONTRADICTS_ITSELF),
        ("Yes. A customer says that it is not waterproof.", Reason.CONTRADICTS_ITSELF),
        ("No, it is.", Reason.CONTRADICTS_ITSELF),
        ("Yes, it is waterproof and does not leak.", None),
        ("No, it is only splashproof.", None),
        ("Is it waterproof.", Reason.ECHOES_QUESTION),
    ],
)
def test_an_unfit_answer_is_objected_to(answer, reason):
    evidence = Page(["Is it waterproof?", "500ml, for the X200. Call 555-201-3344."])
    assert objection(answer, words_of(answer), "Is it waterproof?", evidence) == reason


def writer_with(threshold):
    model, _ = small_model("rahgnn")
    about = {"id": "m", "name": "rahgnn", "trained_at": "", "seed": 0, "steps": 0, "dictionary": (), "stop_words": ()}
    always = Calibration(bias=np.log(0.6 / 0.4), weights=(0,) * 8)
    card = ModelCard(**about, architecture=model.architecture, recipe=Recipe(), calibration=always, threshold=threshold)
    return writer.Writer(card, model, torch.float32)


@pytest.mark.parametrize(
    ("question", "words", "finished", "threshold", "verdict"),
    [
        ("battery?", ["fine"], True, 0.5, ("answered", None, "Fine")),
        ("battery?", ["fine"], True, 0.7, ("low_confidence", "below_threshold", "Fine")),
        ("battery?", ["fine"], True, None, ("low_confidence", "unproven_model", "Fine")),
        ("battery?", ["fine"], False, 0.5, ("low_confidence", "unfinished", "Fine")),
        ("wheels?", ["fine"], True, 0.5, ("low_confidence", "unrelated_evidence", "Fine")),
        ("battery?", "it's fine", True, 0.5, ("answered", None, "It's fine")),
        ("battery?", "", True, 0.5, ("no_answer", "blank", None)),
        ("battery?", None, True, 0.5, ("no_answer", "abstained", None)),
        ("battery?", ["."], True, 0.5, ("no_answer", "blank", None)),
    ],
)
def test_a_row_says_whether_to_show_it(monkeypatch, question, words, finished, threshold, verdict):
    monkeypatch.setattr(writer, "generate", lambda *_: [Generated(words, finished, 0, 0, 0, np.array([1.0]))])
    (row,) = writer_with(threshold).write(page(question, ["good battery"])).to_pylist()
    assert (row["status"], row["reason"], row["answer"]) == verdict


def test_evidence_is_strongest_first_and_always_has_the_best_match(monkeypatch):
    monkeypatch.setattr(writer, "generate", lambda *_: [Generated(["ok"], True, 0, 0, 0, np.array([0.0, 0.25, 0.75]))])
    (row,) = writer_with(0.5).write(page("battery?", ["Good BATTERY", "loud"], [("Colour", "red")])).to_pylist()
    assert [tuple(cited.values()) for cited in row["evidence"]] == [
        ("attribute", "Colour", "red", 0.75),
        ("review", "r1", "loud", 0.25),
        ("review", "r0", "Good BATTERY", 0.0),
    ]


def test_a_graph_that_breaks_the_model_or_is_empty_does_not_stop_the_others():
    good = page("battery?", ["good battery"])
    broken = good.set_column(
        good.schema.get_field_index("edges"), good.field("edges"), pa.array([[0, 0]], good["edges"].type)
    )
    rows = writer_with(None).write(pa.concat_tables([good, broken, page("anything?"), good]))
    assert rows.schema == WRITTEN
    assert rows["status"].to_pylist() == ["no_evidence", "low_confidence", "no_answer", "low_confidence"]
    assert rows["reason"][2].as_py() == "model_error"


def test_bleu_takes_every_reference_and_chinese_by_character():
    assert corpus_scores(["It is made of oak."], [["No idea.", "it is made of oak."]]) == {"bleu": 100, "chrf": 100}
    # Precisions 4/5, 3/4, 2/3 and 1/2.
    assert corpus_scores(["电池很耐热"], [["电池很耐用"]])["bleu"] == round(100 * 0.2**0.25, 2)
    assert corpus_scores([None], [["yes"]])["bleu"] == 0


@pytest.mark.parametrize(
    ("review", "said", "reason"),
    [
        ("The battery doesn't charge by USB.", "Yes, it does.", "contradicts_evidence"),
        ("No, only the mains will charge it.", "Yes, it does.", "contradicts_evidence"),
        ("The battery doesn't charge by USB.", "It does not.", None),
        ("Not heavy, and you charge it by USB.", "Yes, it does.", None),
    ],
)
def test_a_yes_that_its_citation_denies_is_held_back(monkeypatch, review, said, reason):
    monkeypatch.setattr(writer, "generate", lambda *_: [Generated(said, True, 0, 0, 0, np.array([1.0]))])
    assert writer_with(0.5).write(page("Can I charge by USB?", [review]))["reason"].to_pylist() == [reason]


@pytest.mark.parametrize(("questions", "sizes"), [(1, [32, 32, 32, 4]), (20, [40, 40, 20]), (100, [48, 48, 4])])
def test_a_batch_keeps_a_products_questions_together_within_a_bound(questions, sizes):
    graphs = pa.table({"product_id": np.arange(100) // questions, "row": np.arange(100)})
    batches = list(writer.batches(graphs, 32))
    assert [len(batch) for batch in batches] == sizes and pa.concat_tables(batches).equals(graphs)
