"""Spread work over a Dask cluster. Everything travels in messages, so workers need none of our files."""

import logging
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import syntagma
from syntagma.core.errors import OptionError, SyntagmaError, needs_extra, warn

with needs_extra("dask", "Running on a cluster"):
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker
    from distributed.utils import silence_logging_cmgr

T = TypeVar("T")
R = TypeVar("R")

_AHEAD = 3  # items in flight for each of the cluster's threads
_PATIENCE = 10  # seconds to wait for the scheduler
_SILENCE = 3  # seconds without a result, after which to ask whether there are workers


class _Resident(WorkerPlugin):  # type: ignore[misc]
    """A function and its model. The scheduler hands it to each worker once, also to one that joins later."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.version, self.pickled = syntagma.__version__, pickle.dumps(function)

    def setup(self, worker: Any) -> None:
        if self.version != syntagma.__version__:
            cause = f"{worker.address} has syntagma {syntagma.__version__}"
            raise SyntagmaError(f"{cause}. Install {self.version} on every worker.")
        self.function, self.pickled = pickle.loads(self.pickled), b""


def _call(resident: str, item: bytes) -> bytes:
    """Items and results are pickled here, or Dask would search them for tasks and futures."""
    worker = get_worker()
    if not hasattr(plugin := worker.plugins.get(resident), "function"):  # it joined later, and `setup` failed
        raise SyntagmaError(f"{worker.address} could not open the model. See that worker's log for the mend.")
    return pickle.dumps(plugin.function(pickle.loads(item)))


def _result(client: Any, future: Any) -> Any:
    with suppress(TimeoutError):
        return pickle.loads(future.result(_SILENCE))
    if not client.nthreads():
        warn("the cluster has no workers. Waiting for one.")
    return pickle.loads(future.result())


def map_on_cluster(function: Callable[[T], R], items: Iterable[T], scheduler: Any) -> Iterator[R]:
    """Like `map_in_order`, given a scheduler's address or a client. Dask redoes a lost worker's items."""
    name = f"syntagma-{uuid.uuid4().hex}"
    pending: deque[Any] = deque()
    with ExitStack() as stack:
        client = scheduler
        if isinstance(scheduler, str):
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # it logs a lost link with tracebacks
            client = stack.enter_context(_connect(scheduler))
        stack.callback(_leave, client, name, pending)
        try:
            client.register_plugin(_Resident(function), name=name)
            for count, item in enumerate(items):
                if count % 16 == 0:  # workers may come and go
                    most = _AHEAD * max(sum(client.nthreads().values()), 1)
                pending.append(client.submit(_call, name, pickle.dumps(item), key=f"{name}-{count}"))
                while len(pending) > most:
                    yield _result(client, pending.popleft())
            while pending:
                yield _result(client, pending.popleft())
        except KilledWorker:
            raise SyntagmaError("one batch has killed several workers. Give them more memory.") from None
        except ModuleNotFoundError as error:
            raise SyntagmaError(f"a worker lacks {error.name}. Install it on every worker.") from None
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise SyntagmaError("the Dask scheduler was lost. Start it, and run this again.") from error


def _connect(address: str) -> Any:
    try:
        return Client(address, timeout=_PATIENCE, set_as_default=False)
    except ValueError:
        raise OptionError(f"{address!r} is not an address. Write it as tcp://HOST:PORT.") from None
    except OSError:
        raise SyntagmaError(
            f"{address}: no Dask scheduler answers. Start one, or mend the address."
        ) from None


def _leave(client: Any, name: str, pending: Iterable[Any]) -> None:
    """Free the workers of what is left to do, and of the model."""
    if client.status == "running":
        with suppress(OSError, ValueError):
            client.cancel(list(pending))
            client.unregister_worker_plugin(name)
