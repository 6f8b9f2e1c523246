"""The programs in examples/, on the data that they name."""

import re
import runpy
import sys
from pathlib import Path

import syntagma

EXAMPLES = Path(__file__).parents[1] / "examples"


def output_of(name, files, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, *map(str, files)])
    runpy.run_path(str(EXAMPLES / name))
    return capsys.readouterr().out


def test_code_switching(data, monkeypatch, capsys):
    files = [next(data.glob(f"codeswitch/*-{split}.conllu*")) for split in ("train", "dev")]
    output = output_of("code_switching.py", files, monkeypatch, capsys)
    assert float(re.search(r"CRF accuracy ([\d.]+),", output)[1]) > 0.88
    assert "Answer: ar_dz ar_dz fr fr fr" in output


def test_medical_terms(data, monkeypatch, capsys):
    files = [next(data.glob(f"ner/bc5cdr-{split}*")) for split in ("train", "dev")]
    output = output_of("medical_terms.py", files, monkeypatch, capsys)
    assert float(re.search(r"F1 ([\d.]+)", output)[1]) > 0.75
    assert "acute renal failure: Disease, words 3 to 6" in output
    assert "cisplatin: Chemical" in output


def test_concordance(nlp, monkeypatch, capsys, tmp_path):
    text, annotated = tmp_path / "a.txt", tmp_path / "a.conllu"
    text.write_text("They were hunting mice.\n\nShe hunted the\nmice all night. She sleeps.")
    syntagma.write_documents(nlp.stream(text), annotated)
    output = output_of("concordance.py", ["hunt", text], monkeypatch, capsys)
    assert re.findall(r"(\S.*\]) (.*?) +VERB", output) == [
        ("They were [hunting]", "mice."),
        ("She [hunted]", "the mice all night."),
    ]
    assert "VERB: 3 words, 2 lemmas\n         2  hunt\n         1  sleep\n" in output
    assert output_of("concordance.py", ["hunt", annotated], monkeypatch, capsys) == output.replace(
        ".txt", ".conllu"
    )
    assert "VERB: 6 words, 2 lemmas" in output_of("concordance.py", ["hunt", tmp_path], monkeypatch, capsys)
