"""Dense retrieval and fusion, with a small model from Hugging Face."""

from dataclasses import replace

import pytest

import syntagma
from syntagma import Index, ModelError

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DOCUMENTS = {
    "cars": "The automobile would not start, so we called a mechanic.",
    "owls": "Owls hunt mice at night.",
    "part": "Order part XJ-4471 from the warehouse.",
}


@pytest.fixture(scope="module")
def index():
    try:
        return Index.build(DOCUMENTS, encoder=MODEL, threads=1)
    except ModelError as error:
        pytest.skip(f"the model cannot be fetched: {error}")


def test_cosines_are_those_of_mean_pooling(index):
    model, tokenizer = (
        transformers.AutoModel.from_pretrained(MODEL),
        transformers.AutoTokenizer.from_pretrained(MODEL),
    )

    def vector(text):
        return model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0)

    query = "my car broke down"
    expected = {
        name: torch.cosine_similarity(vector(query), vector(text), 0).item()
        for name, text in DOCUMENTS.items()
    }
    assert {hit.id: hit.score for hit in index.search(query, method="dense")} == pytest.approx(
        expected, abs=0.005
    )


def test_fusion_finds_meanings_and_words(index):
    assert index.search("my car broke down", method="bm25") == []
    found = index.search_many(["my car broke down", "4471", " "], 1, threads=1)
    assert [[hit.id for hit in hits] for hits in found] == [["cars"], ["part"], []]
    assert [hit.id for hit in index.search("owls", where="id=cars")] == ["cars"]
    for method in ("dense", "fusion"):
        working = index.explain("which bird hunts", method=method)
        assert working.total() == pytest.approx(working.score) and working.answer == "owls"


def test_the_end_of_a_long_question_counts(index):
    start = "Here is a thing that I would like to ask. " * 26
    hits = index.search(start + "Which birds catch rodents in the dark? " * 30, method="dense")
    assert hits[0].id == "owls"


def test_vectors_follow_updates_and_a_changed_model_is_refused(index, tmp_path):
    index.save(tmp_path / "index")
    with Index.updating(tmp_path / "index") as updated:
        updated.delete("cars")
        updated.add({"bread": "Knead the dough and bake it."}, threads=1)
    assert [hit.id for hit in updated.search("a recipe for a loaf", 1)] == ["bread"]
    file = index.to_file()
    changed = file.settings | {"encoder": {"name": MODEL, "probe": [0.25] * 16}}
    replace(file, settings=changed).write(tmp_path / "index")
    with pytest.raises(ModelError, match="has changed since"):
        syntagma.load(tmp_path / "index").search("owl")
