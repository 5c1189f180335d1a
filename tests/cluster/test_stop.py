"""Signals, the time limit, the lease and a full disk."""

import os
import signal
import time

from harness import (
    DONE,
    PENDING,
    ClusterCase,
    driver,
    has_progress,
    needs,
    ranks_of,
    run,
    stage_log,
    states,
    sweep,
    wait_until,
)
from support import amstudy, command, main

ENDLESS = sweep(200000)


class Stop(ClusterCase):
    def test_each_signal_stops_a_run_that_then_resumes_without_repeating_work(self):
        study = sweep(15000)
        for number in (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT):
            before = states(self.out).count(DONE) if self.out.exists() else 0
            process = self.start(command("run", *study, "-o", self.out))
            wait_until(lambda n=before: self.out.exists() and states(self.out).count(DONE) > n)
            process.send_signal(number)
            self.assertIn("stopped by a signal", process.communicate(timeout=20)[1])
            self.assertEqual(process.returncode, 75)
            self.assert_no_litter()
        self.run_study(*study, ranks=2)
        self.assertEqual(sum(row["tasks"] for row in stage_log(self.out)), len(states(self.out)))
        self.assert_same_results(self.out, self.run_study(*study, name="unbroken.h5"))

    def test_mpirun_passes_on_the_warning_signal(self):
        launcher = self.start(command("run", *ENDLESS, "-o", self.out, ranks=3))
        wait_until(lambda: has_progress(self.out))
        launcher.send_signal(signal.SIGUSR1)
        self.assertEqual(launcher.communicate(timeout=20)[1].count("stopped by a signal"), 1)
        self.assertEqual(launcher.returncode, 75)

    def test_a_signal_to_an_idle_rank_stops_ranks_in_long_tasks(self):
        launcher = self.start(driver(self.out, ranks=3, tasks=2, seconds=1000))
        wait_until(self.out.exists)
        time.sleep(0.5)
        os.kill(ranks_of(launcher)[0], signal.SIGUSR1)
        self.assertEqual(launcher.wait(timeout=20), 75)
        self.assertEqual(states(self.out), [PENDING] * 2)

    def test_the_time_limit_needs_no_signal(self):
        done = amstudy("run", *ENDLESS, "-o", self.out, "--max-time", "1s", ranks=2, status=75)
        self.assertEqual(done.stderr.count("time limit"), 1)
        self.assert_no_litter()


class Lease(ClusterCase):
    def setUp(self):
        super().setUp()
        self.lease = self.folder / "out.h5.amstudy-lease"

    def test_it_is_renewed_in_a_long_task_and_freed_by_its_owners_death(self):
        owner = self.start(driver(self.out, tasks=1, seconds=1000))
        wait_until(self.out.exists)
        os.utime(self.lease, (0, 0))
        wait_until(lambda: self.lease.stat().st_mtime > 0, seconds=20)
        (self.folder / "link.h5").symlink_to(self.out)
        second = run(driver(self.folder / "link.h5", tasks=1))
        self.assertEqual(second.returncode, 2)
        self.assertIn(f"in use by another run (process {owner.pid} on", second.stderr)
        owner.kill()  # and not yet waited for: a zombie is dead too
        self.succeed(driver(self.out, tasks=1))
        self.assert_no_litter()

    def test_that_of_another_host_holds_until_it_expires(self):
        self.lease.write_text("4321 99 elsewhere 1\n")
        self.assertIn("process 4321 on elsewhere", run(driver(self.out)).stderr)
        self.assertFalse(self.out.exists())
        os.utime(self.lease, (time.time() - 65,) * 2)
        self.succeed(driver(self.out))

    def test_one_that_was_never_signed_is_free(self):
        self.lease.touch()
        self.succeed(driver(self.out))


@needs("unshare", "mount", rights=("unshare", "--mount", "true"))
class FullDisk(ClusterCase):
    SCRIPT = """
        mount -t tmpfs -o size=$SIZE none disk || exit
        "$@"; echo "status $?"; ls disk
        mount -o remount,size=20m disk && "$@" && cp disk/out.h5 .
    """

    def fill_and_resume(self, size, ranks):
        (self.folder / "disk").mkdir(exist_ok=True)
        study = driver("disk/out.h5", ranks, tasks=50000)
        script = ["unshare", "--mount", "sh", "-c", self.SCRIPT, "sh", *study]
        done = self.succeed(script, env={"SIZE": size}, cwd=self.folder)
        self.assertEqual(done.stderr.count("the disk is full"), 1, done.stderr)
        self.assertNotIn("HDF5-DIAG", done.stderr)
        self.succeed(driver(self.folder / "unbroken.h5", tasks=50000))
        self.assert_same_results(self.out, self.folder / "unbroken.h5")
        return done.stdout.split("\n")[:-1]

    def test_while_records_are_written(self):
        for ranks in (None, 2):
            self.assertEqual(self.fill_and_resume("1m", ranks), ["status 1", "out.h5"])

    def test_while_the_file_is_laid_out(self):
        for size, ranks in (("8k", None), ("8k", 2), ("100k", 2)):
            self.assertEqual(self.fill_and_resume(size, ranks), ["status 1"])


if __name__ == "__main__":
    main()
