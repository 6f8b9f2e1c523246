"""JSON Lines through `annotate`, `tag`, `classify` and `score`."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma import SyntagmaError
from syntagma.formats.objects import members, read_records

SAVED = Path(__file__).parent / "saved"
COMMANDS = {
    "sentences": ["annotate"],
    "tags": ["tag", SAVED / "crf.model"],
    "log10_probability": ["score", SAVED / "ngram.model"],
    "label": ["classify", SAVED / "logistic.model"],
}
LINES = [
    '{"id": '
    + "9" * 5000
    + ', "x": 1e999, "y": 0.10000000000000000001, "text": "Maria didn\'t fly.\\nIt rained."}',
    '{"text":"caf\\u00e9 \\ud83e\\udd89 \\ud800 owls\\u0000" , "deep": {"a": [1.0, {"b": "}"}]},"id":"a b" }',
    '{"text": null}',
    "{}",
    '{"text": 1.50}',
    '{"text": ""}',
]
each_command = pytest.mark.parametrize("field", COMMANDS)


@pytest.fixture
def through(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def through(field, lines, *options):
        Path("a.jsonl").write_text("\ufeff" + "\r\n\r\n".join(lines), "utf-8")
        result = invoke(*COMMANDS[field], "a.jsonl", *options)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    return through


def records(output):
    return [json.loads(line, parse_int=lambda text: int(text[:9])) for line in output.split("\n")[:-1]]


@each_command
def test_each_record_keeps_its_bytes(field, through, invoke):
    output = through(field, LINES)
    assert [new[: len(old) - 1] for new, old in zip(output.splitlines(), LINES, strict=True)] == [
        line[:-1] for line in LINES
    ]
    assert [record[field] is None for record in records(output)] == [False, False, True, True, False, False]
    assert invoke(*COMMANDS[field], "--text", "TEXT", stdin="\n".join(LINES)).stdout.replace(
        "standard_input", "a.jsonl"
    ) == re.sub(r"a\.jsonl:(\d+)", lambda at: f"a.jsonl:{int(at[1]) // 2 + 1}", output)


def test_the_answers_are_the_models_own(through, nlp):
    texts = ["the owl hunts\nmice", "", "refund my cafe\u0301 bill"]
    lines = [json.dumps({"Body": text}) for text in texts]
    crf, lm, classifier = (syntagma.load(COMMANDS[field][1]) for field in list(COMMANDS)[1:])
    words = [text.split() for text in texts]
    assert [(r["words"], r["tags"]) for r in records(through("tags", lines))] == [
        (w, crf.tag(w)) for w in words
    ]
    assert [r["label"] for r in records(through("label", lines))] == classifier.classify_many(texts).labels
    for record, own in zip(records(through("log10_probability", lines, "--by-word")), words, strict=True):
        assert record["log10_probability"] == pytest.approx(lm.score(own), abs=1e-6)
        assert record["log10_probabilities"] == pytest.approx(
            [each[0] for each in lm.full_scores(own)], abs=1e-6
        )
    for record, text in zip(records(through("sentences", lines)), texts, strict=True):
        found = [
            (w["start"], w["end"], w["upos"], w["head"]) for s in record["sentences"] for w in s["words"]
        ]
        assert found == [(w.start, w.end, w.upos, w.head) for w in nlp(text).words]


def test_a_long_record_is_annotated_in_parts(through):
    text = "Rain fell." + " " * 140_000 + "\n\nLondon flooded."
    _, long = records(through("sentences", ['{"text": "Yes"}', json.dumps({"text": text})]))
    assert [sentence["sent_id"] for sentence in long["sentences"]] == ["1", "2"]
    assert [text[w["start"] : w["end"]] for w in long["sentences"][1]["words"]] == ["London", "flooded", "."]


def test_records_as_conllu(through, validate):
    lines = [
        '{"id": "a b", "n": 1.50, "text": "Rain fell. It stopped."}',
        "{}",
        '{"text": "Yes", "by": ["x\\ny"]}',
    ]
    output = through("sentences", lines, "--format", "conllu")
    assert re.findall("# (?:newdoc|meta|sent).*", output) == [
        *("# newdoc id = a_b", '# meta::id = "a b"', "# meta::n = 1.50", "# sent_id = 1", "# sent_id = 2"),
        *("# newdoc id = a.jsonl:5", '# meta::by = ["x\\ny"]', "# sent_id = 3"),
    ]
    validate(output)


@each_command
def test_a_name_that_is_taken_is_avoided_in_every_record(field, through):
    plain, gold = records(through(field, ['{"text": "owls"}', json.dumps({"text": "owls", field: "gold"})]))
    assert field not in plain and gold[field] == "gold"
    assert plain[f"{field}_2"] and gold[f"{field}_2"]


@pytest.mark.parametrize("field", ["sentences", "label"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": ["a"]}', "a.jsonl:3: the field 'text' holds a list"),
        ('{"text": true}', "a.jsonl:3: the field 'text' holds true or false"),
        ('{"text": "a"', "a.jsonl:3: this is not JSON"),
        ("[" * 100_000, "a.jsonl:3: this is not JSON"),
        ('"a"', "a.jsonl:3: this record is not an object"),
    ],
    ids=["list", "truth", "cut", "deep", "string"],
)
def test_a_bad_record_is_named(field, line, message, through):
    with pytest.raises(SyntagmaError, match=message):
        through(field, ['{"text": "a"}', line])


def test_faults_in_fields(through):
    with pytest.raises(SyntagmaError, match="this is a JSON array"):
        through("tags", ["[", '{"text": "a"}', "]"])
    with pytest.raises(SyntagmaError, match=r"no field is called 'txt'.*'id', 'text'"):
        through("tags", ['{"id": 1, "text": "a"}'], "--text", "txt")
    with pytest.raises(SyntagmaError, match="not clear which field"):
        through("tags", ['{"body": "a", "comment": "b"}'])
    with pytest.raises(SyntagmaError, match=r"a\.jsonl:3: this record has a field 'tags'"):
        through("tags", [json.dumps({"text": "a", "x": " " * 300_000}), '{"text": "a", "tags": []}'])


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('a"\\{}:, \né%'),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('k"}', max_size=2), inner, max_size=3)
    ),
    max_leaves=5,
)


@given(
    st.lists(
        st.tuples(
            st.text('a "\n🦉', max_size=9), st.dictionaries(st.text('ab"}: ', max_size=3), VALUES, max_size=3)
        ),
        min_size=1,
        max_size=3,
    ),
    st.integers(1, 99),
)
def test_any_records_come_back_with_their_answers(pairs, size):
    given_records = [others | {"text": text} for text, others in pairs]
    lines = [json.dumps(record) + "\n" for record in given_records]
    parts = [part.parse() for part in read_records("-", size, lines=lines)]
    output = "".join(part.extended({"size": [str(len(text)) for text in part.texts()]}) for part in parts)
    assert list(map(json.loads, output.splitlines())) == [r | {"size": len(r["text"])} for r in given_records]
    assert [{key: json.loads(value) for key, value in members(line)} for line in lines] == given_records


@pytest.mark.parametrize("field", ["tags", "log10_probability"])
def test_the_output_is_records_if_any_input_is_or_its_name_says_so(field, through, invoke):
    Path("b.txt").write_text("owls hunt\n")
    mixed = records(through(field, ['{"id": 7, "text": "owls hunt"}'], "b.txt"))
    assert mixed[0] == {"id": 7, "text": "owls hunt", **mixed[1]} and field in mixed[1]
    invoke(*COMMANDS[field], "b.txt", "-o", "b.jsonl")
    assert records(Path("b.jsonl").read_text()) == mixed[1:]
    refused = invoke(*COMMANDS[field], "a.jsonl", "-o", "a.csv")
    assert refused.exit_code == 2 and "ends in .jsonl" in refused.stderr and not Path("a.csv").exists()


def test_what_a_text_file_cannot_hold_is_replaced(through):
    through("sentences", ['{"text": "a \\u0000 b"}', '{"text": "\\ud800"}'], "-o", "a.conllu")
    assert [word.form for word in syntagma.read_conllu("a.conllu").words] == ["a", "\ufffd", "b", "\ufffd"]
