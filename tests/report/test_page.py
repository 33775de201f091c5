"""The report in headless Chromium."""

import shutil

import polars as pl
import pytest
import torch
from playwright.sync_api import expect

import rahgnn
from rahgnn.location import Location
from rahgnn.model.explanation import relation_attention
from rahgnn.store import Store
from tests.report.conftest import MARKUP, QUESTIONS, publish, write_graphs


def entry(page, name):
    found = page.locator("details", has=page.locator(".about", has_text=f"Question {name}"))
    found.locator("summary").click()
    return found


def test_markup_in_users_text_stays_text(opened, store):
    page = opened(store)
    why = entry(page, "markup")
    expect(why.locator(".node")).to_have_count(2)
    assert why.locator(".question").text_content() == QUESTIONS["markup"][1]
    assert why.locator(".answer").text_content() == MARKUP
    assert why.locator("li.review .text").text_content().startswith("The lid locks </script></bdi><img src=x")
    assert MARKUP in why.locator(".cited").text_content()
    assert "</script></bdi><img" in page.locator("#categories").text_content()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.evaluate("window.ran") is None


def test_the_policy_would_stop_a_script_that_got_in(browser, opened, store):
    page = browser.new_page()
    page.set_content(opened(store).content().replace("<main>", "<main><script>window.ran = 1</script>"))
    assert page.locator("script").count() == 2 and page.evaluate("window.ran") is None
    page.close()


def test_answers_are_searched_and_filtered(opened, store):
    page = opened(store)
    shown = page.locator("details:visible .question")
    expect(shown).to_have_count(4)
    for words, name in (("win10 NYLON", "english"), ("耐用", "chinese"), ("p4", "bare"), ("<img", "markup")):
        page.fill("#search", words)
        expect(shown).to_have_text([QUESTIONS[name][1]])
    page.check("[value=low_confidence]")
    expect(page.locator("#found")).to_have_text("0 of 4 match.")
    page.fill("#search", "")
    expect(shown).to_have_text([QUESTIONS["chinese"][1]])


def test_matched_words_are_marked_as_the_shopper_wrote_them(opened, store):
    page = opened(store)
    english, chinese = (entry(page, name).locator('li[data-node="0"]') for name in ("english", "chinese"))
    assert english.locator(".asked").all_text_contents() == ["Win10", "strap", "Waterproof"]
    assert english.locator(".text").text_content().startswith("…")
    assert chinese.locator(".asked").all_text_contents() == ["電池", "耐用"]
    assert chinese.locator(".said").all_text_contents() == ["两天"]


def test_the_figures_show_the_stored_graph_and_the_models_attention(opened, store, written):
    model, _, graphs, _ = written
    (heat,) = relation_attention(model, graphs.slice(0, 1), torch.float32)
    why = entry(opened(store), "english")
    expect(why.locator(".graph h4")).to_contain_text("14 of 22 nodes")
    expect(why.locator(".heat rect")).to_have_count(14 * 14)
    labels = why.locator(".node text").all_text_contents()
    nodes = [int(label[1:]) - 1 + 21 * (label[0] == "A") for label in labels]
    edges = graphs["edges"][0].values.to_numpy().reshape(22, 22)[nodes][:, nodes]
    assert why.locator(".edge").count() == (edges > 0).sum() / 2 > 0
    for layer in (0, 2):
        why.locator("button").nth(layer).click()
        drawn = [float(title.split(": ")[1]) for title in why.locator(".heat title").all_text_contents()]
        assert drawn == pytest.approx(heat[layer][nodes][:, nodes].ravel(), abs=0.02)


def test_counts_curves_and_a_failed_night_are_shown(opened, store):
    counts = {"answered": 2, "low_confidence": 1, "no_evidence": 1, "no_answer": 0}
    night = {"verb": "backfill", "started": "2030-01-02T03:00:00+00:00", "seconds": {"Answering": 120.0}}
    read = {"rows": {"reviews": 1200, "attributes": 3}, "skipped": {}, "generated": 3, "open_questions": 4}
    store.record(night | read | {"outcome": "ok", "statuses": counts, "statuses_before": counts | {"answered": 5}})
    store.record(night | {"outcome": "failed: RunError"})
    page = opened(store)
    assert page.locator(".tiles b").all_text_contents() == ["2", "1", "1", "0"]
    assert page.locator(".change").all_text_contents() == ["-3"]
    assert page.locator("#categories .figure").all_text_contents() == ["1 / 2", "1 / 1", "0 / 1"]
    expect(page.get_by_role("alert")).to_contain_text("failed: RunError")
    expect(page.locator("#stages")).to_contain_text("2.0 min")
    assert page.locator("#losses polyline.validation").get_attribute("points").split() == ["50.0,50.0", "100.0,25.0"]
    expect(page.locator("#quality p")).to_contain_text("shows 60%, and 80% of those")


def test_nothing_overflows_a_phone(opened, store):
    page = opened(store)
    page.set_viewport_size({"width": 360, "height": 700})
    for name in QUESTIONS:
        entry(page, name)
    assert page.evaluate("[...document.querySelectorAll('html, details')].every(e => e.scrollWidth <= e.clientWidth)")


def test_a_large_store_is_sampled_and_says_so(opened, store, written):
    drafts = written[3]
    copies = drafts.filter(question_id="english").join(pl.select(copy=pl.int_range(2000)), how="cross")
    publish(store, pl.concat([drafts, copies.with_columns(question_id=pl.format("q{}", "copy")).drop("copy")]))
    page = opened(store, sample=10)
    expect(page.locator("#sampling")).to_contain_text("A sample of 10 of the 2,004 answers")
    assert page.locator(".tiles b").all_text_contents() == ["2,002", "1", "1", "0"]
    statuses = page.locator("details").evaluate_all("entries => entries.map(entry => entry.dataset.status)")
    assert sorted(statuses) == ["answered"] * 8 + ["low_confidence", "no_evidence"]


def test_an_answer_whose_graph_or_model_has_gone_keeps_its_evidence(opened, store, written):
    graphs = written[2]
    moved_on = graphs.set_column(3, graphs.field("fingerprint"), [pl.Series([2, 1, 1, 1], dtype=pl.UInt64).to_arrow()])
    store.files.clear("graphs")
    write_graphs(store, moved_on, shards=4)
    page = opened(store)
    why = entry(page, "english")
    expect(why.locator(".notice")).to_contain_text("graph that this answer was written from")
    assert why.locator(".asked", has_text="Waterproof").count() == 1 and page.locator(".figures").count() == 2

    shutil.rmtree(str(store.location / "models"))
    expect(entry(opened(store), "chinese").locator(".notice")).to_contain_text("model that wrote this answer")


def test_a_store_with_nothing_in_it_says_what_to_run(opened, empty_store):
    page = opened(empty_store)
    expect(page.locator("h1")).to_have_text("No answers yet")
    expect(page.locator("#model")).to_contain_text("rahgnn train")


def test_a_store_and_its_report_can_be_on_s3(store, s3_url):
    remote = Store(Location.of(s3_url)).files
    for name in store.files.names(""):
        remote.write(name, store.files.read(name))
    assert rahgnn.report(store=s3_url, out=f"{s3_url}/report.html")["sampled"] == 4
    assert remote.read("report.html").count(b"data-drawing=") == 3
