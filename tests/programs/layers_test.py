"""The check that keeps includes pointing down."""

import subprocess
import unittest

from support import ROOT, ProgramTest


class LayersTest(ProgramTest):
    def check(self, include):
        for folder in ("include", "src/plan", "matrix", "cli"):
            (self.folder / folder).mkdir(parents=True, exist_ok=True)
        self.file("src/plan/a.cpp", f"// A comment.\n\n#include {include}\n")
        return subprocess.run([ROOT / "scripts/layers", self.folder], capture_output=True, text=True, check=False)

    def test_an_include_of_a_lower_layer_passes(self):
        done = self.check('"trivet/base/buffer.hpp"')
        self.assertEqual((done.returncode, done.stdout.split()[-6:]), (0, ["plan", "1", "base", "0", "all", "1"]))

    def test_an_include_of_a_higher_layer_is_named(self):
        for include in ('"io/input.hpp"', '"trivet/kernels/tile.hpp"', "<trivet/pipes.hpp>"):
            done = self.check(include)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(f"src/plan/a.cpp:3: {include}", done.stderr)


if __name__ == "__main__":
    unittest.main()
