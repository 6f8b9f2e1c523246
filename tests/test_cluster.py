"""A Dask cluster on the loopback interface, and models in users' own worker processes."""

import importlib
import logging
import multiprocessing
import os
import re
import shutil
import signal
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import pytest

import syntagma
from syntagma import AnnotateJob, SyntagmaError, TagJob

distributed = pytest.importorskip("distributed")

SAVED = Path(__file__).parent / "saved"
EXAMPLES = Path(__file__).parents[1] / "examples"
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
TEXTS = ["Maria flew to London.", "Rain closed the airport.", "Yes."] * 4


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """The workers start in another folder than the tests', so they cannot open the tests' files."""
    options = LOOPBACK | {"local_directory": tmp_path_factory.mktemp("dask")}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def folder(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(EXAMPLES / "stories", "in")
    shutil.copy(EXAMPLES / "docs.jsonl", "in")
    Path("in/bad.jsonl").write_text('{"text": "a"}\n{"text": []}\n')


def tree(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}


@pytest.mark.parametrize(
    "command",
    [["annotate"], ["tag", "crf.model"], ["score", "ngram.model"], ["classify", "logistic.model"]],
    ids=lambda command: command[0],
)
def test_a_cluster_writes_what_one_process_does(command, client, folder, invoke, caplog):
    for name in command[1:]:
        shutil.copy(SAVED / name, name)
    assert invoke(*command, "in", "-o", "here/", "--threads", 1).exit_code == 1
    assert invoke(*command, "in", "-o", "there/", "--scheduler", client.scheduler.address).exit_code == 1
    assert len(tree("here")) == 4 and tree("there") == tree("here")
    assert caplog.text.count("in/bad.jsonl:2: the field 'text' holds a list") == 2
    assert not any(
        "syntagma" in name
        for name in client.run_on_scheduler(lambda dask_scheduler: [*dask_scheduler.worker_plugins])
    )


def test_a_model_is_scattered_once_in_users_own_code(client, nlp):
    def tags(text, pipeline):
        return os.getpid(), id(pipeline), [word.upos for word in pipeline(text).words]

    sent = client.scatter(nlp, broadcast=True, hash=False)
    found = client.gather(client.map(tags, TEXTS, pipeline=sent, pure=False))
    assert [each[2] for each in found] == [[word.upos for word in nlp(text).words] for text in TEXTS]
    assert len({each[:2] for each in found}) == len({each[0] for each in found})


def test_a_worker_loads_the_model_once_and_may_be_killed_halfway(client, folder, nlp, monkeypatch):
    def count_loads(dask_worker):
        from syntagma.pipeline.model import Pipeline

        unpack, dask_worker.loads = Pipeline.unpack, []
        Pipeline.unpack = lambda *parts: dask_worker.loads.append(1) or unpack(*parts)

    Path("huge.txt").write_text("".join(f"Owl {n} hunts mice.{' ' * 70_000}\n\n" for n in range(24)))
    job = AnnotateJob(nlp, format="table")
    job.run("huge.txt", "here.tsv", threads=1)
    pids = client.run(os.getpid)
    (doomed, survivor), read, in_flight = pids, AnnotateJob.read, []
    client.run(count_loads, workers=[survivor])

    def killing(self, source):
        for number, part in enumerate(read(self, source)):
            in_flight.append(sum("syntagma" in str(key) for key in client.cluster.scheduler.tasks.copy()))
            if number == 12:
                os.kill(pids[doomed], signal.SIGKILL)
            yield part

    monkeypatch.setattr(AnnotateJob, "read", killing)
    job.run("huge.txt", "there.tsv", scheduler=client)
    assert Path("there.tsv").read_bytes() == Path("here.tsv").read_bytes()
    assert client.run(lambda dask_worker: dask_worker.loads, workers=[survivor]) == {survivor: [1]}
    assert doomed not in client.nthreads() and len(in_flight) == 24 and 0 < max(in_flight) < 15


def test_a_cluster_that_cannot_serve(client, folder, monkeypatch):
    job = TagJob(syntagma.load(SAVED / "crf.model"))
    with pytest.raises(syntagma.OptionError, match="is not an address"):
        job.run("in/docs.jsonl", "out.jsonl", scheduler="nonsense://")
    with monkeypatch.context() as patch, pytest.raises(SyntagmaError, match="could not open the model"):
        patch.setattr(client, "register_plugin", lambda *_, **__: None)
        job.run("in/docs.jsonl", "out.jsonl", scheduler=client)
    monkeypatch.setattr(syntagma, "__version__", "99")
    with pytest.raises(SyntagmaError, match="Install 99 on every worker"):
        job.run("in", "out", scheduler=client)
    assert tree("out") == {} and not Path("out.jsonl").exists()


def test_a_cluster_with_no_workers_is_waited_for(tmp_path, monkeypatch):
    job, told = TagJob(syntagma.load(SAVED / "crf.model")), []
    monkeypatch.setattr("syntagma.corpora.cluster._SILENCE", 0.01)
    with distributed.LocalCluster(n_workers=0, processes=False, protocol="tcp", **LOOPBACK) as cluster:
        logger = logging.getLogger("syntagma")
        monkeypatch.setattr(logger, "warning", lambda message: (told.append(message), cluster.scale(1)))
        job.run(EXAMPLES / "stories", tmp_path / "out", scheduler=cluster.scheduler_address)
    assert "no workers" in told[0] and len(tree(tmp_path / "out")) == 3


def test_a_lost_scheduler_stops_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    job, read = TagJob(syntagma.load(SAVED / "crf.model")), TagJob.read
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster, monkeypatch.context() as patch:
        patch.setattr(TagJob, "read", lambda *given: cluster.close() or read(*given))
        with pytest.raises(SyntagmaError, match="the Dask scheduler was lost"):
            job.run(EXAMPLES / "stories", "out", scheduler=cluster.scheduler_address)
    assert tree("out") == {} and job.run(EXAMPLES / "stories", "out") == (3, 0, {})


def test_multiprocessing_sends_only_the_built_in_pipeline_by_name(nlp):
    def passed(model):
        return ForkingPickler.loads(ForkingPickler.dumps(model))

    assert len(ForkingPickler.dumps(nlp)) < 200 and passed(nlp) is passed(nlp)
    assert (passed(nlp).english_only, passed(syntagma.load()).english_only) == (False, True)
    other = syntagma.load(SAVED / "pipeline.model")
    assert passed(other).info() == other.info() != nlp.info()


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_the_manual_s_recipe_opens_a_model_once_in_each_process(method, tmp_path, monkeypatch):
    page = (EXAMPLES.parent / "docs/corpora.md").read_text("utf-8")
    recipe = re.search(r"```python\n(import functools.*?)```", page, re.DOTALL)[1]
    (tmp_path / f"{method}_recipe.py").write_text(
        f"{recipe}def loads():\n    return model.cache_info().misses\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    module, batches = importlib.import_module(f"{method}_recipe"), [TEXTS[:2], TEXTS[2:3]] * 3
    expected = list(map(module.names, batches))  # so that a fork comes after use
    assert expected[:2] == [[["Maria", "London"], []], [[]]]
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map_async(module.names, batches, chunksize=1).get(120) == expected
        assert pool.apply(module.loads) == 1
        documents = pool.map_async(syntagma.load(), TEXTS[:3]).get(120)
    assert [[entity.text for entity in each.entities] for each in documents] == [["Maria", "London"], [], []]
