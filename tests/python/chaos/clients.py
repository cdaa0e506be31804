"""The clients of a chaos run. Each is a thread that repeats one step and records the answers."""

import itertools
import random
import threading
import time

from thrift.Thrift import TException
from thrift.transport.TTransport import TTransportException

from chaos.apis import APIS
from chaos.history import SCAN_ROWS, UNKNOWN, Call, Scan, columns_in

THINK_S = 0.02  # leaves the cluster enough CPU to recover


def generation_cells(row, generation):
    return {b"%03d" % column: b"%0100d" % generation for column in range(columns_in(row))}


class Client(threading.Thread):
    def __init__(self, run, api, number):
        super().__init__(name=f"{type(self).__name__.lower()}{number}", daemon=True)
        self.chaos = run
        self.history = run.history
        self.number = number
        self.random = random.Random(f"{run.seed} {self.name}")
        self.connect = lambda: APIS[api](run.ports[api], self.table())
        self.api = self.connect()
        self.serial = itertools.count(1)
        self.calls_finished = 0
        self.crash = None

    def table(self):
        return self.chaos.table

    def run(self):
        try:
            while not self.chaos.stopping.wait(THINK_S):
                self.step()
        except Exception as crash:
            self.crash = crash
        finally:
            self.api.close()

    def call(self, kind, *arguments):
        """The answer, or UNKNOWN."""
        call = Call(kind, self.name, time.time())
        answer = UNKNOWN
        try:
            answer = getattr(self.api, kind)(*arguments)
        except (TException, IndexError) as error:
            call.error = getattr(error, "message", None) or repr(error)
            call.can_retry = getattr(error, "canRetry", None)
            if isinstance(error, TTransportException):
                self.api.close()
                self.api = self.connect()
        call.end = time.time()
        self.history.calls.append(call)
        self.calls_finished += 1
        if answer is UNKNOWN and self.chaos.resend:
            return self.call(kind, *arguments)
        return answer

    def fresh_row(self):
        """A row in a random region that nobody else uses."""
        return b"%s-%s-%d" % (self.random.choice(SCAN_ROWS), self.name.encode(), next(self.serial))

    def put_fresh_rows(self, count):
        rows = {self.fresh_row(): self.random.randbytes(20) for _ in range(count)}
        answer = self.call("put", {row: {b"q": value} for row, value in rows.items()})
        self.history.cells |= dict.fromkeys(rows, UNKNOWN) if answer is UNKNOWN else rows
        return list(rows)

    def read_back(self, row):
        self.history.reads.append((row, self.history.cells[row], self.call("get", row)))


class Writer(Client):
    """Puts rows singly and in batches, reads them back, and deletes some old ones."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.rows = []

    def step(self):
        self.rows += self.put_fresh_rows(self.random.choice([1, 1, 1, 8]))
        self.read_back(self.rows[-1])
        if len(self.rows) > 500:
            row = self.rows.pop(0)
            if self.history.cells[row] is not UNKNOWN:
                self.history.cells[row] = self.call("delete", row)


class Bystander(Client):
    """Uses a table that is always on the healthy server."""

    def table(self):
        return self.chaos.bystander_table

    def step(self):
        (row,) = self.put_fresh_rows(1)
        self.read_back(row)


class Counter(Client):
    """Increments shared counters, and one of its own.

    Each unknown outcome gives a counter room to hide a double count, so it leaves its own counter
    after the first.
    """

    own_row = None

    def step(self):
        self.increment(self.random.choice(SCAN_ROWS[::25]) + b"-shared")
        self.own_row = self.own_row or self.fresh_row()
        if self.increment(self.own_row) is UNKNOWN or self.random.random() < 0.1:
            self.own_row = None

    def increment(self, row):
        answer = self.call("increment", row)
        self.history.increments.append((row, answer))
        return answer


class Claimer(Client):
    """Claims a row if it is absent. Two calls race for each row."""

    def step(self):
        ticket = next(self.chaos.tickets)
        row = b"%s-claim-%d" % (SCAN_ROWS[ticket // 2 * 37 % len(SCAN_ROWS)], ticket // 2)
        token = b"%d" % ticket
        self.history.claims.append((row, token, self.call("put_if_absent", row, token)))


class Overwriter(Client):
    """Rewrites all cells of the scanned rows in turn. There are two, for odd and even rows."""

    def step(self):
        generation = next(self.serial)
        row = SCAN_ROWS[(2 * generation + self.number) % len(SCAN_ROWS)]
        if self.call("put", {row: generation_cells(row, generation)}, b"w") is not UNKNOWN:
            self.history.generations[row] = generation


class Scanner(Client):
    """Scans a range either way, now and then pausing while its rows are overwritten."""

    def step(self):
        backwards = self.random.random() < 0.5
        order = SCAN_ROWS[::-1] if backwards else SCAN_ROWS
        first, last = sorted(self.random.sample(range(len(order) + 1), 2))
        stop = order[last] if last < len(order) else b""
        scan = Scan({row: self.history.generations[row] for row in order[first:last]})
        scanner = self.call("open_scanner", b"w", order[first], stop, backwards)
        if scanner is UNKNOWN:
            return
        self.history.scans.append(scan)
        page = self.random.choice([1, 7, 50])
        while len(scan.rows) <= len(order) and not scan.finished:
            rows = self.call("fetch", scanner, page)
            if rows is UNKNOWN:
                break
            scan.rows += [(key, summarize(values)) for key, values in rows]
            scan.finished = not rows
            self.chaos.stopping.wait(1 if self.random.random() < 0.02 else THINK_S)
        self.call("close_scanner", scanner)


def summarize(values):
    """How many cells a row had, and of which generations."""
    return len(values), {int(value) for value in set(values)}


ROLES = {Writer: 4, Counter: 4, Claimer: 4, Overwriter: 2, Scanner: 4, Bystander: 2}
