"""Files of every released format still open, whole; others get a plain message.

A sample, and the answers that its release gave, are written once and never changed:
`test_format.py --write` adds those of a new format.
"""

import lzma
import re
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from support import (
    STUDIES,
    Case,
    amstudy,
    leaderboard,
    main,
    make_set_options,
    parse_csv,
    read_datasets,
)

HERE = Path(__file__).resolve().parent
FFF_SAMPLE, FFF_SETTINGS = HERE / "v1/fff_demo.h5.xz", HERE / "v1/fff_demo_settings.csv"
SMALL = make_set_options(
    "design.samples=40",
    "forest.trees=5",
    "network.epochs=20",
    "evaluate={split: random, test_size: 4, repeats: 2}",
)
SAMPLES = {
    "fff_demo": "[mean, linear, forest, gp, physics, calibrated, calibrated+gp, dnn+upd+hyb+loss]",
    "lpbf_green": "[pooled, {model: dnn+upd+hyb, network: {behaviour: 2, ensemble: 2}}]",
    "table_example": "[gp, {model: dnn+upd+hyb+loss, tune: {grid: {network.l2: [0, 0.01]}}}]",
}


def predict_with_every_model(results, settings):
    """Every model's predictions, under one header."""
    with h5py.File(results) as file:
        models = [name.decode() for name in file["study/models"]]
    texts = [amstudy("predict", results, settings, "--model", m).stdout for m in models]
    return texts[0] + "".join(text.split("\n", 1)[1] for text in texts[1:])


def write_samples():
    for name, models in SAMPLES.items():
        study, results = STUDIES / f"{name}.yaml", Path(tempfile.mkdtemp()) / "sample.h5"
        amstudy("run", study, "-o", results, *SMALL, *make_set_options(f"models={models}"))
        with h5py.File(results, "r+") as file:
            stem = HERE / f"v{file.attrs['format_version']}" / name
            file["run/stages"]["host"] = b""
        stem.parent.mkdir(exist_ok=True)
        with lzma.open(f"{stem}.h5.xz", "x") as sample:
            sample.write(results.read_bytes())
        Path(f"{stem}_settings.csv").write_text(amstudy("design", study, "-n", 3).stdout)
        Path(f"{stem}_answers.csv").write_text(
            predict_with_every_model(results, f"{stem}_settings.csv")
        )


def replace_dataset(file, path, values):
    del file[path]
    file[path] = values


