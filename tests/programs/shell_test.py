"""trivet shell, with a script and on a terminal."""

import os
import pty
import select
import termios
import time
import unittest
from pathlib import Path

from support import BIN, ProgramTest

PROMPT = "trivet> "


class Terminal:
    """The shell on a pseudo-terminal of its own."""

    def __init__(self, test, *arguments):
        self.pid, self.side = pty.fork()
        if self.pid == 0:
            os.chdir(test.folder)
            env = os.environ | {"HOME": str(test.folder), "XDG_STATE_HOME": "", "TERM": "xterm"}
            os.execve(BIN / "trivet", ["trivet", "shell", *arguments], env)
        test.addCleanup(self.close)
        self.test = test
        self.unread = ""
        self.expect(PROMPT)

    def expect(self, text):
        deadline = time.monotonic() + 120
        while text not in self.unread:
            self.test.assertLess(time.monotonic(), deadline, f"waited for {text!r} in {self.unread!r}")
            if select.select([self.side], [], [], 1)[0]:
                self.unread += os.read(self.side, 4096).decode(errors="replace").replace("\r", "")
        before, _, self.unread = self.unread.partition(text)
        return before

    def press(self, keys):
        os.write(self.side, keys.encode())

    def enter(self, keys):
        """What the shell prints between that line and its next prompt."""
        self.wait_until(editing=True)
        self.press(keys + "\n")
        self.expect("\n")
        return self.expect(PROMPT)

    def wait_until(self, editing):
        """The editor reads single keys, and a computation runs with the terminal back in lines."""
        while bool(termios.tcgetattr(self.side)[3] & termios.ICANON) == editing:
            time.sleep(0.01)

    def wait_until_asleep(self):
        while Path(f"/proc/{self.pid}/stat").read_text().split()[2] != "S":
            time.sleep(0.01)

    def status(self):
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])

    def close(self):
        os.close(self.side)


class ShellTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.file("a.tsv", "a\ta\t1\na\tb\t4\nb\tb\t3\n")

    def script(self, text, *options, status=0):
        return self.trivet("shell", "A=a.tsv", "--quiet", *options, stdin=text.encode(), status=status)

    def test_a_script(self):
        script = '\ufeff# squares\r\nB = A * A; n = sum(B)\r\n\r\nsave(B / n * 26, "a.tsv")\n'
        script += 'n\ntop(load("a.tsv") - A, 1)\nquit\nA'
        self.assert_lines(self.script(script), "26 / a b 12 / b b 6")

    def test_a_long_script(self):
        done = self.script("x = row_sums(A)\nM = A\n" + "M = M'; x = -x\n" * 1201 + "sum(x)\nM")
        self.assert_lines(done, "-8 / a a 1 / b a 4 / b b 3")

    def test_a_script_goes_on_after_an_error_without_the_stale_value(self):
        done = self.script('B = A\nB = A * (\nsave(B, "b.tsv")\nload("none.tsv")\nsum(A)\n', status=2)
        self.assertEqual(done.stdout, "8\n")
        for part in ["line 2, column 10: ", 'line 3, column 6: the name "B" is not defined', "line 4: none.tsv"]:
            self.assertIn(part, done.stderr)
        self.assertFalse((self.folder / "b.tsv").exists())

        self.assertEqual(self.script("1\noops\n2", "--stop-on-error", status=2).stdout, "1\n")

    def test_statements_for_looking_around(self):
        self.assertEqual(
            self.script("preview(A * A', 1)").stdout,
            "2 rows, 2 columns, 4 entries\na\ta\t17\n... and 3 more; dump(...) prints all\n",
        )
        self.assertEqual(self.script("v = col_sums(A); names").stdout, "A\ta matrix\nv\ta row vector\n")
        self.assertIn("the k largest", self.script("help top").stdout)
        self.assertIn("explain FORMULA", self.script("help").stdout)
        self.assertIn("keys      2\nentries   2\n", self.script("info(row_sums(A))").stdout)
        self.assertIn("█", self.script("spy(A)").stdout)
        self.assertIn("multiply as ((A * A) * (A * A)), about", self.script("explain A^4").stdout)
        self.script('explain save(A, "b.tsv")')
        self.assertFalse((self.folder / "b.tsv").exists())
        self.assert_fails(["shell", "A=-"], "standard input", status=2)

    def test_on_a_terminal(self):
        self.file("hub.tsv", "".join(f"{i}\t0\n{i}\t{i + 1}\n" for i in range(200_000)))
        shell = Terminal(self, "A=a.tsv")
        self.assertEqual(shell.enter("row_sums(A)"), "a column vector over 2 keys, 2 entries\na\t5\nb\t3\n")
        self.assertEqual(shell.enter('count(rows(A, "aé"))'), "0\n")
        self.assertIn("column 5", shell.enter("A * oops"))
        self.assertEqual(shell.enter("race(A)\x01t"), "4\n")
        self.assertEqual(shell.enter('cou\tload("a.t\t))').splitlines()[-1], "3")
        self.assertIn("interrupted", self.interrupt(shell))
        self.assertEqual(shell.enter("sum(A)"), "8\n")
        shell.wait_until(editing=True)
        shell.press("dropped")
        shell.expect("dropped")
        shell.wait_until_asleep()
        shell.press("\x03")
        shell.expect(PROMPT)
        shell.wait_until(editing=True)
        shell.press("\x04")
        self.assertEqual(shell.status(), 0)

        again = Terminal(self, "A=a.tsv")
        self.assertEqual(again.enter("\x1b[A"), "8\n")
        self.assertEqual((self.folder / ".local/state/trivet/history").stat().st_mode & 0o777, 0o600)

    def interrupt(self, shell):
        shell.enter('H = load("hub.tsv")')
        shell.wait_until(editing=True)
        shell.press("1 + 1; top(H * H', 1)\n")
        shell.expect("\n2\n")
        shell.press("\x03")
        return shell.expect(PROMPT)


if __name__ == "__main__":
    unittest.main()
