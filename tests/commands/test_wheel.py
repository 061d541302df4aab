import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_answers_outside_the_checkout_and_leaves_the_folder_alone(pulley, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT], check=True
    )
    [wheel] = tmp_path.glob("*.whl")
    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    zipfile.ZipFile(wheel).extractall(site)
    elsewhere.mkdir()
    # -S leaves out the editable install, which would fill in whatever the wheel lacks.
    libraries = [path for path in sys.path if path.endswith("site-packages")]
    answered = subprocess.run(
        [sys.executable, "-S", "-c", "from bot.cli import main; main()", "ask", "is #415 green?"],
        cwd=elsewhere,
        env=pulley.environment
        | {"PYTHONPATH": os.pathsep.join([str(site), *libraries]), "PULLEY_MODEL": "smollm2-135m"},
        capture_output=True,
        text=True,
    )

    assert "test_default_timeout" in answered.stdout, answered.stderr
    assert [*elsewhere.iterdir()] == []
    manifest = (ROOT / "slack-manifest.yml").read_text()
    assert (site / "bot/templates/manifest.yml").read_text() == manifest
