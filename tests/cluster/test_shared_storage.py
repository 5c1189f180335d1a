"""Runs on mocks of NFS and Lustre, and of an MPI library that buffers no send."""

import re

from harness import (
    DONE,
    FAILED,
    SMALL,
    ClusterCase,
    driver,
    needs_strace,
    run,
    stage_log,
    states,
    wait_until,
)
from support import AMSTUDY, MPIRUN, command, main

MOCK = AMSTUDY.parent / "tests" / "libmock_system.so"
ALL_WRITERS = "AMSTUDY_WRITERS=all"


def launch(rank_count, *variables, wrapper=()):
    """The start of a command whose ranks, but not mpirun, have the mock and these variables."""
    return [*MPIRUN, "-n", str(rank_count), *wrapper, "env", f"LD_PRELOAD={MOCK}", *variables]


def count_tasks(results):
    return sum(int(row["tasks"]) for row in stage_log(results))


class Nfs(ClusterCase):
    def test_2_and_4_ranks_give_the_local_results_and_repeat_no_task(self):
        local = self.run_study(*SMALL, name="local.h5")
        for rank_count in (2, 4):
            results = self.folder / f"{rank_count}.h5"
            self.succeed(
                [*launch(rank_count, "MOCK_NFS=1"), *command("run", *SMALL, "-o", results)]
            )
            self.assert_same_results(results, local)
            self.assertEqual(count_tasks(results), len(states(results)))

    def test_the_mock_loses_the_records_of_parallel_writers(self):
        mocked = launch(4, "MOCK_NFS=1", ALL_WRITERS)
        done = run([*mocked, *driver(self.out, seconds=0.002)])
        if done.returncode == 0:
            self.assertGreater(count_tasks(self.out), 100)
        else:
            self.assertIn("failed checksum verification", done.stderr)


class Writers(ClusterCase):
    def trace(self, calls, *variables):
        """Returns the system calls of each thread of a two-rank run."""
        self.out.unlink(missing_ok=True)
        for path in self.folder.glob("trace.*"):
            path.unlink()
        strace = ["strace", "-ff", "-y", "-o", self.folder / "trace", "-e", f"trace={calls}"]
        self.succeed([*launch(2, *variables, wrapper=strace), *driver(self.out, seconds=0.002)])
        self.assertEqual(states(self.out), [DONE] * 100)
        return [path.read_text() for path in self.folder.glob("trace.*")]

    @needs_strace
    def test_all_ranks_write_only_on_a_parallel_file_system_and_each_writer_syncs(self):
        for variables, expected_count in (
            ([], 1),
            (["MOCK_LUSTRE=1"], 2),
            (["MOCK_LUSTRE=1", "AMSTUDY_WRITERS=one"], 1),
        ):
            traces = self.trace("/write,fdatasync", *variables)
            writers = [text for text in traces if re.search(r"write\w*\(\d+<\S*out\.h5>", text)]
            self.assertEqual(len(writers), expected_count, variables)
            for text in writers:
                self.assertRegex(text, r"fdatasync\(\d+<\S*out\.h5>")

    @needs_strace
    def test_no_lock_is_taken(self):
        for variables in ([], [ALL_WRITERS], [ALL_WRITERS, "OMPI_MCA_io=ompio"]):
            calls = "".join(self.trace("flock,fcntl", *variables))
            self.assertIn("fcntl(", calls)
            self.assertNotRegex(calls, r"flock\(|SETLK", variables)
            self.assert_no_litter()

    def test_parallel_writers_give_the_results_of_one(self):
        self.run_study(*SMALL, ranks=3, env={"AMSTUDY_WRITERS": "all"})
        self.assert_same_results(self.out, self.run_study(*SMALL, name="alone.h5"))

    def test_parallel_writers_store_failures_in_a_file_whose_name_has_a_colon(self):
        results = self.folder / "12:30.h5"
        self.succeed([*launch(2, ALL_WRITERS), *driver(results, fail_each=10)])
        self.assertEqual(states(results), ([FAILED] + [DONE] * 9) * 10)

    def test_an_unknown_mode_is_refused(self):
        arguments = ["run", *SMALL, "-o", self.out]
        self.assert_refused(arguments, "one or all", env={"AMSTUDY_WRITERS": "many"})

    def test_records_are_synced_while_a_stage_runs(self):
        """Under the NFS mock, only a sync makes them visible before the file is closed."""
        variables = ["env", f"LD_PRELOAD={MOCK}", "MOCK_NFS=1"]
        process = self.start([*variables, *driver(self.out, tasks=10000, seconds=0.1)])
        wait_until(lambda: self.out.exists() and DONE in states(self.out), seconds=60)
        self.assertIsNone(process.poll())

    def test_a_failed_sync_is_an_error(self):
        done = run([*launch(2, "MOCK_SYNC_EIO=1"), *driver(self.out)])
        self.assertEqual(done.returncode, 1)
        self.assertIn("cannot sync", done.stderr)


class Messages(ClusterCase):
    def test_no_send_needs_buffering(self):
        self.succeed([*launch(3, "MOCK_SSEND=1"), *driver(self.out, tables=3, tasks=20000)])
        self.assertEqual(states(self.out), [DONE] * 60000)


if __name__ == "__main__":
    main()
