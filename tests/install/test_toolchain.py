"""Set-up refuses an old compiler or CMake, before it installs or builds anything."""

import os
import subprocess

from support import ROOT, Case, main


class Toolchain(Case):
    def assert_setup_refuses(self, program, output, *words):
        self.write(program, f"#!/bin/sh\necho '{output}'\n").chmod(0o755)
        variables = {"PATH": f"{self.folder}:{os.environ['PATH']}", "CC": "cc"}
        done = subprocess.run(
            ["bash", "-c", 'source "$0" && ensure_packages', ROOT / "jobs/setup.sh"],
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 1)
        for word in (*words, "without root", "environment.yml"):
            self.assertIn(word, done.stderr)

    def test_an_old_compiler(self):
        self.assert_setup_refuses("cc", "12.2.0", "GCC 16 or later", "12.2.0")

    def test_an_old_cmake(self):
        self.assert_setup_refuses("cmake", "cmake version 3.25.1", "CMake 4.4 or later", "3.25.1")


if __name__ == "__main__":
    main()
