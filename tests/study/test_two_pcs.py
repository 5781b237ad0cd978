"""Two PCs under random work, against a plain model of what should count.

In the model a PC is a set of numbered facts, and a merge is their union. It shares no code with
belieflab, and knows nothing of keys, runs, folders or clocks.
"""

import os
import shutil
import tempfile
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from belieflab.records import load_trials
from belieflab.records.folder.survey import find_sessions
from tests.support.commands import belieflab, refusal, succeeds
from tests.support.people import contents

TRIALS = range(1, 25)
EXTENTS = ["person", "session", "trials"]
SOME_TRIALS = (3, 4, 5)
TABLES = ("Ann", "Ann", "Bob", "Bob", "Cem", "Dia")  # The ID that each table was saved with.
pcs = st.sampled_from("ab")
ids = st.sampled_from(["Ann", "Bob", "Cem", "Eve", "Flo"])
picks = st.integers(0, 59)


class Fact(NamedTuple):
    number: int
    kind: str
    tables: frozenset
    name: str = ""
    extent: str = ""


def target(table, trial):
    """Each table's targets have digits of their own, by which its bytes can be found."""
    return float(f"{trial}.{table + 1}7531")


def response(trial, version):
    return trial + (version if trial == 1 else 0) / 1000 + 0.25


class Knowledge(set):
    def facts(self, kind, table=None):
        return sorted(f for f in self if f.kind in kind and (table is None or table in f.tables))

    def gone(self):
        return {table for fact in self.facts(["withdrawn"]) for table in fact.tables}

    def gone_ids(self):
        return {fact.name for fact in self.facts(["withdrawn"])}

    def tables(self, name=None):
        known = {table for fact in self.facts(["imported"]) for table in fact.tables} - self.gone()
        return sorted(table for table in known if name in (None, self.owner(table)))

    def owner(self, table, before=float("inf")):
        renamings = (fact for fact in self.facts(["renamed"], table) if fact.number < before)
        return [TABLES[table], *(fact.name for fact in renamings)][-1]

    def version(self, table):
        return max((fact.number for fact in self.facts(["corrected"], table)), default=0)

    def saved_as(self, table):
        return [TABLES[table], *(fact.name for fact in self.facts(["corrected"], table))][-1]

    def resting_on(self, note):
        """Return a note's tables, less those that were given away while others kept the ID."""
        tables, name, since = note.tables - self.gone(), note.name, 0
        while tables and name not in map(self.owner, tables):
            moves = [
                (fact.number, fact.name, table)
                for table in tables
                for fact in self.facts(["renamed"], table)
                if fact.number > since and self.owner(table, fact.number) == name
            ]
            if not moves:
                return tables
            since, name, _ = max(moves)
            tables = {table for number, _, table in moves if number == since}
        return {table for table in tables if self.owner(table) == name}

    def subject(self, note):
        return next(map(self.owner, self.resting_on(note)), None)

    def standing(self, table):
        """Return the extents of the exclusions of a table that nobody has taken back."""
        deleted = {fact.name for fact in self.facts(["deleted"])}
        notes = [n for n in self.facts(["exclude", "include"]) if str(n.number) not in deleted]
        return {
            note.extent
            for note in notes
            if note.kind == "exclude"
            and (
                self.subject(note) == self.owner(table)
                if note.extent == "person"
                else table in note.tables
            )
            and not any(
                later.kind == "include"
                and later.number > note.number
                and later.tables & self.resting_on(note)
                and EXTENTS.index(later.extent) <= EXTENTS.index(note.extent)
                for later in notes
            )
        }

    def counting(self):
        return sorted(
            (self.owner(table), target(table, trial), response(trial, self.version(table)))
            for table in self.tables()
            for trial in TRIALS
            if not self.standing(table) - (set() if trial in SOME_TRIALS else {"trials"})
        )

    def people_among(self, tables, names):
        owners = {self.owner(table) for table in self.tables() if table in tables}
        return sorted(owners | {name for name in names if self.tables(name)})


