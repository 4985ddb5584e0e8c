import json
import os
import subprocess
import sys
import zipfile

from tests.conftest import ROOT


def test_the_wheel_alone_reproduces_x_and_starts_a_lab_in_an_empty_folder(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    (empty := tmp_path / "empty").mkdir()

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=empty, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert python("-c", "import graftbench.bundled as lab; print(lab.ROOT)").startswith(
        str(tmp_path / "site")
    )
    assert "48/48" in python("-m", "graftbench", "reproduce", "X")
    assert json.loads((empty / "runs/X-reader/run.json").read_text()).get("differences", []) == []
    assert (empty / "analyses/X-reader/report.html").exists()
    python("-m", "graftbench", "init", "--example")
    python("-m", "graftbench", "corpus", "forms")
