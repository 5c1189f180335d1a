"""mpirun across two hosts, which are network namespaces joined by a virtual cable."""

import os

from harness import SMALL, ClusterCase, needs, stage_log
from support import MPIRUN, command, main

ADDRESSES = ("10.77.0.1", "10.77.0.2")


@needs("ip", "unshare", "nsenter", rights=("unshare", "--net", "--uts", "true"))
class Hosts(ClusterCase):
    def add_host(self, name):
        """Returns the id of a process that holds the host's namespaces."""
        script = f"hostname {name} && ip link set lo up && echo >&2 && exec sleep 600"
        holder = self.start(["unshare", "--net", "--uts", "sh", "-c", script])
        self.assertEqual(holder.stderr.readline(), "\n")
        return str(holder.pid)

    def test_two_hosts_give_the_results_of_one_rank(self):
        hosts = [self.add_host("near"), self.add_host("far")]
        near, far = (["nsenter", "--target", host, "--net", "--uts"] for host in hosts)
        peer = ["peer", "name", "cable", "netns", hosts[1]]
        self.succeed([*near, "ip", "link", "add", "cable", "type", "veth", *peer])
        for host, address in zip((near, far), ADDRESSES, strict=True):
            self.succeed([*host, "ip", "address", "add", f"{address}/24", "dev", "cable"])
            self.succeed([*host, "ip", "link", "set", "cable", "up"])
        agent = self.write("agent", f'#!/bin/sh\nshift\nexec {" ".join(far)} sh -c "$*"\n')
        os.chmod(agent, 0o755)
        settings = {
            "OMPI_MCA_plm_rsh_agent": str(agent),
            "OMPI_MCA_btl_tcp_if_include": "cable",
            "OMPI_MCA_oob_tcp_if_include": "cable",
            # Open MPI 5's names for the launcher's settings.
            "PRTE_MCA_plm_ssh_agent": str(agent),
            "PRTE_MCA_prte_if_include": "cable",
        }
        mpirun = [*near, *MPIRUN, "-n", "4", "--host", ",".join(f"{a}:2" for a in ADDRESSES)]
        study = ["sh", "-c", 'hostname; exec "$@"', "sh", *command("run", *SMALL, "-o", self.out)]
        done = self.succeed([*mpirun, *study], env=settings)
        self.assertEqual(sorted(done.stdout.split()), ["far", "far", "near", "near"])
        self.assertEqual({row["ranks"] for row in stage_log(self.out)}, {4})
        self.assert_same_results(self.out, self.run_study(*SMALL, name="alone.h5"))
        self.assert_no_litter()


if __name__ == "__main__":
    main()
