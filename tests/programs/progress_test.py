"""The progress bar, which only a terminal gets."""

import contextlib
import os
import pty
import subprocess
import unittest

from support import BIN, ProgramTest

WIPE = "\r\x1b[K"


class ProgressTest(ProgramTest):
    def watch(self, *arguments, until):
        """What the terminal gets until `until` shows, at which the command is ended, or until it ends by itself."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        command = [BIN / "trivet", *arguments, "-o", "out.tsv"]
        with subprocess.Popen(command, cwd=self.folder, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
            os.close(theirs)
            seen = ""
            with contextlib.suppress(OSError):
                while until not in seen:
                    seen += os.read(ours, 4096).decode()
            process.kill()
        return seen

    def test_an_iteration_shows_its_step_and_residual(self):
        seen = self.watch("pagerank", self.file("g.tsv", "a\tb\n"), "--steps", "1000000000", until="\x1b[K")
        self.assertRegex(seen, r"\r\[ +\] step [\d,]+ of 1,000,000,000, residual \d")

    def test_similarity_shows_its_multiplications(self):
        hub = self.file("hub.tsv", "".join(f"{row}\thot\n" for row in range(100_000)))
        self.assertIn(" of 10,000,000,000 multiplications", self.watch("similar", hub, until="multiplications"))

    def test_the_bar_is_wiped_before_anything_else_is_said(self):
        seen = self.watch("pagerank", self.file("g.tsv", "a\tb\n"), "--steps", "20000", until="no such text")
        self.assertIn("PageRank took 20000 steps", seen)
        self.assertNotIn("\x1b[K", seen.rpartition(WIPE)[2])

    def test_nothing_but_a_terminal_gets_it(self):
        self.assertNotIn("\r", self.trivet("pagerank", self.file("g.tsv", "a\tb\n"), "--steps", 20000).stderr)


if __name__ == "__main__":
    unittest.main()
