"""The example notebook runs outside the checkout."""

from python_support import ApiCase, read_notebook_code
from support import main

CHECKS = """
assert compute_cure(best.exposure_s[0], best.layer_um[0]) >= 0.7
assert len(next_prints) == 3 and list(next_prints) == list(prints)
"""


class Notebook(ApiCase):
    def test_the_recommended_setting_meets_the_requirement(self):
        self.run_script(read_notebook_code() + CHECKS)
        self.assertIn("simulated", (self.folder / "resin.html").read_text().lower())


if __name__ == "__main__":
    main()
