"""Bad input stops before any work, with one message that gives the place, the value and the fix."""

from support import DEMO, Case, amstudy, demo_rows, main, make_set_options


class BadStudies(Case):
    def refuse(self, study, *words, **options):
        out = self.folder / "out.h5"
        message = self.assert_refused(["run", study, "-o", out], *words, **options)
        self.assertEqual(list(self.folder.glob("out.h5*")), [])
        return message

    def test_a_misspelt_key_gets_one_message_from_three_ranks(self):
        study = self.write_study(demo_rows(), "network:\n  epocs: 5\n")
        message = self.refuse(study, "study.yaml:4", "epocs", "did you mean 'epochs'", ranks=3)
        self.assertEqual(message.count("epocs"), 1)

    def test_a_missing_column(self):
        study = self.write_study(demo_rows(), "inputs: [humidity]")
        self.refuse(study, "prints.csv:1", "humidity", "data.set")

    def test_a_cell_that_is_not_a_number(self):
        rows = demo_rows()
        rows[3]["speed_mm_s"] = "fast"
        self.refuse(self.write_study(rows), "prints.csv:5", "fast")

    def test_a_road_narrower_than_it_is_high(self):
        rows = demo_rows()
        rows[1]["road_width_mm"] = 0.4
        self.refuse(self.write_study(rows), "prints.csv:3", "0.4", "0.7")

    def test_no_measurements(self):
        rows = [{**row, "neck_ratio": "", "porosity": "NA"} for row in demo_rows()]
        self.refuse(self.write_study(rows), "prints.csv:1", "no row has a measured")

    def test_keys_that_cannot_be_met(self):
        for keys, words in {
            "evaluate: {split: ordered, test_size: 6, train_sizes: [4, 13]}": ["13", "at most 12"],
            "evaluate: {split: random, test_size: 18}": ["test_size is 18"],
            "evaluate: {split: sideways}": ["sideways", "leave_out"],
            "evaluate: {group_by: oven}": ["no column 'oven'"],
            "evaluate: {shots: 5}": ["no group has 6 rows"],
            "evaluate: {split: random, repeats: 1000000, train_sizes: [4, 5, 6]}": ["limit"],
            "models: [forrest]": ["did you mean 'forest'"],
            "models: [gp, gp]": ["two models"],
            "models: [dnn+loss+loss]": ["unknown model"],
            "models: [{model: dnn, evaluate: {repeats: 2}}]": ["evaluate"],
            "models: [{model: dnn, network: {hidden: [9000, 9000]}}]": ["weights"],
            "network: {epochs: 2.5}": ["2.5", "whole number"],
            "network: {penalties: [1, 2]}": ["all 5"],
            "physics: {material: abz}": ["abz", "abs"],
            "physics: {viscocity: 1}": ["did you mean 'viscosity'"],
            "inputs: {speed_mm_s: [46, 15]}": ["lower end first"],
            "inputs: {layers: [2.5, 6]}": ["whole number"],
            "outputs: [warp]": ["no row has a measured warp"],
            "tune: {grid: {epochs: [1, 2]}}": ["tune.grid has 'epochs'"],
        }.items():
            with self.subTest(keys):
                place = "prints.csv:1" if "warp" in keys else "study.yaml:"
                self.refuse(self.write_study(demo_rows(), keys), place, *words)

    def test_a_sweep_needs_every_range_and_knows_its_inputs(self):
        study = self.write("s.yaml", "process: lpbf\ninputs: {laser_power_w: [100, 200]}\n")
        self.refuse(study, "s.yaml:2", "add it to inputs")
        study = self.write("s.yaml", "process: fff\ninputs: {nozle_temp_c: [210, 260]}\n")
        self.refuse(study, "s.yaml:2", "did you mean 'nozzle_temp_c'")

    def test_libraries_in_the_current_folder_are_not_loaded(self):
        stray = self.write("libyaml-0.so.2", "not a library")
        self.assertIn("amstudy", amstudy("--version", cwd=stray.parent).stdout)

    def test_usage(self):
        self.assert_refused([], "--help")
        self.assert_refused(["sumary"], "did you mean 'summary'")
        self.assert_refused(["run"], "usage: amstudy run STUDY.yaml")
        self.assert_refused(["run", DEMO, "--csv"], "--csv is not an option")
        self.assert_refused(["run", DEMO, "-o"], "-o needs a value")
        self.assert_refused(["run", DEMO, "--max-time", "1:30"], "1:30:00")
        self.assert_refused(["design", DEMO, "-n", "0"], "whole number")
        self.assert_refused(["check", DEMO, *make_set_options("sed=2")], "--set sed=2", "'seed'")
        self.assert_refused(["check", self.folder / "none.yaml"], "none.yaml")
        self.assertRegex(amstudy("--version").stdout, r"^amstudy \d+\.\d+\.\d+\n$")


class ExistingFiles(Case):
    def test_a_file_that_is_no_results_file_is_never_replaced(self):
        study = self.write_study(demo_rows(), "models: [mean]")
        for victim in (study, self.folder / "prints.csv"):
            before = victim.read_bytes()
            self.assert_refused(["run", study, "-o", victim, "--update"], "left alone")
            self.assertEqual(victim.read_bytes(), before)

    def test_a_changed_study_is_refused_with_what_differs(self):
        rows = demo_rows()
        study = self.write_study(rows, "models: [mean]")
        results = self.run_study(study)
        before = results.read_bytes()
        self.assertIn("already finished", amstudy("run", study, "-o", results).stderr)
        run = ["run", study, "-o", results]
        self.assert_refused(
            [*run, *make_set_options("seed=2")], "seed was 1, and is now 2", "--update"
        )
        rows[2]["porosity"] = 0.0777
        self.write_study(rows, "models: [mean]")
        self.assert_refused(run, "porosity in row 3", "is now 0.0777")
        self.write_study(rows[1:], "models: [mean]")
        self.assert_refused(run, "had 18 measured rows, and now has 17")
        self.assertEqual(results.read_bytes(), before)


if __name__ == "__main__":
    main()