class Format(Case):
    def unpack(self, sample):
        return self.write("sample.h5", lzma.decompress(sample.read_bytes()))

    def assert_scores_match(self, results):
        """The leaderboard, which is computed from the stored data, splits and predictions, has the
        scores that the file's own release stored."""
        rows = {model: row for (model, _), row in leaderboard(results).items()}
        with h5py.File(results) as file:
            columns = [name.decode() for name in file["scores/0/value_columns"]]
            for index, model in enumerate(file["study/models"]):
                stored = file[f"scores/{index}/value"][:, 0].mean(axis=0)
                for name, expected in zip(columns, stored, strict=True):
                    np.testing.assert_allclose(
                        rows[model.decode()][name], expected, 1e-6, err_msg=name
                    )

    def assert_answers_agree(self, expected_rows, actual_rows):
        """Learners change between releases, so a refit need not repeat the stored answer. It must
        stay within that answer's own uncertainty: half the width of its 90% interval."""
        outputs = [name.removesuffix("_lo") for name in expected_rows[0] if name.endswith("_lo")]
        for expected, actual in zip(expected_rows, actual_rows, strict=True):
            for name in outputs:
                half_width = (expected[f"{name}_hi"] - expected[f"{name}_lo"]) / 2
                self.assertAlmostEqual(actual[name], expected[name], delta=half_width, msg=expected)

    def test_released_files_keep_their_scores_and_answers(self):
        samples = sorted(HERE.glob("v*/*.h5.xz"))
        self.assertGreaterEqual(len(samples), len(SAMPLES))
        for sample in samples:
            with self.subTest(sample.name):
                results, stem = self.unpack(sample), str(sample).removesuffix(".h5.xz")
                self.assert_scores_match(results)
                self.assert_answers_agree(
                    parse_csv(Path(f"{stem}_answers.csv").read_text()),
                    parse_csv(predict_with_every_model(results, f"{stem}_settings.csv")),
                )

    def test_migration_refits_only_the_requested_model_and_writes_nothing(self):
        results = self.unpack(FFF_SAMPLE)
        self.folder.chmod(0o555)
        self.addCleanup(self.folder.chmod, 0o755)
        times = [path.stat().st_mtime_ns for path in (results, self.folder)]
        done = amstudy("predict", results, FFF_SETTINGS, "--model", "linear")
        self.assertEqual(re.findall(r"format 1: refitting (\S+)", done.stderr), ["linear"])
        self.assertEqual(results.read_bytes(), lzma.decompress(FFF_SAMPLE.read_bytes()))
        self.assertEqual([path.stat().st_mtime_ns for path in (results, self.folder)], times)

    def test_migration_notes_a_refit_once_on_several_ranks(self):
        results = self.unpack(FFF_SAMPLE)
        done = amstudy("sensitivity", results, "-n", 64, "--model", "linear", ranks=2)
        self.assertEqual(done.stderr.count("refitting linear"), 1)

    def test_migration_fills_in_what_an_older_file_lacks(self):
        """Removes from a sample one of each thing that a later release may add, all at defaults."""
        results = self.unpack(FFF_SAMPLE)
        expected = amstudy("predict", results, FFF_SETTINGS).stdout
        with h5py.File(results, "r+") as file:
            study = file["study/resolved"][0].decode()
            for entry in (r"seed: .*\n", r"  h_bed:\n(    .*\n)+"):
                study, count = re.subn(f"^{entry}", "", study, flags=re.MULTILINE)
                self.assertEqual(count, 1)
            replace_dataset(file, "study/resolved", np.array([study.encode()]))
            inputs = file["data/settings"].shape[1]
            kept = [
                i
                for i in reversed(range(inputs))
                if file["data/settings_columns"][i] != b"material"
            ]
            replace_dataset(file, "data/settings", file["data/settings"][()][:, kept])
            replace_dataset(file, "data/settings_columns", file["data/settings_columns"][()][kept])
            for path in ("data/form/bindings", "data/form/units"):
                rows = file[path][()]
                replace_dataset(file, path, np.concatenate([rows[kept], rows[inputs:]]))
            for path in ("data/physics", "models/6", "trials/0", "scores/0"):
                del file[path]
        self.assertEqual(amstudy("predict", results, FFF_SETTINGS).stdout, expected)
        progress = parse_csv(amstudy("summary", results, "--table", "progress").stdout)
        missing = next(row for row in progress if row["work"] == "trials of mean")
        self.assertIn("--update", missing["first_failure"])

    def test_update_converts_a_file_of_format_1(self):
        results = self.unpack(HERE / "v1" / "table_example.h5.xz")
        original = read_datasets(results)
        options = [*SMALL, *make_set_options(f"models={SAMPLES['table_example']}")]
        run = ["run", STUDIES / "table_example.yaml", "-o", results, *options]
        self.assertIn("already finished", amstudy(*run).stderr)
        self.assertEqual(read_datasets(results), original)
        with h5py.File(results, "r+") as file:
            file["trials/0/seal"][0] = 0
        self.assert_refused(run, "another version", "--update")
        amstudy(*run, "--update")
        self.assert_same_results(results, self.run_study(run[1], *options))

    def test_splits_are_read_from_the_file(self):
        """Another seed would generate other splits, which the stored predictions do not fit."""
        results = self.unpack(FFF_SAMPLE)
        with h5py.File(results, "r+") as file:
            study = file["study/resolved"][0]
            self.assertIn(b"\nseed: 1\n", study)
            file["study/resolved"][0] = study.replace(b"\nseed: 1\n", b"\nseed: 2\n")
        self.assert_scores_match(results)

    def test_rows_keep_their_line_numbers(self):
        text = "# comment\na,y\n1,2\n\n2,4\n3,\n4,9\n5,9\n"
        study = self.write_study(text, "inputs: [a]\noutputs: [y]\nmodels: [mean]\n", "table")
        with h5py.File(self.run_study(study)) as file:
            self.assertEqual(file["data/lines"][:, 0].tolist(), [3, 5, 7, 8])

    def test_newer_truncated_and_foreign_files(self):
        results = self.unpack(FFF_SAMPLE)
        self.assert_refused(["summary", self.write("cut.h5", results.read_bytes()[:9000])], "trunc")
        with h5py.File(results, "r+") as file:
            file.attrs["format_version"] = 99
        self.assert_refused(["summary", results], "99", "newer")
        with h5py.File(results, "w") as file:
            file["x"] = [1]
        self.assertNotIn("HDF5-DIAG", self.assert_refused(["summary", results], "sample.h5"))


if __name__ == "__main__":
    write_samples() if sys.argv[1:] == ["--write"] else main()
