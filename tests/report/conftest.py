import shutil

import polars as pl
import pytest
import safetensors.torch
import torch
from playwright.sync_api import sync_playwright

import rahgnn
from rahgnn.answers.writer import Writer
from rahgnn.location import Location
from rahgnn.model_card import Cut, ModelCard
from rahgnn.presets import Recipe
from rahgnn.store import Store
from rahgnn.store.answers import FILES, Published, file_of
from rahgnn.store.graphs import shard_of
from tests.graphs import graphs_of
from tests.model.small import small_model

MARKUP = """</script></bdi><img src=x onerror="window.ran=1"><script>window.ran=1</script> '" {{ 7*7 }} &amp;"""
QUESTIONS = {
    "english": ("p1", "Is the ＷＩＮ１０ strap waterproof?", "Yes, it is nylon.", "answered", None),
    "chinese": ("p2", "电池耐用吗", "可以用两天", "low_confidence", "below_threshold"),
    "markup": (f"p3{MARKUP}", f"Does the lid {MARKUP} lock?", MARKUP, "answered", None),
    "bare": ("p4", "Is it heavy?", None, "no_evidence", "empty_page"),
}
REVIEWS = [
    *(("p1", f"The wide nylon strap is soft, says buyer {number}") for number in range(20)),
    ("p1", "Padding. " * 200 + "My Win10 strap is Waterproof." + "x" * 500),
    ("p2", "這個電池很耐用，可以用两天"),
    (f"p3{MARKUP}", f"The lid locks {MARKUP}"),
]
ATTRIBUTES = [("p1", "Strap", "nylon"), ("p2", "电池容量", "5000毫安"), (f"p3{MARKUP}", f"lid {MARKUP}", MARKUP)]


def write_graphs(store, graphs, shards=2):
    shard = pl.DataFrame(graphs.select(["product_id"])).select(shard_of(shards)).to_series().to_numpy()
    for number in range(shards):
        store.graphs.write(store.graphs.name(number, shards), graphs.filter(shard == number))


def publish(store, drafts):
    published, number = Published(store.files), drafts.select(file_of()).to_series()
    for own in range(FILES):
        published.replace(own, drafts.filter(number == own).to_arrow().cast(published.read(own).schema))


@pytest.fixture(scope="session")
def written():
    """A tiny untrained model, its graphs, and its rows, with answers and statuses that the tests can rely on."""
    model, _ = small_model("rahgnn")
    card = ModelCard(
        id="rahgnn-tiny",
        name="rahgnn",
        trained_at="2030-01-01T00:00:00+00:00",
        architecture=model.architecture,
        recipe=Recipe(),
        seed=0,
        steps=60,
        dictionary=(),
        stop_words=(),
        validation={"bleu": 20.0, "chrf": 40.0},
        threshold=0.5,
        losses=({"step": 30, "train_loss": 4.0, "loss": 2.0}, {"step": 60, "train_loss": 1.0, "loss": 3.0}),
        quality=(Cut(confidence=0.9, shown=0.2, right=1.0), Cut(confidence=0.5, shown=0.6, right=0.8)),
    )
    columns = ["question_id", "product_id", "question", "answer", "status", "reason"]
    rows = pl.DataFrame([(name, *row) for name, row in QUESTIONS.items()], columns, orient="row")
    reviews = pl.DataFrame(REVIEWS, ["product_id", "text"], orient="row").with_columns(review_id=pl.lit(MARKUP))
    graphs = graphs_of(rows, reviews, pl.DataFrame(ATTRIBUTES, ["product_id", "key", "value"], orient="row"))
    drafts = pl.DataFrame(Writer(card, model, torch.float32).write(graphs)).drop("signals")
    return model, card, graphs, drafts.update(rows, on="question_id", include_nulls=True)


@pytest.fixture
def empty_store(tmp_path):
    store = Store(Location.of(tmp_path / "store"))
    with store.lock("store", "test", print):
        return store


@pytest.fixture
def store(empty_store, written):
    store, (model, card, graphs, drafts) = empty_store, written
    store.models.parts(card).write_weights(safetensors.torch.save(model.state_dict()))
    store.models.parts(card).write_vocabulary(model.vocabulary)
    store.models.add(card)
    store.models.promote(card)
    write_graphs(store, graphs)
    publish(store, drafts)
    products = [("p1", "Watch", "Watches"), ("p2", "手机", "Watches"), (f"p3{MARKUP}", MARKUP, MARKUP)]
    store.catalogue.write(pl.DataFrame(products, ["product_id", "title", "category"], orient="row"))
    return store


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a store's report. Any request, script error or breach of the page's policy fails the test."""
    page, out, faults = browser.new_page(), tmp_path / "report.html", []
    page.on("request", lambda request: request.url == out.as_uri() or faults.append(request.url))
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)

    def open_report(store, **options):
        rahgnn.report(store=str(store.location), out=out, **options)
        page.goto(out.as_uri())
        return page

    yield open_report
    page.close()
    assert faults == []
