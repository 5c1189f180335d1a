"""The report and the export on a damaged results file and on a full disk."""

import lzma
import os
import resource
import subprocess
import sys

import h5py
from support import ROOT, Case, main

PREVIOUS_PAGE = '<meta name="generator" content="amstudy">the previous report'


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


class Failures(Case):
    def setUp(self):
        super().setUp()
        rows = [{"a": i, "y": i * i} for i in range(1, 9)]
        keys = "inputs: [a]\noutputs: [y]\nmodels: [linear]"
        self.results = self.run_study(self.write_study(rows, keys, "table"))
        self.page = self.write("out.html", PREVIOUS_PAGE)

    def run_script(self, name, *arguments, **options):
        command = [sys.executable, ROOT / "postproc" / f"{name}.py", self.results, *arguments]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.run(command, **options)

    def assert_fails(self, expected_text, name, *arguments, **options):
        """The script exits 2 with one line, and the directory keeps its files and its page."""
        names = sorted(os.listdir(self.page.parent))
        done = self.run_script(name, *arguments, **options)
        self.assertRegex(done.stderr, rf"\A{name}: .*{expected_text}.*\n\Z")
        self.assertEqual(done.returncode, 2)
        self.assertEqual(self.page.read_text(), PREVIOUS_PAGE)
        self.assertEqual(sorted(os.listdir(self.page.parent)), names)

    def test_a_truncated_file(self):
        os.truncate(self.results, self.results.stat().st_size // 2)
        self.assert_fails("out.h5", "report")
        self.assert_fails("out.h5", "export", "data")

    def test_a_flipped_bit(self):
        original = self.results.read_bytes()
        for name in ("data/measurements", "study/ranges", "trials/0/value"):
            with self.subTest(name):
                self.results.write_bytes(original)
                with h5py.File(self.results, "r+") as file:
                    values = file[name][()]
                    values.view("uint8").flat[0] ^= 1
                    file[name][...] = values
                self.assert_fails("damaged", "report")
                self.assert_fails("damaged", "export", "predictions")

    def test_a_file_of_format_1_without_a_dataset(self):
        sample = ROOT / "tests/format/v1/table_example.h5.xz"
        self.results.write_bytes(lzma.decompress(sample.read_bytes()))
        with h5py.File(self.results, "r+") as file:
            del file["study/titles"]
        self.assert_fails("study/titles", "report")

    def test_a_failed_write_keeps_the_previous_page(self):
        self.assert_fails("cannot write .*out.html", "report", preexec_fn=limit_file_size)

    def test_export_to_a_full_device(self):
        with open("/dev/full", "w") as full_device:
            self.assert_fails("No space left", "export", "data", stdout=full_device)

    def test_a_new_page_keeps_the_symbolic_link_and_the_permissions(self):
        link = self.page.with_name("link.html")
        link.symlink_to(self.page)
        self.page.chmod(0o640)
        self.assertEqual(self.run_script("report", "-o", link).returncode, 0)
        self.assertTrue(link.is_symlink())
        self.assertEqual(self.page.stat().st_mode & 0o777, 0o640)
        self.assertTrue(self.page.read_text().endswith("</html>"))


if __name__ == "__main__":
    main()
