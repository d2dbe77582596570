"""The package as users get it, away from the checkout, in places that trip programs up."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.metadata import version
from pathlib import Path

import httpx
import pytest

from jobmtl.data.output import write_rows
from jobmtl.demo import free_port
from jobmtl.storage import StoragePath
from tests.support import TINY_FLAGS, json_lines, running, templated, wait_for

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(
        ROOT / "jobmtl", folder / "jobmtl", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    build = ["wheel", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "."]
    subprocess.run([sys.executable, "-m", "pip", *build], cwd=folder, check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_every_file_of_the_package_and_the_licence(wheel):
    files = (path.relative_to(ROOT) for path in (ROOT / "jobmtl").rglob("*") if path.is_file())
    wanted = {path.as_posix() for path in files if "__pycache__" not in path.parts}
    shipped = set(zipfile.ZipFile(wheel).namelist())
    assert {name for name in shipped if ".dist-info/" not in name} == wanted
    assert any(name.endswith("LICENSE") for name in shipped)


@pytest.mark.ray
@pytest.mark.cluster
def test_it_works_with_japanese_paths_a_long_tmpdir_and_an_ascii_locale(wheel, tmp_path):
    # This environment lends its dependencies, so that nothing is downloaded, but not jobmtl.
    venv.create(home := tmp_path / "venv")
    (next(home.glob("lib/*/site-packages")) / "lent.pth").write_text(sysconfig.get_path("purelib"))
    install = ["--python", home / "bin/python", "install", "--quiet", "--no-deps", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", *install, "--ignore-installed", wheel], check=True)

    (here := tmp_path / "採用 データ").mkdir()
    (temporary := here / ("一時 " + "t" * 120)).mkdir()
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    environment |= {"TMPDIR": str(temporary), "PYTHONPATH": ""}
    environment |= {"JOBMTL_HOME": str(here / "倉庫"), "JOBMTL_CACHE": str(here / "キャッシュ")}
    options = {"cwd": here, "env": environment}
    rows = [
        {"Ａ欄": p.body, "見出し": p.headline, "分類": p.categories[0]} for p in templated()[:150]
    ]
    write_rows(rows, StoragePath.at(here / "求人 一覧.xlsx"))

    def jobmtl(*arguments):
        result = subprocess.run([home / "bin/jobmtl", *arguments], capture_output=True, **options)
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout.decode()

    assert jobmtl("--version") == f"jobmtl {version('jobmtl')}\n"
    data = ["求人 一覧.xlsx", "--column", "body=Ａ欄"]
    assert "Japanese" in jobmtl("check", *data)
    jobmtl(
        "train",
        *data,
        *TINY_FLAGS,
        "--set",
        "vectors.epochs=1",
        "--workers",
        "2",
        "--out",
        "実験 1",
    )
    jobmtl("tune", *data, *TINY_FLAGS, "--trials", "2")
    jobmtl("models", "promote", "実験 1")
    jobmtl("evaluate", "実験 1", data[0], "--report", "報告 1.html")
    jobmtl("predict", "実験 1", data[0], "--workers", "2", "--out", "結果 1.parquet")
    (row,) = json_lines(jobmtl("predict", "実験 1", "--text", "経理を募集します。"))
    assert row["passages"][0]["text"] == "経理を募集します。"

    port, log = free_port(), tmp_path / "log"
    with running([home / "bin/jobmtl", "serve", "--port", str(port)], log, **options):
        wait_for(lambda: b"Serving model" in log.read_bytes())
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http:
            assert "Paste the whole posting" in http.get("/").text
            assert (
                http.post("/v1/predict", json={"body": "経理を募集"}).json()["model"]
                == row["model"]
            )
