"""The ways in which parallel programs commonly fail. Kills and signals have files of their own."""

import os
import pty
import time
from pathlib import Path

import h5py
from harness import (
    DONE,
    FAILED,
    SMALL,
    ClusterCase,
    driver,
    has_progress,
    ranks_of,
    run,
    stage_log,
    states,
    sweep,
    wait_until,
)
from support import MPIRUN, amstudy, command, main, make_set_options


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Files(ClusterCase):
    def test_the_output_path_is_tried_before_any_work(self):
        arguments = ["run", *sweep(200000), "-o", self.folder / "absent/out.h5"]
        self.assert_refused(arguments, "cannot write", "absent/out.h5")

    def test_a_lost_record_is_redone(self):
        self.succeed(driver(self.out, spoil_at=50), env={"AMSTUDY_CHUNK": "10"})
        self.assertEqual(stage_log(self.out)[0]["tasks"], 101)
        with h5py.File(self.out) as file:
            self.assertEqual(file["work/0/half"][0, 0], 0.123456789)

    def test_a_changed_study_is_refused_and_an_update_reuses_what_applies(self):
        self.run_study(*SMALL)
        changed = [*SMALL, *make_set_options("evaluate.repeats=5")]
        self.assert_refused(["run", *changed, "-o", self.out], "repeats", "--update")
        self.run_study(*changed, "--update")
        computed = {row["stage"]: row["tasks"] for row in stage_log(self.out)}
        self.assertNotIn(b"solve", computed)
        self.assertEqual(computed[b"fit"], 3)  # one more repeat of each model


class Ranks(ClusterCase):
    def test_64_ranks_outnumber_the_tasks_and_give_the_same_results(self):
        self.run_study(*SMALL, ranks=64)
        self.assert_same_results(self.out, self.run_study(*SMALL, name="alone.h5"))

    def test_every_task_has_a_status_and_a_failed_one_its_reason(self):
        self.succeed(driver(self.out, ranks=3, tables=2, tasks=50, fail_each=10))
        self.assertEqual(states(self.out), ([FAILED] + [DONE] * 9) * 10)
        with h5py.File(self.out) as file:
            self.assertEqual(file["work/1/reason"][20]["text"].decode(), "too hot by 6 °C")
            self.assertEqual(list(file["work/1/place"][49]), [49, 1])

    def test_a_failed_solve_does_not_end_the_study(self):
        done = amstudy("run", *sweep(10), "-o", self.out, "--", "-ts_max_steps", "1")
        self.assertIn("10 of 10 tasks failed", done.stderr)
        self.assertEqual(states(self.out).count(FAILED), 10)

    def test_one_ranks_error_ends_all_with_one_message(self):
        done = run(driver(self.out, ranks=4, tasks=100000, seconds=0.01, error_at=1))
        self.assertEqual(done.returncode, 1)
        self.assertEqual(done.stderr.count("task 1 broke the run"), 1)

    def test_every_rank_gets_all_mapped_rows(self):
        self.succeed(driver(self.out, ranks=3, map=1, tasks=1000))

    def test_ranks_agree_on_the_oldest_instruction_set(self):
        rank = ["-n", "1", *command("run", *SMALL, "-o", self.out)]
        self.succeed([*MPIRUN, *rank, ":", "-x", "AMSTUDY_ISA=baseline", *rank])
        with h5py.File(self.out) as file:
            self.assertEqual(file["run"].attrs["isa_name"], b"baseline")
        alone = self.run_study(*SMALL, name="alone.h5", env={"AMSTUDY_ISA": "baseline"})
        self.assert_same_results(self.out, alone)

    def test_separate_copies_from_srun_are_refused(self):
        arguments = ["run", *SMALL, "-o", self.out]
        self.assert_refused(arguments, "--mpi=pmix", env={"SLURM_STEP_NUM_TASKS": "4"})
        amstudy(*arguments, env={"SLURM_JOB_ID": "1", "SLURM_NTASKS": "4"})

    def test_separate_copies_from_another_librarys_mpirun_are_refused(self):
        arguments = ["run", *SMALL, "-o", self.out]
        for variables in ({"PMI_RANK": "0", "PMI_SIZE": "2"}, {"OMPI_COMM_WORLD_SIZE": "2"}):
            self.assert_refused(arguments, "mpirun started 2 separate copies", env=variables)
        self.assertFalse(self.out.exists())

    def test_waiting_ranks_sleep(self):
        launcher = self.start(driver(self.out, ranks=3, tasks=1, seconds=1000))
        wait_until(self.out.exists)
        time.sleep(1)
        before = sum(map(cpu_seconds, ranks_of(launcher)))
        time.sleep(1)
        self.assertLess(sum(map(cpu_seconds, ranks_of(launcher))) - before, 0.2)

    def test_blas_gets_one_thread_unless_the_user_sets_more(self):
        plain = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
        for setting, expected in (
            ({}, "1"),
            ({"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "2"}, "1"),
            ({"OPENBLAS_NUM_THREADS": "2"}, "2"),
        ):
            if int(expected) <= len(os.sched_getaffinity(0)):
                process = self.start(driver(self.out, threads=1), env=plain | setting)
                self.assertEqual(process.communicate()[1].strip(), expected)


class Progress(ClusterCase):
    def test_short_work_is_silent(self):
        self.assertEqual(self.succeed(driver(self.out)).stderr, "")

    def test_a_log_gets_plain_lines(self):
        process = self.start(driver(self.out, tasks=10000, seconds=0.1))
        self.assertRegex(process.stderr.readline(), r"^work: \d+ of 10000 tasks, \d+ min left\n")
        self.assertTrue(has_progress(self.out))

    def test_a_terminal_gets_a_bar_even_through_mpirun(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        shell = ["sh", "-c", 'exec "$@" 2>"$0"', os.ttyname(theirs)]
        self.succeed([*shell, *driver(self.out, ranks=2, seconds=0.02)], env={"TERM": "xterm"})
        os.set_blocking(ours, False)
        self.assertRegex(os.read(ours, 4096).decode(), r"work \[[# ]+\] \d+ of 100 tasks")


if __name__ == "__main__":
    main()