class TwoPcs(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home, self.folder = Path.cwd(), tempfile.mkdtemp(dir=".")
        os.chdir(self.folder)
        self.known = {"a": Knowledge(), "b": Knowledge()}
        self.numbers = count(1)

    def learn(self, pc, kind, tables, name="", extent="", number=None):
        self.known[pc].add(
            Fact(number or next(self.numbers), kind, frozenset(tables), name, extent)
        )

    def import_table(self, pc, table, name, version, mode):
        rows = (f"{name},{target(table, n)},{response(n, version)}\n" for n in TRIALS)
        Path("data.csv").write_text(f"participant,target,response\n{''.join(rows)}", "utf-8")
        command = ["import", "data.csv", "--as", "production", mode, "--data", pc]
        if (outcome := belieflab(*command)).failed:
            # Someone who was imported under this ID has withdrawn, under another.
            gone = self.known[pc].gone()
            assert "add --distinct" in outcome.text
            assert gone
            assert table not in gone
            succeeds(*command, "--distinct")

    def pick(self, pc, pick):
        tables = self.known[pc].tables()
        return tables[pick % len(tables)] if tables else None

    def session_options(self, pc, table):
        trials = load_trials(pc, excluded=True)
        (run,) = set(trials.run[trials.target == target(table, 1)])
        return ["--experiment", "production", "--run", run]

    def check(self, pc):
        trials = load_trials(pc) if find_sessions(Path(pc)) else None
        found = [] if trials is None else trials[["participant", "target", "response"]].values
        assert sorted(map(tuple, found)) == self.known[pc].counting()

    @initialize(first=st.integers(0, 5), second=st.integers(0, 5))
    def begin(self, first, second):
        self.imports("a", first)
        self.imports("b", second)

    @rule(pc=pcs, table=st.integers(0, 5))
    def imports(self, pc, table):
        known = self.known[pc]
        if table in known.tables() and known.version(table):
            return  # The table as it first was would be refused, as a correction.
        self.import_table(pc, table, TABLES[table], 0, "--add")
        if TABLES[table] not in known.gone_ids():
            self.learn(pc, "imported", [table])
        self.check(pc)

    @rule(pc=pcs, pick=picks, new_id=st.none() | ids)
    def corrects(self, pc, pick, new_id):
        known = self.known[pc]
        if (table := self.pick(pc, pick)) is None:
            return
        if new_id in (None, known.saved_as(table), known.owner(table), *known.gone_ids()):
            new_id = None
        name, version = new_id or known.owner(table), next(self.numbers)
        self.import_table(pc, table, name, version, "--replace")
        self.learn(pc, "corrected", [table], name, number=version)
        if new_id:
            self.learn(pc, "renamed", [table], name)
        self.check(pc)

    @rule(pc=pcs, pick=picks, new_id=ids, whole=st.booleans())
    def renames(self, pc, pick, new_id, whole):
        known = self.known[pc]
        if (table := self.pick(pc, pick)) is None:
            return
        old_id = known.owner(table)
        command = ["rename", old_id, new_id, "--data", pc]
        command += [] if whole else self.session_options(pc, table)
        if new_id in (old_id, *known.gone_ids()):
            refusal(*command)
        else:
            succeeds(*command)
            self.learn(pc, "renamed", known.tables(old_id) if whole else [table], new_id)
        self.check(pc)

    @rule(pc=pcs, pick=picks, extent=st.sampled_from(EXTENTS))
    def excludes_or_includes(self, pc, pick, extent):
        known = self.known[pc]
        if (table := self.pick(pc, pick)) is None:
            return
        name, standing = known.owner(table), known.standing(table)
        options = [] if extent == "person" else self.session_options(pc, table)
        options += ["--trials", "3-5"] if extent == "trials" else []
        action = "include" if extent in standing else "exclude"
        outcome = belieflab(action, name, "--reason", "test", *options, "--data", pc)
        wider = set(EXTENTS[: EXTENTS.index(extent)])
        assert outcome.failed == bool(standing & wider), outcome.text
        if not outcome.failed:
            self.learn(
                pc, action, known.tables(name) if extent == "person" else [table], name, extent
            )
        self.check(pc)

    @rule(pc=pcs, pick=picks)
    def withdraws(self, pc, pick):
        if (table := self.pick(pc, pick)) is not None and pick % 2:
            self.withdraw(pc, self.known[pc].owner(table))

    def withdraw(self, pc, name):
        known = self.known[pc]
        succeeds("withdraw", name, "--confirm", name, "--data", pc)
        for note in known.facts(["exclude", "include"]):
            if note.extent == "person" and known.subject(note) == name:
                self.learn(pc, "deleted", [], str(note.number))
        self.learn(pc, "withdrawn", known.tables(name), name)
        self.check(pc)

    @rule(pc=pcs)
    def merges_into(self, pc):
        other = "b" if pc == "a" else "a"
        here, there = self.known[pc], self.known[other]
        command = ["merge", other, "--data", pc, "--same-person", "all"]
        while True:
            gone, gone_ids = here.gone() | there.gone(), here.gone_ids() | there.gone_ids()
            gone |= {t for name in there.people_among(gone, gone_ids) for t in there.tables(name)}
            if not (due := here.people_among(gone, gone_ids)):
                break
            assert "withdraw" in refusal(*command)
            self.withdraw(pc, due[0])
        succeeds(*command)
        here |= there
        self.learn(pc, "withdrawn", gone)
        self.check(pc)

    def teardown(self):
        try:
            if any(self.known.values()):
                for pc in "abab":  # A withdrawal that a merge asks for has to travel back.
                    self.merges_into(pc)
                self.check_that_both_agree()
        finally:
            os.chdir(self.home)
            shutil.rmtree(self.folder)

    def check_that_both_agree(self):
        assert self.known["a"].counting() == self.known["b"].counting()
        if self.known["a"].tables():
            assert load_trials("a", excluded=True).equals(load_trials("b", excluded=True))
        for pc in "ab":
            stored = b"".join(contents(pc).values())
            for table in range(len(TABLES)):
                digits = f".{table + 1}7531,".encode()
                assert (digits in stored) == (table in self.known[pc].tables())


@pytest.mark.slow
def test_two_pcs_agree_with_the_model_and_with_each_other():
    examples = int(os.environ.get("BELIEFLAB_EXAMPLES", 30))
    options = settings(
        max_examples=examples,
        phases=[Phase.generate],
        stateful_step_count=25,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(TwoPcs, settings=options)
