"""`make demo`: search on the bundled sample, serve the best model, and call it.

It runs the commands that a user would, with a temporary model store and its own local Ray.
"""

import itertools
import os
import random
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from jobmtl import Client
from jobmtl.errors import EndpointError
from jobmtl.sample import SAMPLE_PATH

# Model-written, like the sample, and not in it.
POSTING = """\
株式会社ミナモ計画は、町の書店向けの在庫管理サービスをつくっています。
今回はRuby on Railsエンジニアを募集します。APIの設計と開発、コードレビューをお任せします。
勤務地は福岡ですが、リモート勤務もできます。正社員、年収500万円から。"""

_START_SECONDS = 180
# Above Ray's worker ports, and below those that the system hands out, which Ray takes as it starts.
_PORTS = range(20_000, 30_000)
# In turn, so that none is given twice, and from anywhere, so that two processes differ.
_turns = itertools.count(random.randrange(len(_PORTS)))


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="jobmtl-demo-") as scratch:
        folders = {"JOBMTL_HOME": f"{scratch}/store", "JOBMTL_CACHE": f"{scratch}/cache"}
        os.environ.update(folders, RAY_ADDRESS="local")
        budget = ["--trials", "2", "--set", "train.epochs=6"]
        with _jobmtl("tune", str(SAMPLE_PATH), "--out", f"{scratch}/run", *budget) as search:
            if search.wait() != 0:
                sys.exit("The search failed; its message is above.")
        port = free_port()
        with (
            _jobmtl("serve", "--port", str(port)) as server,
            Client(f"http://127.0.0.1:{port}") as client,
        ):
            _wait_until_served(client, server)
            result = client.predict(POSTING)
    print(f"\n>>> jobmtl.Client({client.url!r}).predict(posting)\n\n{POSTING}\n")
    print(f"category  {result.category}\nphrase    {result.phrase}\nheadline  {result.headline}")


def free_port() -> int:
    for turn in itertools.islice(_turns, len(_PORTS)):
        port = _PORTS[turn % len(_PORTS)]
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise EndpointError(f"No port from {_PORTS[0]} to {_PORTS[-1]} is free on 127.0.0.1.")


@contextmanager
def _jobmtl(*arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    print(f"\n$ jobmtl {shlex.join(arguments)}", flush=True)
    command = [sys.executable, "-m", "jobmtl", *arguments]
    # A new session keeps Ctrl-C from the child, so that it gets only the signal sent below.
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait()


def _wait_until_served(client: Client, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(EndpointError):
            client.model()
            return
        time.sleep(0.5)
    sys.exit("The endpoint didn't start; any message is above.")


if __name__ == "__main__":
    main()
