"""Adding and deleting documents, and saving an index that others also write."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma import Index, ModelError, SyntagmaError
from syntagma.formats import collections

texts = st.lists(st.sampled_from(["owl", "Owls", "fox", "the", "mice"]), max_size=6).map(" ".join)
changes = st.lists(st.tuples(st.sampled_from("abcd"), st.none() | texts, st.booleans()), max_size=10)


def found(index, query="owl fox mice"):
    return [(hit.id, hit.text, pytest.approx(hit.score)) for hit in index.search(query, 100)]


@given(changes, st.sampled_from([{}, {"passages": 2}, {"filters": "case frequency=2..0.6 stem"}]))
def test_an_updated_index_equals_one_built_afresh(changes, options):
    index, documents = Index.build(**options), {}
    for name, text, look in changes:
        if documents.pop(name, None) is not None and text is None:
            index.delete(name)
        if text is not None:
            index.add({name: text}, replace=True)
            documents[name] = text
        if look:
            index = Index.from_file(index.to_file())
    fresh = Index.build(documents, **options)
    assert found(index) == [(hit.id, hit.text, hit.score) for hit in fresh.search("owl fox mice", 100)]
    assert index.info() == fresh.info()


def test_batches_and_threads_change_nothing(monkeypatch):
    documents = [f"owl w{number % 5} w{number % 7}" for number in range(30)]
    whole = Index.build(documents, threads=1).to_file().to_bytes()
    monkeypatch.setattr(collections, "BATCH", 4)
    assert Index.build(documents, threads=2).to_file().to_bytes() == whole


def test_a_refused_update_changes_nothing():
    index = Index.build({"a": "owl"})
    with pytest.raises(SyntagmaError, match="item:2: two documents have the id 'b'"):
        index.add([("b", "fox"), ("c", "fox"), ("b", "owl")], replace=True)
    with pytest.raises(SyntagmaError, match="already has a document with the id 'a'"):
        index.add({"b": "fox", "a": "fox"})
    with pytest.raises(SyntagmaError, match="no document has the id 'b'"):
        index.delete(["a", "b"])
    assert [hit.id for hit in index.search("owl fox")] == ["a"]
    assert "a" in index and "b" not in index


def test_a_deleted_document_leaves_no_trace_and_its_number_is_not_reused():
    index = Index.build(["owl", {"text": "secret", "owner": "hidden"}])
    (hit,) = index.search("secret")
    index.delete(1)
    assert not any(word in index.to_file().to_bytes() for word in (b"secret", b"hidden"))
    index = Index.from_file(index.to_file())
    index.add(["fox"])
    assert (hit.text, index.search("fox")[0].id) == ("secret", "2")


def test_documents_without_ids_get_numbers_that_are_free():
    index = Index.build({1: "owl", 2: "owl", 4: "owl"})
    index.add(["fox", "fox"], replace=True)
    assert ([hit.id for hit in index.search("fox")], len(index)) == (["3", "5"], 5)


def test_threads_can_search_while_others_add():
    index = Index.build()

    def add_and_find(number):
        index.add({number: f"owl w{number}"})
        return index.search(f"w{number}")[0].id

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_find, range(40))) == list(map(str, range(40)))


def test_two_writers_keep_each_others_documents(tmp_path):
    path = tmp_path / "index"
    Index.build(["owl"]).save(path)

    def update(number):
        with Index.updating(path) as index:
            index.add({f"d{number}": "owl"})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(update, range(8)))
    first, second = syntagma.load(path), syntagma.load(path)
    assert len(first) == 9
    for name in ("first", "again"):
        first.add({name: "owl"})
        first.save(path)
    second.add({"second": "owl"})
    with pytest.raises(SyntagmaError, match="another writer has changed this index"):
        second.save(path)
    assert len(syntagma.load(path)) == 11


def test_an_update_that_is_killed_while_writing_leaves_the_index_and_frees_the_lock(tmp_path):
    path = tmp_path / "index"
    Index.build(["owl"]).save(path)
    before = path.read_bytes()
    program = f"""
import resource, signal, syntagma
with syntagma.Index.updating({json.dumps(str(path))}) as index:
    index.add(["fox " * 100_000])
    len(index)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGXFSZ
    assert path.read_bytes() == before
    with Index.updating(path) as index:
        index.add(["kite"])
    assert len(syntagma.load(path)) == 2


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("postings.rows", [0, 1, 2]),
        ("postings.rows", [1, 0, 1]),
        ("postings.offsets", [0, 4, 3]),
        ("postings.offsets", [0, 2, 9]),
        ("postings.counts", [1, 0, 1]),
        ("passages.ids.offsets", [0, 1, 99]),
    ],
)
def test_arrays_that_point_outside_are_refused(name, values, tmp_path):
    file = Index.build(["owl", "owl fox"]).to_file()
    assert file.arrays[name].shape == (3,)
    replace(file, arrays=file.arrays | {name: np.array(values, file.arrays[name].dtype)}).write(
        tmp_path / "index"
    )
    with pytest.raises(ModelError, match="do not fit together"):
        syntagma.load(tmp_path / "index")
