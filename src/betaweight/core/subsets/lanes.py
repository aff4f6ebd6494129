"""Running pieces of the compiled search side by side.

Each lane does a set amount of work on its own copy of the table, and the copies are then merged in order. Nothing
depends on the clock or on the number of threads, so neither does the result.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from math import inf
from queue import Empty, SimpleQueue
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from betaweight import limits
from betaweight.core.subsets.nodes import BOTTOM, LARGEST, N_IN, Space, new_space, space_bytes
from betaweight.core.subsets.problem import Flags, Floats, Problem
from betaweight.core.subsets.table import Table, copied, merge
from betaweight.core.threads import cores


class Nodes(NamedTuple):
    """Unfinished parts of the search. The last is next."""

    state: Flags
    floor: Floats

    def pick(self, which: slice | NDArray[np.intp]) -> "Nodes":
        return Nodes(np.ascontiguousarray(self.state[which]), np.ascontiguousarray(self.floor[which]))


class Outcome(NamedTuple):
    table: Table
    left: Nodes
    work: int  # Not counting what it took to rebuild the nodes that the lane was given.


# Runs a lane for each Nodes, with a quota of work, and merges what they find into the table.
Run = Callable[[Table, Sequence[Nodes], int], list[Outcome]]


def joined(parts: Sequence[Nodes]) -> Nodes:
    return Nodes(np.concatenate([part.state for part in parts]), np.concatenate([part.floor for part in parts]))


@contextmanager
def workers(problem: Problem, table: Table, root: Nodes, report: Callable[[], None]) -> Iterator[Run]:
    """`report` is called often, on this thread. However the block ends, no thread outlives it."""
    report()
    from betaweight.core.subsets import compiled

    first_space = new_space(problem)
    explore = compiled.load(problem, table, first_space, *root, 0)
    spaces: SimpleQueue[Space] = SimpleQueue()
    spaces.put(first_space)

    def lane(table: Table, nodes: Nodes, quota: int) -> Outcome:
        try:
            space = spaces.get_nowait()
        except Empty:
            space = new_space(problem)
        table = copied(table)
        waiting, top, work = explore(problem, table, space, *nodes, quota)
        left = joined([nodes.pick(slice(waiting)), _stacked(space, top)])
        spaces.put(space)
        return Outcome(table, left, work)

    def run(table: Table, lanes: Sequence[Nodes], quota: int) -> list[Outcome]:
        if len(lanes) == 1:
            outcomes = [lane(table, lanes[0], quota)]
        else:
            futures = [pool.submit(lane, table, nodes, quota) for nodes in lanes]
            while wait(futures, timeout=0.1).not_done:
                report()
            outcomes = [future.result() for future in futures]
        report()
        merge(table, [outcome.table for outcome in outcomes])
        return outcomes

    affordable = 2 * limits.SUBSET_BYTES // space_bytes(problem)
    pool = ThreadPoolExecutor(min(cores(), affordable), "subsets")
    try:
        yield run
    finally:
        pool.shutdown(cancel_futures=True)


def _stacked(space: Space, top: int) -> Nodes:
    stack = slice(BOTTOM, top)
    sizes, counts = np.arange(space.floor.shape[1]), space.counts[stack]
    in_use = (sizes > counts[:, N_IN, None]) & (sizes <= counts[:, LARGEST, None])
    return Nodes(space.state[stack], np.where(in_use, space.floor[stack], inf))
