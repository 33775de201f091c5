"""The same assertions on a folder and on S3."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from rahgnn.answer_table import DRAFTS
from rahgnn.errors import RunError, UserError
from rahgnn.location import Location
from rahgnn.store import Store, lock
from rahgnn.store.answers import Published
from rahgnn.store.files import Conflict


@pytest.fixture
def store(store_url, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1.5)
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.1)
    return Store(Location.of(store_url))


def test_files_are_written_listed_and_cleared(store):
    for name in ("a/1", "a/deep/二", "ab/3"):
        store.files.write(name, name.encode())
    assert store.files.names("a") == ["a/1", "a/deep/二"]
    store.files.clear("a", keep=lambda name: name == "a/1")
    assert (store.files.read("a/1"), store.files.fetch("a/deep/二"), store.files.read("ab/3")) == (
        b"a/1",
        None,
        b"ab/3",
    )


def test_a_swap_needs_the_version_that_is_there(store):
    first = store.files.swap("f", b"1", None)
    second = store.files.swap("f", b"2", first)
    for name, version in (("f", None), ("f", first), ("absent", first)):
        with pytest.raises(Conflict):
            store.files.swap(name, b"3", version)
    assert store.files.fetch("f") == (b"2", second)


def test_of_many_swaps_at_once_one_wins(store):
    def swap(data, version):
        together.wait()
        try:
            return store.files.swap("f", data, version)
        except Conflict:
            return None

    version, together = None, threading.Barrier(8)
    for turn in range(3):
        with ThreadPoolExecutor(8) as threads:
            (version,) = filter(None, threads.map(swap, [f"{turn} {n}".encode() for n in range(8)], [version] * 8))


def test_a_second_backfill_is_told_who_holds_the_store(store):
    with (
        store.lock("store", "backfill", print),
        pytest.raises(UserError, match=r"held by backfill on .* \(process \d+"),
        store.lock("store", "backfill", print),
    ):
        pass
    with store.lock("store", "backfill", print) as later:
        assert not later.taken_over


def test_a_backfill_waits_for_another_verb(store):
    held = store.lock("store", "train", print).__enter__()
    threading.Timer(2.5, held.__exit__).start()  # longer than the lease, which its beats renew
    with store.lock("store", "backfill", print) as second:
        assert not second.taken_over


def test_a_stalled_holder_is_taken_over_and_can_then_neither_publish_nor_release(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(lock.Lock, "_beat", lambda _: None)
        stalled = store.lock("store", "backfill", print).__enter__()
    its_view = Published(store.files)
    with store.lock("store", "backfill", print) as second:
        assert second.taken_over
        Published(store.files).fence()
        with pytest.raises(RunError, match="taken over"):
            stalled.confirm()
        with pytest.raises(Conflict):
            its_view.replace(0, DRAFTS.empty_table())
        stalled.__exit__()
        second.confirm()


def test_a_newer_format_is_refused(store):
    store.files.write_json("store.json", {"format": 2})
    with pytest.raises(UserError, match="format 2"):
        Store(store.location)


def test_someone_elses_folder_is_not_taken_for_a_store(store):
    store.files.write("graphs/sales.png", b"theirs")
    with pytest.raises(UserError, match="not a store"):
        Store(store.location)
