import tempfile
from pathlib import Path

import pytest

import jobmtl
from jobmtl.artifacts.store import Store
from tests.serving.endpoint import KEY, endpoint, promote
from tests.support import still_running, wait_for


@pytest.fixture(scope="session")
def server(japanese_run, tmp_path_factory):
    """One replica that follows a store, behind a key. Tests leave its model as they found it."""
    folder = tmp_path_factory.mktemp("serve")
    promote(japanese_run, store := Store(folder / "store"))
    # Short, since Ray keeps its sockets there.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as ray_folder:
        environment = {"JOBMTL_HOME": str(store.path), "RAY_TMPDIR": ray_folder}
        with endpoint(folder, environment=environment, max_replicas=1) as process:
            process.store, process.ray_folder = store, Path(ray_folder)
            started = process.children(recursive=True)
            yield process
            process.terminate()
            assert process.wait(60) == 0
    wait_for(lambda: not still_running(started), 20)
    assert len(process.log.read_text().splitlines()) <= 3, process.log.read_text()


@pytest.fixture
def client(server):
    with jobmtl.Client(server.url, api_key=KEY) as client:
        yield client
