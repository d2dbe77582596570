import subprocess
import sys

COMMAND = """
import signal, time
from jobmtl import cli

class Finalized:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

@cli.app.command()
def wait():
    Finalized()
    time.sleep(10)

signal.signal(signal.SIGINT, signal.default_int_handler)
cli.main(["wait"])
"""


def test_ctrl_c_during_a_finalizer_still_ends_the_command():
    result = subprocess.run([sys.executable, "-c", COMMAND], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "")
