"""Fifty runs are killed with SIGKILL, and each must resume to the results of an unbroken run."""

import os
import random
import re
import shutil
import signal
from collections import defaultdict

import h5py
from harness import PENDING, SMALL, ClusterCase, needs_strace, ranks_of, run, states, wait_until
from support import MPIRUN, command, main, make_set_options

# With chunks of one size, a run on one rank always makes the same writes in the same order.
SAME_WRITES = {"AMSTUDY_CHUNK": "2"}
LARGER = [*SMALL, *make_set_options("evaluate.repeats=6"), "--update"]


def extents(results):
    """The bytes of each dataset, with the top-level group that it belongs to."""
    found = []

    def note(name, item):
        if isinstance(item, h5py.Dataset) and item.id.get_offset():
            start = item.id.get_offset()
            found.append((range(start, start + item.id.get_storage_size()), name.split("/")[0]))

    with h5py.File(results) as file:
        file.visititems(note)
    return found


class Kill(ClusterCase):
    def setUp(self):
        super().setUp()
        self.random = random.Random(1)
        self.trace = self.folder / "trace"
        # A killed rank leaves its shared memory behind, and mpirun need not wait for the others.
        self.mpi = {
            "OMPI_MCA_btl_vader_backing_directory": str(self.folder),
            "OMPI_MCA_odls_base_sigkill_timeout": "0",
        }

    def traced(self, study, *options):
        strace = ["strace", "-y", "-s", "0", "-o", self.trace, "-e", "trace=pwrite64", *options]
        return [*strace, *command("run", *study, "-o", self.out)]

    def dying_at(self, write, study):
        return self.traced(study, "-e", f"inject=pwrite64:signal=KILL:when={write}")

    def writes_by_part(self, study):
        """Runs the study, and numbers its writes: those to the draft, and those to each group."""
        self.succeed(self.traced(study), env=SAME_WRITES)
        places, parts = extents(self.out), defaultdict(list)
        writes = re.findall(r"pwrite64\(\d+<(.*)>, .*, (\d+)\)", self.trace.read_text())
        for number, (path, offset) in enumerate(writes, 1):
            group = next((name for span, name in places if int(offset) in span), "superblock")
            parts["draft" if path.endswith("draft") else group].append(number)
        return parts

    def assert_resumes(self, study, unbroken):
        self.run_study(*study)
        self.assert_same_results(self.out, unbroken)
        self.assert_no_litter()
        self.out.unlink()

    @needs_strace
    def test_at_a_write_of_the_layout_or_of_any_stage(self):
        parts = self.writes_by_part(SMALL)
        unbroken = self.out.rename(self.folder / "unbroken.h5")
        with h5py.File(unbroken) as file:
            tables = {path.decode().split("/")[1] for path in file["tables"]}
        self.assertLessEqual({"draft", *tables}, set(parts))
        for kill in range(28):
            part = sorted(parts)[kill % len(parts)]
            with self.subTest(part=part, kill=kill):
                done = run(self.dying_at(self.random.choice(parts[part]), SMALL), env=SAME_WRITES)
                self.assertEqual(done.returncode, -signal.SIGKILL)
                self.assertEqual(self.out.exists(), part != "draft")
                self.assert_resumes(SMALL, unbroken)

    @needs_strace
    def test_during_an_update(self):
        old = self.run_study(*SMALL, name="old.h5")
        fresh = self.run_study(*LARGER, name="fresh.h5")
        shutil.copy(old, self.out)
        parts = self.writes_by_part(LARGER)
        for part in ["draft"] * 6 + ["trials"] * 2:
            shutil.copy(old, self.out)
            done = run(self.dying_at(self.random.choice(parts[part]), LARGER), env=SAME_WRITES)
            self.assertEqual(done.returncode, -signal.SIGKILL)
            if part == "draft":
                self.assertEqual(self.out.read_bytes(), old.read_bytes())
            self.assert_resumes(LARGER, fresh)

    @needs_strace
    def test_one_rank_of_three(self):
        """Kills the single writer in the fit stage, or one of three parallel writers."""
        first_trial_write = self.writes_by_part(SMALL)["trials"][0]
        unbroken = self.out.rename(self.folder / "unbroken.h5")
        for victim_rank, writers, offset in [(0, "one", first_trial_write), (1, "all", 0)] * 3:
            programs = [command("run", *SMALL, "-o", self.out)] * 3
            programs[victim_rank] = self.dying_at(offset + self.random.randint(1, 8), SMALL)
            ranks = [word for program in programs for word in (":", "-n", "1", *program)][1:]
            variables = self.mpi | SAME_WRITES | {"AMSTUDY_WRITERS": writers}
            self.assertNotEqual(run([*MPIRUN, *ranks], env=variables).returncode, 0)
            self.assert_resumes(SMALL, unbroken)

    def test_all_ranks(self):
        study = [*SMALL, *make_set_options("design.samples=800")]
        unbroken = self.run_study(*study, name="unbroken.h5")
        for _ in range(7):
            launcher = self.start(
                command("run", *study, "-o", self.out, ranks=2), env={**os.environ, **self.mpi}
            )
            done = self.random.randint(0, 300)
            wait_until(lambda n=done: self.out.exists() and sum(states(self.out)) >= n)
            for rank in ranks_of(launcher):
                os.kill(rank, signal.SIGKILL)
            launcher.communicate()
            self.assertIn(PENDING, states(self.out))
            self.assert_resumes(study, unbroken)


if __name__ == "__main__":
    main()
