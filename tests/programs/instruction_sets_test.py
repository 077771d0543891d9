"""The copies of Eigen for each instruction set share no code, or the linker could give one set's to another."""

import subprocess
import unittest

from support import BIN


class InstructionSetsTest(unittest.TestCase):
    def test_each_symbol_is_in_the_namespace_of_its_set(self):
        objects = list(BIN.parent.glob("matrix/CMakeFiles/trivet_eigen_*.dir/**/*.o"))
        self.assertTrue(objects)
        for path in objects:
            name = next(part for part in path.parts if part.startswith("trivet_eigen_"))[len("trivet_") : -len(".dir")]
            listed = subprocess.run(
                ["nm", "--extern-only", "--defined-only", path], capture_output=True, text=True, check=True
            )
            code = [line for line in listed.stdout.splitlines() if line.split()[1] in "TW"]
            self.assertEqual([line for line in code if name not in line.lower()], [])


if __name__ == "__main__":
    unittest.main()
