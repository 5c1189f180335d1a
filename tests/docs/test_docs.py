"""The manual says what the program does, and the code keeps to its floors."""

import re
import subprocess
import unittest

from support import AMSTUDY, ROOT, SANITIZED, Case, amstudy, main, parse_csv

DOCS = ROOT / "docs"


class Manual(Case):
    @unittest.skipIf(SANITIZED, "the other tests cover these commands")
    def test_the_tutorial_runs_as_written(self):
        (self.folder / "build").symlink_to(AMSTUDY.parent)
        for name in ("postproc", "studies"):
            (self.folder / name).symlink_to(ROOT / name)
        blocks = re.findall(r"```sh\n(.*?)```", (DOCS / "tutorial.md").read_text(), re.DOTALL)
        script = ["bash", "-euo", "pipefail", "-c", "".join(blocks)]
        done = subprocess.run(script, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        work = self.folder / "tutorial"
        porosities = [row["porosity"] for row in parse_csv((work / "prints.csv").read_text())]
        self.assertEqual(len(porosities), 16)
        self.assertIn("failed", porosities)
        self.assertGreater(len(parse_csv((work / "front.csv").read_text())), 3)
        self.assertLess(parse_csv((work / "best.csv").read_text())[0]["porosity"], 0.02)
        self.assertIn("Which model to trust", (work / "fit.html").read_text())

    def test_the_reference_page_is_current(self):
        self.assertEqual((DOCS / "keys.md").read_text(), amstudy("keys").stdout)

    def test_every_command_and_option_is_described(self):
        pages = [(DOCS / n).read_text().replace("\\-", "-") for n in ("commands.md", "amstudy.1")]
        for name in re.findall(
            r"^  (\w+) ", amstudy("--help").stdout.split("Processes:")[0], re.MULTILINE
        ):
            for word in (name, *re.findall(r"--[a-z][a-z-]+", amstudy(name, "--help").stdout)):
                self.assertTrue(all(word in page for page in pages), word)

    def test_links_lead_somewhere(self):
        for page in (ROOT / "README.md", *DOCS.glob("*.md")):
            for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")


if __name__ == "__main__":
    main()
