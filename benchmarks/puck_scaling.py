"""What the cache saves, and how time and memory grow with the number of simulated participants."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path

import psutil

FEW, MANY = 16, 160
ANALYSES = ["puck"]


def run(*arguments):
    """Return a Python program's seconds, its output, and the peak memory of all its processes."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", *map(str, arguments)]
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        if process.returncode:
            raise RuntimeError(f"{command} failed.")
        output.seek(0)
        return time.perf_counter() - start, output.read(), peak / 1e9


def time_after_loading(data, out):
    from belieflab.analysis.puck import fit_blocks, split_into_blocks
    from belieflab.cli.analyze import analyze
    from belieflab.configs.analysis import load_analysis_settings
    from belieflab.records import load_trials

    fit_blocks(split_into_blocks(load_trials(data / "sub-sim01"))[0][:1], load_analysis_settings())
    start, before = time.perf_counter(), sum(psutil.Process().cpu_times()[:4])
    with redirect_stdout(StringIO()):
        analyze(data, out, ANALYSES)
    print(time.perf_counter() - start, sum(psutil.Process().cpu_times()[:4]) - before)


def main():
    with tempfile.TemporaryDirectory() as name:
        few, many, out = (Path(name, part) for part in ("few", "many", "out"))
        run("belieflab.cli", "simulate", "puck-keyboard", "--participants", MANY, "--data", many)

        def add(number):
            shutil.copytree(many / f"sub-sim{number:02}", few / f"sub-sim{number:02}")

        for number in range(1, FEW + 1):
            add(number)
        costs = []
        for people, data in ((FEW, few), (MANY, many)):
            _, text, memory_gb = run(__spec__.name, data, Path(name, f"out{people}"))
            costs.append([float(word) for word in text.split()])
            print(
                f"{people} people: {costs[-1][0]:.1f} s, {costs[-1][1]:.1f} CPU-s, {memory_gb:.2f} "
                "GB"
            )
        wall, cpu = (large / small for small, large in zip(*costs, strict=True))
        print(f"{wall:.1f} times as long, and {cpu:.1f} times the CPU-seconds, start-up aside")

        command = (
            "belieflab.cli",
            "analyze",
            few,
            "--out",
            out,
            *(f"--only={a}" for a in ANALYSES),
        )
        first_s, again_s = run(*command)[0], run(*command)[0]
        add(FEW + 1)
        print(
            f"The command for {FEW} people: {first_s:.1f} s, then {again_s:.1f} s with nothing "
            f"changed ({again_s / first_s:.0%}), then {run(*command)[0]:.1f} s with one person more"
        )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        time_after_loading(*map(Path, sys.argv[1:]))
    else:
        main()
