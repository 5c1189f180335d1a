"""Where each element of array.sbatch writes. It runs as a plain script, without SLURM."""

from harness import ClusterCase, run
from support import ROOT, main


class Array(ClusterCase):
    def run_element(self, number, *studies):
        """The launcher prints its arguments, and fails so that no report follows."""
        launcher = self.write("launcher", 'echo "$5"; exit 1\n')
        variables = {
            "AMSTUDY_JOBS": str(ROOT / "jobs"),
            "AMSTUDY_LAUNCHER": f"sh {launcher}",
            "SLURM_JOB_ID": "1",
            "SLURM_ARRAY_TASK_ID": str(number),
            "PATH": f"{self.folder}:/usr/bin:/bin",
        }
        self.write("squeue", "#!/bin/sh\necho NONE\n").chmod(0o755)
        return run(["bash", ROOT / "jobs/array.sbatch", *studies], env=variables, cwd=self.folder)

    def test_studies_with_one_name_get_separate_results(self):
        studies = ["a/s.yaml", "b/s.yaml", "c/t.yaml"]
        for number, expected in enumerate(["a/s.h5", "b/s.h5", "t.h5"], 1):
            printed = self.run_element(number, *studies).stdout.strip()
            self.assertEqual(printed, str(self.folder.resolve() / expected))

    def test_a_clash_within_one_directory_is_refused(self):
        done = self.run_element(2, "a/s.yaml", "a/s.yml")
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("a/s.yaml and a/s.yml would both write", done.stderr)


if __name__ == "__main__":
    main()
