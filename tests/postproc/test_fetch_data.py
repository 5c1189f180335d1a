"""fetch_data.py against a local server, a mock mirror and, if one is set, a real mirror."""

import contextlib
import csv
import dataclasses
import functools
import hashlib
import http.server
import io
import os
import sys
import tempfile
import threading
import unittest
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "postproc"))
from amstudy import public_data  # noqa: E402

MIRROR = os.environ.get("AMSTUDY_DATA_MIRROR")
ORIGINAL = b"# made up\n230 20 0.7 0.8 6 14 35 0.1 0.2 0.75 0.03 0.19\n"
CONVERTED = (
    "nozzle_temp_c,speed_mm_s,layer_height_mm,road_width_mm,layers,roads_per_layer,length_mm,"
    "neck_ratio,porosity\n230,20,0.7,0.8,6,15,35,0.75,0.03\n"
)


def run_fetch(*arguments):
    with contextlib.redirect_stderr(io.StringIO()) as messages:
        try:
            status = public_data.main([str(argument) for argument in arguments])
        except SystemExit as error:
            status = error.code
    return status, messages.getvalue()


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.request_count += 1
        if self.server.request_count <= self.server.failure_count:
            self.send_error(503)
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


class MockSource(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.public = self.directory / "data" / "public"
        self.table = self.public / "fff_abs.csv"
        self.original = self.directory / "owner" / "commit" / "data" / "labeled_data.dat"
        self.original.parent.mkdir(parents=True)
        self.original.write_bytes(ORIGINAL)
        source = dataclasses.replace(
            public_data.SOURCES["fff_abs.csv"],
            repository="owner",
            commit="commit",
            sha256=hashlib.sha256(ORIGINAL).hexdigest(),
        )
        self.enterContext(mock.patch.dict(public_data.SOURCES, {"fff_abs.csv": source}, clear=True))
        self.enterContext(
            mock.patch.dict(os.environ, AMSTUDY_DATA_MIRROR=str(self.original.parent))
        )

    def start_server(self, failure_count=0):
        handler = functools.partial(QuietHandler, directory=self.directory)
        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), handler))
        server.failure_count, server.request_count = failure_count, 0
        self.enterContext(mock.patch.object(public_data, "RETRY_DELAYS_S", (0, 0)))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.shutdown)
        self.enterContext(
            mock.patch.object(public_data, "SERVER", f"http://127.0.0.1:{server.server_port}")
        )
        os.environ.update(AMSTUDY_DATA_MIRROR="", no_proxy="127.0.0.1")
        return server

    def write_study(self, text):
        path = self.directory / "study.yaml"
        path.write_text(text)
        return path

    def test_downloads_by_commit_and_credits_the_authors(self):
        self.start_server()
        self.assertEqual(run_fetch("--dest", self.public)[0], 0)
        self.assertEqual(self.table.read_text(), CONVERTED)
        self.assertIn("MIT licence", (self.public / "README.md").read_text(encoding="utf-8"))
        self.assertEqual(sorted(os.listdir(self.public)), ["README.md", "fff_abs.csv"])

    def test_a_failed_download_points_to_the_mirror(self):
        server = self.start_server()
        self.original.unlink()
        status, message = run_fetch("--dest", self.public)
        self.assertEqual(status, 1)
        self.assertRegex(message, r"(?s)404.*AMSTUDY_DATA_MIRROR")
        self.assertEqual(server.request_count, 1)

    def test_a_transient_failure_is_retried(self):
        self.start_server(failure_count=2)
        self.assertEqual(run_fetch("--dest", self.public)[0], 0)
        self.assertEqual(self.table.read_text(), CONVERTED)

    def test_retries_are_limited(self):
        server = self.start_server(failure_count=100)
        status, message = run_fetch("--dest", self.public)
        self.assertEqual((status, server.request_count), (1, 3))
        self.assertIn("503", message)

    def test_gcode_with_a_space_in_its_path_is_downloaded_unchanged(self):
        self.start_server()
        self.original.rename(self.original.with_name("a part.gcode"))
        source = public_data.SOURCES.pop("fff_abs.csv")
        public_data.SOURCES["gcode/part.gcode"] = dataclasses.replace(
            source, path="data/a part.gcode", converter=""
        )
        self.assertEqual(run_fetch("--dest", self.public)[0], 0)
        self.assertEqual((self.public / "gcode/part.gcode").read_bytes(), ORIGINAL)

    def test_a_mirror_supplies_the_gcode_in_its_manifest(self):
        gcode = self.original.parent / "gcode"
        gcode.mkdir()
        (gcode / "manifest.csv").write_text("file\nlisted.gcode\nabsent.gcode\n")
        for name in ("listed.gcode", "unlisted.gcode"):
            (gcode / name).write_text("G28\n")
        self.assertEqual(run_fetch("--dest", self.public)[0], 0)
        self.assertEqual(
            sorted(os.listdir(self.public / "gcode")), ["listed.gcode", "manifest.csv"]
        )

    def test_missing_skips_existing_files(self):
        run_fetch("--dest", self.public)
        self.original.unlink()
        self.assertEqual(run_fetch("--dest", self.public, "--missing"), (0, ""))

    def test_an_altered_file_is_refused_and_the_old_table_stays(self):
        run_fetch("--dest", self.public)
        self.original.write_bytes(ORIGINAL.replace(b"230", b"231"))
        status, message = run_fetch("--dest", self.public)
        self.assertEqual(status, 1)
        self.assertIn("SHA-256", message)
        self.assertEqual(self.table.read_text(), CONVERTED)

    def test_a_study_gets_what_it_names_once(self):
        study = self.write_study("data: {file: data/public/fff_abs.csv}\n")
        self.assertEqual(run_fetch("--for", study)[0], 0)
        self.assertEqual(self.table.read_text(), CONVERTED)
        self.original.unlink()
        self.assertEqual(run_fetch("--for", study), (0, ""))

    def test_a_study_with_its_own_data_gets_nothing(self):
        study = self.write_study(
            "data: {file: my/data/public/fff_abs.csv} # data/public/fff_abs.csv\n"
        )
        self.assertEqual(run_fetch("--for", study), (0, ""))
        self.assertFalse(self.public.exists())

    def test_a_missing_study_is_named(self):
        status, message = run_fetch("--for", self.directory / "absent.yaml")
        self.assertEqual(status, 1)
        self.assertIn("absent.yaml", message)


