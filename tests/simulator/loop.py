"""An asyncio loop on virtual time, whose processes can be frozen and killed."""

import asyncio
from collections import deque
from contextlib import suppress
from contextvars import Context, ContextVar, copy_context
from heapq import heappop, heappush
from itertools import count

_EPOCH_MS = 1_800_000_000_000
_MAX_STEPS_AN_INSTANT = 200_000

_PROCESS = ContextVar("process", default=None)
current_process = _PROCESS.get


class _Step:
    __slots__ = ("args", "callback", "context")

    def __init__(self, callback, args, context):
        self.callback, self.args, self.context = callback, args, context

    def cancel(self):
        self.callback = None


class _Numbered:
    """Hashed by number, since the order of a set of tasks would otherwise follow addresses."""

    def __init__(self, *args, loop, **options):
        self._number = next(loop.numbers)
        super().__init__(*args, loop=loop, **options)

    def __hash__(self):
        return self._number


class _Future(_Numbered, asyncio.Future):
    pass


class _Task(_Numbered, asyncio.Task):
    pass


class VirtualLoop(asyncio.AbstractEventLoop):
    """Time jumps to the next timer whenever nothing is ready. Any callback's error ends the run."""

    def __init__(self):
        self.now_ms, self.ended_ms = 0, None
        self.numbers = count()
        self._ready, self._timers = deque(), []
        self._outside = Context()
        self._tasks = {}

    def run(self, main):
        asyncio._set_running_loop(self)
        try:
            task = self.spawn(main)
            while not task.done():
                self._run_instant()
            return task.result()
        finally:
            self.ended_ms = self.now_ms
            self._end_tasks()
            asyncio._set_running_loop(None)

    def spawn(self, work, process=None):
        """A task whose error ends the run."""
        task = self.create_task(work, context=(process.context if process else Context()).copy())
        task.add_done_callback(_raise_error, context=self._outside)
        return task

    def after(self, delay_ms, callback, *args):
        """A timer outside every process, which no freeze holds up."""
        return self._at(self.now_ms + delay_ms, _Step(callback, args, self._outside))

    def tasks_of(self, process):
        return [task for task, owner in self._tasks.items() if owner is process]

    @property
    def true_time_ms(self):
        return _EPOCH_MS + self.now_ms

    def time(self):
        return self.now_ms / 1000

    def call_soon(self, callback, *args, context=None):
        step = _Step(callback, args, copy_context() if context is None else context)
        self._ready.append(step)
        return step

    def call_later(self, delay, callback, *args, context=None):
        return self.call_at(self.time() + delay, callback, *args, context=context)

    def call_at(self, when, callback, *args, context=None):
        step = _Step(callback, args, copy_context() if context is None else context)
        return self._at(max(round(when * 1000), self.now_ms), step)

    def create_future(self):
        return _Future(loop=self)

    def create_task(self, coro, *, name=None, context=None):
        context = copy_context() if context is None else context
        task = _Task(coro, loop=self, name=name, context=context)
        self._tasks[task] = context.get(_PROCESS)
        task.add_done_callback(self._tasks.pop, context=self._outside)
        return task

    def run_in_executor(self, executor, work, *args):
        return asyncio.sleep(0.001, work(*args))

    def get_debug(self):
        return False

    def call_exception_handler(self, context):
        """Only the garbage collector calls it, at moments that no seed decides."""

    def _at(self, when_ms, step):
        heappush(self._timers, (when_ms, next(self.numbers), step))
        return step

    def _run_instant(self):
        ready, timers = self._ready, self._timers
        if not ready:
            self.now_ms = max(self.now_ms, timers[0][0])
            while timers and timers[0][0] <= self.now_ms:
                ready.append(heappop(timers)[2])
        for _ in range(_MAX_STEPS_AN_INSTANT):
            if not ready:
                return
            if (step := ready.popleft()).callback is None:
                continue
            process = step.context.get(_PROCESS)
            if process is not None and process.thaw_ms > self.now_ms:
                self._at(process.thaw_ms, step)
            else:
                step.context.run(step.callback, *step.args)
        raise RuntimeError("a task spins without ever waiting")

    def _end_tasks(self):
        """Now, so that no `finally` block runs in the middle of the next simulation."""
        while self._tasks:
            for task, process in list(self._tasks.items()):
                if process is not None:
                    process.dead = True
                task.cancel()
            with suppress(Exception):
                self._run_instant()


def _raise_error(task):
    if not task.cancelled():
        task.result()


class Process:
    """One life of a service. Once it is dead, nothing that it does reaches the world."""

    def __init__(self, loop, address, skew_ms=0):
        self.address = address
        self.dead = self.ready = self.stopping = False
        self.thaw_ms, self.skew_ms = 0, skew_ms
        # The handlers of its calls, by name.
        self.methods = {}
        self.context = Context()
        self.context.run(_PROCESS.set, self)
        self._loop = loop

    @property
    def frozen(self):
        return self.thaw_ms > self._loop.now_ms

    def now_ms(self):
        return self._loop.true_time_ms + self.skew_ms

    def set_ready(self, ready):
        self.ready = ready

    def serve(self, servicers):
        for servicer in servicers:
            self.methods |= {n: getattr(servicer, n) for n in dir(servicer) if n[0].isupper()}

    def spawn(self, work):
        return self._loop.spawn(work, self)

    def later(self, delay_ms, callback):
        return self._loop.call_later(delay_ms / 1000, callback, context=self.context.copy())

    def freeze(self, duration_ms):
        self.thaw_ms = max(self.thaw_ms, self._loop.now_ms + duration_ms)

    def kill(self):
        self.dead, self.ready = True, False
        for task in self._loop.tasks_of(self):
            task.cancel()


def check_alive():
    """Stops a killed process, whose tasks still unwind, from touching anything."""
    if (process := current_process()) is not None and process.dead:
        raise asyncio.CancelledError


def resolve(future, outcome):
    """Gives a future its result or its error, unless it has one."""
    if future.done():
        return
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)
