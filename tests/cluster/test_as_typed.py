"""The two Ray commands and the demo, exactly as the README types them."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest

import jobmtl
from jobmtl.artifacts.store import Store
from jobmtl.cluster.session import LOOPBACK_ENVIRONMENT
from jobmtl.demo import POSTING, free_port
from jobmtl.errors import EndpointError
from tests.serving.endpoint import promote
from tests.support import running, wait_for

pytestmark = [pytest.mark.ray, pytest.mark.cluster]
ROOT = Path(__file__).parents[2]


@pytest.fixture
def shell(tmp_path):
    """The options for a process beside a real cluster of this test's own."""
    # With this file in its home, Ray's dashboard doesn't ask cloud metadata addresses anything.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    # As in the checkout, but the job's run folder doesn't land there.
    for folder in ("tune", "serve"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    port, dashboard, log = free_port(), free_port(), tmp_path / "ray.log"
    # Short, since Ray keeps its sockets there.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as ray_folder:
        environment = os.environ | LOOPBACK_ENVIRONMENT
        environment |= {
            "HOME": str(tmp_path),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "RAY_TMPDIR": ray_folder,
            "RAY_ADDRESS": f"127.0.0.1:{port}",
            "RAY_DASHBOARD_ADDRESS": f"http://127.0.0.1:{dashboard}",
            "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S": "0",
        }
        options = {"env": environment, "cwd": tmp_path}
        subprocess.run(["ray", "get-auth-token", "--generate"], check=True, **options)
        ports = [f"--port={port}", f"--dashboard-port={dashboard}"]
        with running(["ray", "start", "--head", "--block", *ports], log, **options):
            wait_for(lambda: "Ray runtime started" in log.read_text())
            yield options


def stop_serving(server):
    server.send_signal(signal.SIGINT)
    server.wait(60)


def test_submit_a_search_then_serve_its_model(shell, tmp_path):
    serve, log = ["serve", "run", "serve/app.py"], tmp_path / "serve.log"
    with running(serve, log, **shell) as server:
        wait_for(lambda: "is empty. Fill it with" in log.read_text())
        stop_serving(server)

    subprocess.run(["ray", "job", "submit", "tune/search.py"], check=True, timeout=1800, **shell)
    manifest = Store().current().manifest
    assert manifest.trained_on_sample

    with running(serve, log, **shell) as server, jobmtl.Client() as client:
        result = wait_for(lambda: client.predict(POSTING))
        assert (result.model, result.category) == (manifest.name, "エンジニア")
        assert result.phrase == "Ruby on Railsエンジニア" and result.phrase in result.headline
        assert (
            "求人" in httpx.get(client.url, headers={"Accept-Language": "ja"}, trust_env=False).text
        )
        stop_serving(server)


def test_where_serve_listens_beyond_loopback_the_application_wants_a_key(
    shell, japanese_run, tmp_path
):
    promote(japanese_run)
    file, log = tmp_path / "open.yaml", tmp_path / "serve.log"
    file.write_text((ROOT / "serve/app.py").read_text().replace("127.0.0.1", "0.0.0.0"))
    with running(["serve", "run", file], log, **shell) as server:
        wait_for(lambda: "so it needs a key" in log.read_text())
        with pytest.raises(EndpointError):
            jobmtl.Client(retries=0, timeout=3).predict(POSTING)
        stop_serving(server)


def test_arguments_override_the_scripts_settings(shell, tmp_path):
    data = tmp_path / "mine.jsonl"
    data.write_text("".join(f'{{"body": "row {n}", "category": "{n % 2}"}}\n' for n in range(40)))
    flags = ["--trials", "1", "--workers", "2", "--set", "train.epochs=1"]
    submit = ["ray", "job", "submit", "tune/search.py", "--", data, *flags]
    output = subprocess.check_output(submit, text=True, timeout=600, **shell)
    assert "Trial 1/1" in output
    (name,) = Store().names()
    assert Store().get(name).manifest.labels == ["0", "1"]


def test_the_demo_prints_all_three_outputs_and_leaves_the_store_alone():
    output = subprocess.check_output(["make", "demo"], text=True, cwd=ROOT, timeout=1800)
    category, phrase, headline = output.split("category  ")[-1].splitlines()[:3]
    assert (category, phrase) == ("エンジニア", "phrase    Ruby on Railsエンジニア")
    assert "Ruby on Railsエンジニア" in headline
    assert not Store().path.exists()
