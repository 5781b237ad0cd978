"""The official BIDS validator."""

import json
import os
import shutil
import subprocess
import sysconfig


def validator_errors(folder):
    scripts = sysconfig.get_path("scripts")
    done = subprocess.run(
        [shutil.which("bids-validator-deno", path=scripts), folder, "--json", "--max-rows", "-1"],
        capture_output=True,
        env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"},
        check=False,
    )
    issues = json.loads(done.stdout)["issues"]["issues"]
    return [issue for issue in issues if issue["severity"] == "error"]
