"""Runs the built programs as a user would, each test in a folder of its own."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TRIVET_BIN", ROOT / "build/bin"))


def repeats(count):
    """For loops that start a process on each turn, which is slow under the sanitizers."""
    return count // 10 if os.environ.get("TRIVET_SANITIZED") else count


def table(text):
    return [line.split("\t") for line in text.splitlines()]


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, name, content):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def content(self, name):
        return (self.folder / name).read_bytes().decode()

    def program(self, name, *arguments, status=0, stdin=b"", env=None, **options):
        command = [BIN / name, *map(str, arguments)]
        env = os.environ | (env or {})
        done = subprocess.run(
            command, cwd=self.folder, input=stdin, capture_output=True, env=env, check=False, **options
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def trivet(self, *arguments, **options):
        return self.program("trivet", *arguments, **options)

    def assert_lines(self, done, expected):
        """`expected` has spaces between fields and ` / ` between lines."""
        self.assertEqual(" / ".join(" ".join(row) for row in table(done.stdout)), expected)

    def assert_scores(self, text, expected, tolerance=1e-8):
        rows = table(text)
        self.assertEqual([row[0] for row in rows], list(expected))
        for (key, score), wanted in zip(rows, expected.values(), strict=True):
            self.assertAlmostEqual(float(score), wanted, delta=tolerance, msg=key)

    def assert_fails(self, arguments, *parts, status=1, **options):
        done = self.trivet(*arguments, status=status, **options)
        self.assertEqual(done.stdout, "")
        for part in parts:
            self.assertIn(part, done.stderr)
