"""A damaged results file gives an error, never a wrong answer."""

import h5py
import numpy as np
from support import STUDIES, Case, amstudy, main, make_set_options, read_datasets
from test_format import FFF_SETTINGS, SMALL


class Checksums(Case):
    def test_a_flipped_bit_in_any_dataset_is_an_error(self):
        models = "models=[linear, {model: dnn+upd, tune: {grid: {network.l2: [0, 0.01]}}}, physics]"
        options = [*SMALL, *make_set_options(models)]
        results = self.run_study(STUDIES / "fff_demo.yaml", *options)
        intact, expected = results.read_bytes(), amstudy("predict", results, FFF_SETTINGS).stdout
        with h5py.File(results, locking=False) as file:
            # No task failed, so the `reason` datasets hold nothing.
            datasets = [
                file[name] for name in read_datasets(results) if not name.endswith("/reason")
            ]
            extents = {
                d.name: (d.id.get_offset(), d.id.get_storage_size()) for d in datasets if d.size
            }
        self.assertGreater(len(extents), 60)
        random = np.random.default_rng(1)
        for name, (offset, size) in extents.items():
            with self.subTest(name):
                damaged = bytearray(intact)
                damaged[offset + random.integers(size)] ^= 1 << random.integers(8)
                results.write_bytes(damaged)
                self.assert_refused(["summary", results], "damaged", "checksum")
                if not name.startswith(("/data", "/models", "/splits")):
                    continue
                done = amstudy("predict", results, FFF_SETTINGS, status=None)
                self.assertIn((done.returncode, done.stdout), [(2, ""), (0, expected)])


if __name__ == "__main__":
    main()
