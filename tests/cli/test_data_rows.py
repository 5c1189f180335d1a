"""Pending and failed rows, binary outputs, and the columns of a table that names no inputs."""

import h5py
import numpy as np
from support import Case, amstudy, main, read_datasets

ROWS = "a,b,y\n1,7,2.5\n2,3,3.1\n3,9,4.2\n4,1,4.9\n5,5,6.3\n6,2,7.4\n"
KEYS = "inputs: [a, b]\noutputs: [y]\nmodels: [linear]\n"
LOGBOOK = (
    "Sample ID,Date,Temp (C),Speed,Pattern,Ratio,Spare,Notes,Elongation (%),Mass,Load (N)\n"
    + "".join(
        f"S{i},2026-03-{10 + i},{200 + 10 * (i % 3)},{30 + 20 * (i % 2)},"
        f"{'grid' if i % 4 < 2 else 'lines'},{5 + i % 2},,{'clogged' if i == 2 else ''},"
        f"{3 + i / 7:.2f},{9 + i * i % 11 / 9:.2f},{400 + 13 * i}\n"
        for i in range(10)
    )
    + "S10,2026-03-25,205,40,grid,5,,,,,\n"
)


def read_matrix(results, path):
    with h5py.File(results, "r", locking=False) as file:
        names = [name.decode() for name in file[path + "_columns"][()].ravel()]
        return dict(zip(names, file[path][()].reshape(-1, len(names)).T, strict=True))


class Rows(Case):
    def test_pending_rows_are_stored_and_refit_nothing(self):
        study = self.write_study(ROWS, KEYS, "table")
        results = self.run_study(study)
        before = read_datasets(results)
        self.write("prints.csv", ROWS + "9,4,\n8,6,\n")
        self.assert_refused(["run", study, "-o", results], "pending rows")
        amstudy("run", study, "-o", results, "--update")
        self.assertEqual(list(read_matrix(results, "/data/pending")["a"]), [9, 8])
        after = read_datasets(results)
        self.assertEqual([name for name in after if before[name] != after[name]], ["data/pending"])

    def test_failed_rows_add_the_success_output(self):
        study = self.write_study(ROWS + "7,4,failed\n8,8, Failed\n9,9,\n", KEYS, "table")
        results = self.run_study(study)
        measurements = read_matrix(results, "/data/measurements")
        self.assertEqual(list(measurements["success_probability"]), [1] * 6 + [0] * 2)
        self.assertEqual(list(np.isnan(measurements["y"])), [False] * 6 + [True] * 2)
        header = amstudy("predict", results, "-", stdin="a,b\n2,2\n").stdout.split()[0]
        self.assertIn("success_probability", header.split(","))

    def test_binary_words(self):
        for words in ["yes no", "TRUE FALSE", "1 0", "Pass fail", "passed failed"]:
            with self.subTest(words):
                true, false = words.split()
                rows = [dict(a=a, y=true if a > 2 else false) for a in range(6)]
                study = self.write_study(rows, "outputs: [y]\nmodels: [mean]", "table")
                results = self.run_study(study, name=f"{true}.h5")
                measurements = read_matrix(results, "/data/measurements")
                self.assertEqual(
                    {k: list(v) for k, v in measurements.items()}, {"y": [0] * 3 + [1] * 3}
                )
                self.assertIn("binary output", amstudy("check", study).stdout)

    def test_values_that_contradict_their_declaration(self):
        for entry, cell, word in [
            ("{kind: binary}", "maybe", "yes/no"),
            ("{kind: binary}", "2", "yes/no"),
            ("{scale: log}", "0", "positive"),
        ]:
            study = self.write_study(f"a,y\n1,1\n2,{cell}\n", f"outputs: {{y: {entry}}}", "table")
            self.assert_refused(["check", study], "prints.csv:3", f"'{cell}'", word)


class TableColumns(Case):
    def test_the_usable_columns_are_the_inputs(self):
        study = self.write_study(
            LOGBOOK, "outputs: [load]\nderived: {ratio: temp / speed}", "table"
        )
        report = amstudy("check", study).stdout
        inputs = [
            words[0] for words in map(str.split, report.splitlines()) if words[1:2] == ["input"]
        ]
        self.assertEqual(inputs, ["temp", "speed", "pattern"])
        for decision in [
            '"Sample ID": an identifier',
            '"Date": a date',
            '"Ratio": derived',
            '"Spare": empty',
            '"Notes": notes',
            '"Elongation (%)": a measurement',
            '"Mass": a measurement',
        ]:
            self.assertIn(decision, report)
        self.assertEqual(
            amstudy("design", study, "-n", 1).stdout.split()[0], "temp,speed,pattern,ratio"
        )

    def test_an_input_with_one_gap_is_not_dropped(self):
        study = self.write_study(ROWS.replace("3,9,", "3,,"), "outputs: [y]", "table")
        self.assert_refused(["check", study], "prints.csv:4", "b is empty")

    def test_init_takes_no_result_for_an_input(self):
        complete = LOGBOOK[: LOGBOOK.index("S10,")]
        for text, outputs in [
            (complete, "[elongation, mass, load]"),
            (complete.replace("Elongation", "Stretch"), "[stretch, mass, load]"),
        ]:
            study = amstudy("init", "table", self.write("log.csv", text)).stdout
            self.assertIn(f"inputs: [temp, speed, pattern, ratio]\noutputs: {outputs}", study)


if __name__ == "__main__":
    main()
