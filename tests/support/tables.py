"""Made-up tables of targets and responses."""

from pathlib import Path
from random import Random

from tests.support.commands import succeeds


def table(path, changed=0, trials=24, scale=1, **people):
    """Write a table. Each person's number decides their trials; ``changed`` alters the first."""
    lines = ["participant,target,response"]
    for name, number in people.items():
        random = Random(number)
        for trial in range(trials):
            target = random.uniform(1, 4)
            response = target * random.uniform(0.8, 1.2) + (0.5 if trial < changed else 0)
            lines.append(f"{name},{target:.6f},{scale * response:.6f}")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join(lines), encoding="utf-8")
    return path


def import_tables(*arguments, run=succeeds):
    return run("import", *arguments, "--as", "production")
