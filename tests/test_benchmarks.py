"""The benchmark harness, on jobs whose cost is known. No feature is timed here."""

import sys
import time
from importlib import import_module

import pytest

from benchmarks import inputs, race, tables
from benchmarks.__main__ import NAMES
from benchmarks.commands import Command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks need Linux")


@pytest.fixture(autouse=True)
def two_rounds(monkeypatch):
    monkeypatch.setattr(race, "ENOUGH", 0)


def sleeper(seconds, result):
    return lambda: lambda: time.sleep(seconds) or result


def test_the_fastest_peer_is_chosen_and_judged():
    peers = {"slow": sleeper(0.5, 1), "fast": sleeper(0, 2)}
    result = race.run(race.Race("job", sleeper(0.3, 3), peers, calls=3, judge=("tenfold", lambda n: 10 * n)))
    assert (result.peer, result.ours[1].quality, result.theirs[1].quality) == ("fast", 30, 20)
    assert result.ours[1].seconds >= 0.1
    assert result.missed


def test_the_peak_counts_the_job_and_not_its_preparation():
    def frugal():
        assert len(b"x" * 200_000_000)
        return lambda: None

    result = race.run(race.Race("job", frugal, {"greedy": lambda: lambda: len(b"x" * 200_000_000)}))
    assert result.theirs[1].megabytes - result.ours[1].megabytes == pytest.approx(200, abs=30)


def test_a_side_that_fails_gives_no_result():
    with pytest.raises(EOFError):
        race.run(race.Race("job", sleeper(0, None), {"broken": lambda: Command("false")}))


def test_a_file_is_made_once(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "_MADE", tmp_path)
    stamp = inputs.made(".{0}")(lambda path, suffix: path.write_text(str(time.time_ns())))
    assert stamp("txt").suffix == ".txt"
    assert stamp("txt").read_text() == stamp("txt").read_text() != stamp("csv").read_text()


@pytest.mark.parametrize("old", ["", "old\n"])
def test_a_table_replaces_only_its_own_place_and_explains_only_misses(tmp_path, old):
    def result(job, ours, limit):
        ours, theirs = ({1: race.Timing(seconds, 50, None, False)} for seconds in (ours, 0.003))
        return race.Result(race.Race(job, None, {}, limit=limit), "peer", ours, theirs)

    page = tmp_path / "page.md"
    page.write_text(f"<!-- a -->\n{old}<!-- end -->\n<!-- b -->\nkept\n<!-- end -->\n")
    tables.write("a", [result("won", 0.0005, "Unused."), result("lost", 1.5, "The reason.")], page)
    assert page.read_text("utf-8").splitlines()[3:] == [
        "| won | API | peer | 500 µs / 3.0 ms | 6.0 |  | 50 / 50 |  |",
        "| lost | API | peer | 1.5 s / 3.0 ms | **0.002** (1) |  | 50 / 50 |  |",
        "",
        "1. The reason.",
        "<!-- end -->",
        "<!-- b -->",
        "kept",
        "<!-- end -->",
    ]


@pytest.mark.parametrize("name", NAMES)
def test_the_manual_has_a_row_for_each_race(name):
    table = tables.PAGE.read_text("utf-8").partition(f"<!-- {name} -->\n")[2].partition("<!-- end -->")[0]
    shown = [line.split(" | ")[0].removeprefix("| ") for line in table.splitlines() if line.startswith("| ")]
    assert shown[1:] == [each.job for each in import_module(f"benchmarks.races.{name}").RACES]