@unittest.skipUnless(MIRROR, "AMSTUDY_DATA_MIRROR does not name a directory of the published files")
class PublishedFiles(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as directory:
            run_fetch("--dest", directory)
            cls.gcode_names = set(os.listdir(Path(directory, "gcode")))
            cls.tables = {
                path.stem: list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8"))))
                for path in Path(directory).glob("*.csv")
            }

    def test_row_counts(self):
        self.assertEqual(
            {name: len(rows) for name, rows in self.tables.items()},
            {
                "fff_abs": 39,
                "fff_authors_solver": 1309,
                "lpbf_density": 1579,
                "lpbf_tracks": 677,
                "lpbf_melt_pools": 1334,
                "fff_tensile": 50,
                "fff_flow_test": 24,
                "campaign_agnp": 164,
                "campaign_p3ht": 178,
                "campaign_perovskite": 94,
            },
        )

    def test_every_gcode_source_is_written(self):
        expected = {Path(name).name for name in public_data.SOURCES if name.startswith("gcode/")}
        self.assertEqual(len(expected), 14)
        self.assertLessEqual(expected, self.gcode_names)

    def test_underextrusion_is_relative_to_the_slowest_flow(self):
        first, *_, last = self.tables["fff_flow_test"]
        self.assertEqual(list(first.values()), ["240", "2", "0"])
        self.assertAlmostEqual(float(last["underextrusion"]), 0.69369, places=5)

    def test_papers_are_counted_once(self):
        rows = self.tables["lpbf_density"]
        copper = [row["source"] for row in rows if row["material"] == "CuCrZr"]
        self.assertEqual(len({row["source"] for row in rows}), 85)
        self.assertEqual((len(copper), len(set(copper))), (138, 11))

    def test_lengths_are_in_micrometres(self):
        cube = self.tables["lpbf_density"][0]
        self.assertEqual([cube[f"{name}_um"] for name in ("hatch", "spot")], ["114", "200"])
        self.assertEqual(self.tables["lpbf_tracks"][0]["spot_um"], "110")


if __name__ == "__main__":
    unittest.main()
