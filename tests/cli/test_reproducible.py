"""Results depend on the study alone: not on ranks, chunks, restarts or extensions."""

import os
from unittest import mock

import h5py
import numpy as np
from support import DEMO, Case, amstudy, main, make_set_options

SMALL = make_set_options(
    "design.samples=60",
    "network.epochs=8",
    "evaluate.train_sizes=[4, 9]",
    "evaluate.repeats=3",
    "models=[forest, gp, calibrated+gp, dnn+hyb, dnn+upd+hyb+loss,"
    " {name: tuned, model: dnn+upd, prior: {source: physics}, tune: {grid: {network.l2: [0, 1]}}}]",
)


def tasks_run(results):
    with h5py.File(results) as file:
        return {row["stage"].decode(): row["tasks"] for row in file["run/stages"] if row["stage"]}


class Reproducible(Case):
    def setUp(self):
        super().setUp()
        self.fresh = self.run_study(DEMO, *SMALL, name="fresh.h5")

    def test_any_rank_count_and_chunk_size(self):
        for ranks, chunk in ((2, "1"), (5, "7")):
            with self.subTest(ranks=ranks):
                other = self.run_study(
                    DEMO, *SMALL, name=f"{ranks}.h5", ranks=ranks, env={"AMSTUDY_CHUNK": chunk}
                )
                self.assert_same_results(self.fresh, other)

    def test_resumed_on_other_ranks_after_losing_records(self):
        results = self.run_study(DEMO, *SMALL, "--max-time", "0.001s", status=75)
        self.assertIn("Unfinished", amstudy("summary", results).stdout)
        self.run_study(DEMO, *SMALL)
        with h5py.File(results, "r+") as file:
            file["trials/3/seal"][1:3] = 0
            file["trials/4/value"][2] = 7  # its checksum no longer holds
            file["design/labels/seal"][::2] = 0
        self.run_study(DEMO, *SMALL, ranks=2)
        self.assert_same_results(self.fresh, results)

    def test_networks_that_share_pre_training_are_dealt_together(self):
        three = make_set_options("models=[dnn+upd, gp, dnn+upd+hyb, {name: same, model: dnn+upd}]")
        together = self.run_study(DEMO, *SMALL, *three, name="together.h5", ranks=2)
        apart = self.run_study(DEMO, *SMALL, *make_set_options("models=[dnn+upd+hyb]"))
        self.run_study(DEMO, *SMALL, *three, "--update")
        self.assert_same_results(together, apart)

    def test_extending_computes_only_what_is_new(self):
        results = self.run_study(DEMO, *SMALL, *make_set_options("evaluate.repeats=2"))
        self.run_study(DEMO, *SMALL, "--update")
        self.assert_same_results(self.fresh, results)
        ran = tasks_run(results)
        self.assertEqual(
            ran["fit"], 7 * 2
        )  # models, with their average, times sizes, for the one new repeat
        self.assertNotIn("solve", ran)


class Threads(Case):
    @mock.patch.dict(os.environ)
    def test_a_site_s_thread_counts_change_no_result(self):
        """So many rows that OpenBLAS would share out the GP's factorisation."""
        os.environ.pop("OPENBLAS_NUM_THREADS", None)
        x = np.random.default_rng(0).random((300, 2))
        rows = [{"a": a, "b": b, "y": np.sin(9 * a) + b} for a, b in x]
        keys = "inputs: [a, b]\noutputs: [y]\nmodels: [gp]\nevaluate: {split: ordered}"
        study = self.write_study(rows, keys, process="table")
        single = self.run_study(study, name="single.h5", env={"OPENBLAS_NUM_THREADS": "1"})
        for i, env in enumerate(({}, {"OMP_NUM_THREADS": "2"}, {"OPENBLAS_NUM_THREADS": ""})):
            with self.subTest(env):
                self.assert_same_results(single, self.run_study(study, name=f"{i}.h5", env=env))


if __name__ == "__main__":
    main()
