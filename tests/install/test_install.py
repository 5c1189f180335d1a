"""An installed amstudy stands alone: from `cmake --install`, and from the Debian package."""

import os
import shutil
import subprocess
import sys
import unittest
from importlib.util import find_spec

from python_support import read_notebook_code
from support import AMSTUDY, ROOT, Case, csv_text, main, parse_csv

BUILD = AMSTUDY.parent
# A directory that holds scikit-build-core, for an interpreter that lacks it.
BACKEND_PATH = os.environ.get("AMSTUDY_BACKEND_PATH", "")
CLIENT = ROOT / "tests" / "install" / "client.c"
CLIENT_PROJECT = """cmake_minimum_required(VERSION 3.18)
project(client C)
find_package(amstudy 0.1 REQUIRED)
add_executable(client client.c)
target_link_libraries(client amstudy::amstudy)
"""


def can_hide_directories():
    hide = ["unshare", "--mount", "--map-root-user", "mount", "-t", "tmpfs", "none", str(ROOT)]
    return subprocess.run(hide, capture_output=True).returncode == 0


class Installed(Case):
    def shell(self, script, *arguments):
        environment = {k: v for k, v in os.environ.items() if k not in ("AMSTUDY", "PYTHONPATH")}
        done = subprocess.run(
            ["sh", "-ec", script, "sh", *map(str, arguments)],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def run_demo_without_the_checkout(self, prefix):
        """Where the system allows it, empty file systems cover the checkout and the build."""
        script = """
            "$1/bin/amstudy" run "$1/share/amstudy/studies/fff_demo.yaml"
            "$1/bin/amstudy-report" fff_demo.h5
            "$1/bin/amstudy-export" fff_demo.h5 leaderboard > leaderboard.csv
            PYTHONPATH=$(echo "$1"/lib/python3*/*-packages) PYTHON notebook.py
        """.replace("PYTHON ", f"{sys.executable} ")
        self.write("notebook.py", read_notebook_code())
        if can_hide_directories() and ROOT not in self.folder.parents:
            cover = 'mount -t tmpfs none "$2"; mount -t tmpfs none "$3"\n'
            hidden = 'unshare --mount --map-root-user sh -ec "$1" sh "$2" "$3" "$4"'
            self.shell(hidden, cover + script, prefix, BUILD, ROOT)
        else:
            self.shell(script, prefix)
        self.assertIn("simulated", (self.folder / "fff_demo.html").read_text().lower())
        self.assertIn("calibrated+gp", (self.folder / "leaderboard.csv").read_text())
        self.assertTrue((self.folder / "resin.html").exists())
        self.assertTrue((prefix / "share/amstudy/studies/materials/abs.yaml").exists())
        self.assertTrue(list((prefix / "share/man/man1").glob("amstudy.1*")))
        self.assertTrue(list((prefix / "share/amstudy/jobs").glob("*.sbatch")))
        self.assertFalse((prefix / "share/amstudy/studies/data/public").exists())

    def test_a_moved_install_runs_the_demo_and_serves_c_programs(self):
        self.shell('cmake --install "$1" --prefix "$PWD/first"; mv first moved', BUILD)
        prefix = self.folder / "moved"
        self.run_demo_without_the_checkout(prefix)

        shutil.copy(CLIENT, self.folder)
        self.write("CMakeLists.txt", CLIENT_PROJECT)
        self.shell('cmake -B b -DCMAKE_PREFIX_PATH="$1"; cmake --build b', prefix)
        self.shell(
            'export PKG_CONFIG_PATH="$1"; cc client.c $(pkg-config --cflags --libs amstudy) '
            '-Wl,-rpath,"$1/.." -o by_pkg_config',
            next(prefix.rglob("pkgconfig")),
        )
        self.shell(
            "moved/bin/amstudy run moved/share/amstudy/studies/table_example.yaml -o cure.h5 "
            "--set 'models=[linear]'"
        )
        part = {"nozzle_temp_c": 240, "speed_mm_s": 30}
        cure = {"resin": "grey", "exposure_s": 4, "layer_um": 50}
        for client in ("b/client", "./by_pkg_config"):
            self.assertEqual(self.shell(client), self.shell("moved/bin/amstudy --version"))
            self.assert_predicts_as_the_command(client, "fff_demo.h5", part)
            self.assert_predicts_as_the_command(client, "cure.h5", cure)

    def assert_predicts_as_the_command(self, client, results, setting):
        self.write("one.csv", csv_text([setting]))
        (expected,) = parse_csv(self.shell(f"moved/bin/amstudy predict {results} one.csv"))
        pairs = " ".join(f"{name} {value}" for name, value in setting.items())
        rows = parse_csv(self.shell(f"{client} {results} {pairs}"))
        self.assertEqual(len(rows), 2)
        for row in rows:
            name = row["output"]
            self.assertEqual(
                [row["value"], row["lo"], row["hi"]],
                [expected[name], expected[f"{name}_lo"], expected[f"{name}_hi"]],
            )

    def test_the_headers_compile_in_every_language_version(self):
        """With the system's compiler too, which may be older than amstudy's."""
        self.write("check.c", "#include <amstudy/amstudy.h>\n")
        for compiler in filter(shutil.which, ("gcc", "/usr/bin/gcc")):
            for standard in ("c99", "c11", "c2x", "c++11", "c++17"):
                language = "c++" if "+" in standard else "c"
                program = compiler.replace("gcc", "g++") if language == "c++" else compiler
                if shutil.which(program):
                    flags = f"-x {language} -std={standard} -Wall -Wextra -Wpedantic -Werror"
                    self.shell(f'{program} {flags} -fsyntax-only -I"$1/include" check.c', ROOT)

    def test_the_quickstart_ends_with_the_report(self):
        self.shell('cmake --install "$1" --prefix "$PWD/prefix"', BUILD)
        printed = self.shell("prefix/share/amstudy/jobs/quickstart.sh")
        self.assertIn("SIMULATED", printed)
        self.assertTrue((self.folder / "fff_demo.html").samefile(printed.splitlines()[-1]))

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs dpkg-dev")
    def test_the_package_runs_the_demo(self):
        self.shell('cpack --config "$1/CPackConfig.cmake"; dpkg-deb -x amstudy_*.deb root', BUILD)
        depends = self.shell("dpkg-deb -f amstudy_*.deb Depends")
        for package in ("libpetsc", "libhdf5-openmpi", "openmpi-bin", "python3-h5py"):
            self.assertIn(package, depends)
        self.run_demo_without_the_checkout(self.folder / "root" / "usr")
        self.assertTrue((self.folder / "root/usr/lib/python3/dist-packages/amstudy").is_dir())

    @unittest.skipUnless(BACKEND_PATH or find_spec("scikit_build_core"), "needs scikit-build-core")
    def test_pip_installs_from_a_git_url(self):
        """It compiles the last commit."""
        self.write("notebook.py", read_notebook_code())
        script = """
            "$1" -m venv --system-site-packages --without-pip venv
            PYTHONPATH=$3 venv/bin/python -m pip install --quiet --no-deps --no-index \
                --no-build-isolation "git+file://$2"
            venv/bin/python notebook.py
            venv/bin/amstudy summary resin.h5
        """
        self.assertIn("SIMULATED", self.shell(script, sys.executable, ROOT, BACKEND_PATH))


if __name__ == "__main__":
    main()
