"""cluster/node.sh in a home of its own, with cron's bare environment. `ray` and `crontab` are stand-ins."""

import shutil
import subprocess
from pathlib import Path

import pytest

CLUSTER = Path(__file__).parents[2] / "cluster"


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def edit(home, *lines):
    with (home / "rahgnn/cluster/settings.env").open("a") as settings:
        print(*lines, sep="\n", file=settings)


def shell(home, command):
    bare = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    return subprocess.run(["/bin/sh", "-c", command], env=bare, cwd=home, capture_output=True, text=True)


def set_up_head(home):
    return shell(home, "bash ~/rahgnn/cluster/node.sh set-up-head")


@pytest.fixture
def home(tmp_path):
    shutil.copytree(CLUSTER, tmp_path / "rahgnn/cluster")
    program(tmp_path / "env/bin/ray", 'echo "$PWD $RAHGNN_STORE $*"')
    program(tmp_path / "env/bin/crontab", 'if [ "$1" = -l ]; then cat ~/crontab; else cat >~/crontab; fi')
    edit(tmp_path, f"PREPARED_ENVIRONMENT={tmp_path}/env", "RAHGNN_CORPUS=s3://a/in", "RAHGNN_STORE=s3://b/out")
    return tmp_path


def scheduled(home):
    edit(home, "NIGHTLY='0 2 * * *'")
    assert set_up_head(home).returncode == 0
    return (home / "crontab").read_text().split(maxsplit=5)[5]


def test_setting_up_again_replaces_the_schedule_and_keeps_other_cron_jobs(home):
    theirs = "# mine\n5 * * * * echo '*'\n"
    (home / "crontab").write_text(theirs)
    for nightly in ("0 2 * * *", "30 3 * * *"):
        edit(home, f"NIGHTLY='{nightly}'")
        assert set_up_head(home).returncode == 0
    assert (home / "crontab").read_text() == f"{theirs}30 3 * * * bash ~/rahgnn/cluster/node.sh nightly\n"
    assert (home / ".bashrc").read_text().count("environment.sh") == 1
    edit(home, "NIGHTLY=")
    assert set_up_head(home).returncode == 0
    assert (home / "crontab").read_text() == theirs


def test_a_good_night_submits_the_backfill_and_says_nothing(home):
    night = shell(home, scheduled(home))
    assert (night.returncode, night.stdout, night.stderr) == (0, "", "")
    (log,) = (home / "rahgnn-logs").iterdir()
    assert log.read_text().startswith(f"{home}/rahgnn s3://b/out job submit")
    assert log.read_text().endswith("-- python jobs/backfill.py\n")


def test_a_failed_night_says_why_for_cron_to_mail(home):
    program(home / "env/bin/ray", "echo the corpus shrank; exit 1")
    night = shell(home, scheduled(home))
    assert night.returncode == 1
    assert "the corpus shrank" in night.stderr
    assert str(next((home / "rahgnn-logs").iterdir())) in night.stderr


@pytest.mark.parametrize(
    ("setting", "named"),
    [("RAHGNN_STORE=s3://my-answers/store", "settings.env"), ("PREPARED_ENVIRONMENT=/nowhere", "/nowhere")],
)
def test_set_up_stops_at_a_setting_that_cannot_work(home, setting, named):
    edit(home, setting)
    result = set_up_head(home)
    assert result.returncode == 2
    assert named in result.stderr
    assert not (home / "crontab").exists()
