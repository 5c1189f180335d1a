"""The job scripts on a real SLURM of two nodes, which lives in a network namespace of its own."""

import os
import socket
import time

from harness import SMALL, ClusterCase, needs, run, stage_log, sweep, wait_until
from support import AMSTUDY, ROOT, command, main

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort=16817
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
TmpFS={folder}/%n
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
SlurmctldLogFile={folder}/controller.log
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
KillWait=10
NodeName=n[1-2] NodeHostname={host} NodeAddr=127.0.0.1 Port=[17001-17002] CPUs=16
PartitionName=all Nodes=ALL Default=YES
"""


@needs("munged", "slurmctld", "slurmd", "sbatch", "ip", rights=("unshare", "--net", "true"))
class Slurm(ClusterCase):
    def setUp(self):
        super().setUp()
        # Open MPI 5 ignores the loopback interface.
        script = """ip link set lo up; ip address add 127.0.0.2/8 dev lo
            ip link add cable type veth peer name cable_end; ip address add 10.77.0.1/24 dev cable
            ip link set cable_end up; ip link set cable up; echo >&2; exec sleep 600"""
        holder = self.start(["unshare", "--net", "sh", "-c", script])
        self.assertEqual(holder.stderr.readline(), "\n")
        host = socket.gethostname().split(".")[0]
        configuration = self.write(
            "slurm.conf", CONFIGURATION.format(host=host, folder=self.folder)
        )
        self.write("cgroup.conf", "CgroupPlugin=cgroup/v1\n")
        self.inside = [
            *("nsenter", "--target", str(holder.pid), "--net", "env"),
            f"SLURM_CONF={configuration}",
            f"AMSTUDY={AMSTUDY}",
            # Shared memory fails between two nodes that have one host name.
            "OMPI_MCA_btl=self,tcp",
            "OMPI_MCA_btl_tcp_if_include=cable",
            "OMPI_MCA_oob_tcp_if_include=cable",
            "PRTE_MCA_prte_if_include=cable",
        ]
        self.start_daemons()

    def start_daemons(self):
        self.write("munge.key", os.urandom(128)).chmod(0o600)
        files = {"socket": "sock", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{name}={self.folder}/munge.{suffix}" for name, suffix in files.items()]
        self.start([*self.inside, "munged", "--foreground", "--force", *options])
        wait_until((self.folder / "munge.sock").exists)
        for name in ("state", "n1", "n2"):
            (self.folder / name).mkdir()
        for daemon in ("slurmctld -c", "slurmd -N n1", "slurmd -N n2"):
            self.start([*self.inside, "sh", "-c", f"exec {daemon} -D >/dev/null 2>&1"])
        wait_until(lambda: self.slurm("sinfo", "-h", "-o", "%D %t") == "2 idle")
        self.addCleanup(self.cancel_jobs)

    def cancel_jobs(self):
        self.slurm("scancel", "--partition=all")
        wait_until(lambda: not self.slurm("squeue", "-h"))

    def slurm(self, *words):
        return run([*self.inside, *words], cwd=self.folder).stdout.strip()

    def queue_is_empty(self):
        """Also spares a requeued job its two minutes' wait."""
        jobs = [line.split() for line in self.slurm("squeue", "-h", "-o", "%i %r").splitlines()]
        for job, reason, *_ in jobs:
            if reason == "BeginTime":
                time.sleep(2)  # a launch in the second of the requeue counts as revoked
                self.slurm("scontrol", "update", f"jobid={job}", "StartTime=now")
        return not jobs

    def submit(self, *words, **site):
        """Returns the jobs' logs, once they have ended."""
        settings = [f"{name}={value}" for name, value in site.items()]
        self.succeed([*self.inside, *settings, "sbatch", *words], cwd=self.folder)
        wait_until(self.queue_is_empty, seconds=280)
        return "".join(path.read_text() for path in self.folder.glob("slurm-*.out"))

    def test_a_study_stops_before_the_limit_and_requeues_until_it_is_finished(self):
        study, *options = sweep(50000)
        script = ["--ntasks-per-node=2", "--time=1", ROOT / "jobs/study.sbatch"]
        hurry = '[ "${SLURM_RESTART_COUNT:-0}" -gt 0 ] || AMSTUDY_MARGIN_SECONDS=59\n'
        site = self.write("site.sh", (ROOT / "jobs/site.sh").read_text() + hurry)
        log = self.submit(*script, study, self.out, *options, AMSTUDY_SITE=site)
        self.assertIn("stopped at the time limit", log)
        self.assertTrue(self.out.with_suffix(".html").exists(), log)
        self.assertEqual({row["ranks"] for row in stage_log(self.out)}, {4})
        self.assert_same_results(
            self.out, self.run_study(study, *options, name="whole.h5", ranks=2)
        )

    def test_an_array_of_studies_under_mpirun(self):
        study, *_ = sweep(0)
        names = [self.write(f"{name}.yaml", study.read_text()) for name in ("one", "and two")]
        script = ["--array=1-2", "--ntasks-per-node=2", ROOT / "jobs/array.sbatch"]
        log = self.submit(*script, *names, AMSTUDY_LAUNCHER="mpirun --bind-to none")
        for name in names:
            self.assertTrue(name.with_suffix(".html").exists(), log)
            self.assertEqual(stage_log(name.with_suffix(".h5"))[0]["ranks"], 2)

    def test_srun_without_pmix_may_start_one_copy_only(self):
        srun, study = [*self.inside, "srun", "--mpi=none"], command("run", *SMALL, "-o", self.out)
        self.assertIn("--mpi=pmix", run([*srun, "-n", "2", *study]).stderr)
        self.assertFalse(self.out.exists())
        self.succeed([*srun, "-n", "1", *study])


if __name__ == "__main__":
    main()
