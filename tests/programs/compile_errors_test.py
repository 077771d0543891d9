"""Mistakes that must not compile, and must say why."""

import os
import subprocess
import unittest

from support import ROOT

PRELUDE = "#include <trivet/matrix.hpp>\nstruct Held { std::string_view text; };\n"


def errors_in(body):
    command = [
        os.environ.get("CXX", "g++"),
        "-std=c++23",
        "-fsyntax-only",
        "-Iinclude",
        "-Imatrix/include",
        "-xc++",
        "-",
    ]
    done = subprocess.run(
        command, input=f"{PRELUDE}void f() {{ {body} }}", cwd=ROOT, capture_output=True, text=True, check=False
    )
    return [line for line in done.stderr.splitlines() if "error" in line.split(": ")]


class CompileErrorsTest(unittest.TestCase):
    def test_a_product_whose_inner_keys_differ(self):
        ratings = 'auto a = trivet::read_matrix<std::string, int>("f");'
        self.assertEqual(errors_in(ratings + "auto b = a * a.transpose();"), [])
        (error,) = errors_in(ratings + "auto b = a * a;")
        self.assertIn("The inner keys differ", error)

    def test_other_operands_whose_keys_or_semirings_differ(self):
        ratings = 'auto a = trivet::read_matrix<std::string, int>("f");'
        for body, cause in [
            ("a + a.transpose()", "The keys differ"),
            ("a.keep_rows(a.col_sums())", "must be a vector over the key type"),
            ("a.hadamard(a.pattern<trivet::MinPlus<double>>())", "different semirings"),
        ]:
            (error,) = errors_in(f"{ratings} auto b = {body};")
            self.assertIn(cause, error)

    def test_a_record_that_holds_a_view(self):
        errors = errors_in('auto p = trivet::read_lines("f").map([](std::string_view line) { return Held{line}; });')
        self.assertIn("cannot hold a pointer or a view", errors[0])


if __name__ == "__main__":
    unittest.main()
