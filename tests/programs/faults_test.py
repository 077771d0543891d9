"""Full disks, kills, unusual outputs and inputs past the limits."""

import contextlib
import gzip
import os
import resource
import signal
import stat
import subprocess
import unittest
from pathlib import Path

from support import BIN, ProgramTest

LARGE = "".join(f"{i}\t{i * 7919 % 100003}\t{i}.5\n" for i in range(100000))
TEMPORARY_FILES = [{}, {"TRIVET_TEST_NAMED_OUTPUT": "1"}]


def limit(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


class FaultsTest(ProgramTest):
    def names(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_a_write_that_fails_leaves_the_old_output(self):
        self.file("in", LARGE)
        for env in TEMPORARY_FILES:
            for name in ("out.tsv", "out.csv.gz", "out.mtx", "out.h5ad"):
                with self.subTest(name, env=env):
                    arguments = ["convert", "in", "-o", self.file(name, "old")]
                    self.assert_fails(arguments, name, env=env, preexec_fn=limit(resource.RLIMIT_FSIZE, 20000))
                    self.assertEqual((self.content(name), self.names()), ("old", ["in", name]))
                (self.folder / name).unlink()

    def test_a_full_device(self):
        self.assert_fails(["convert", self.file("in", LARGE), "-o", "/dev/full"], "/dev/full", "No space left")

    def test_a_short_input_leaves_the_old_output(self):
        self.file("in", gzip.compress(LARGE.encode(), 1)[:-100])
        self.assert_fails(["convert", "in", "-o", self.file("out", "old")], "trivet: in")
        self.assertEqual(self.content("out"), "old")

    def stop_while_writing(self, sign, env):
        def output_of(process):
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                with contextlib.suppress(FileNotFoundError):
                    path, status = descriptor.readlink(), descriptor.stat()
                    if path.parent == self.folder and path.name != "in" and status.st_size > 0:
                        return status
            return None

        command = [BIN / "trivet", "multiply", "in", "in", "--memory", "256M", "-o", self.file("out", "old")]
        self.file("in", "".join(f"{i}\t0\t1.1\n0\t{i}\t1.3\n" for i in range(1, 4000)))
        with subprocess.Popen(command, cwd=self.folder, env=os.environ | env, stderr=subprocess.DEVNULL) as process:
            while not (output := output_of(process)):
                self.assertIsNone(process.poll())
            process.send_signal(sign)
        self.assertEqual(stat.S_IMODE(output.st_mode), 0o600)
        self.assertNotEqual(process.returncode, 0)
        self.assertEqual(self.content("out"), "old")

    def test_ctrl_c_leaves_nothing(self):
        self.stop_while_writing(signal.SIGINT, {})
        self.assertEqual(self.names(), ["in", "out"])

    def test_what_a_killed_run_left_goes_at_the_next(self):
        self.stop_while_writing(signal.SIGKILL, TEMPORARY_FILES[1])
        self.assertEqual(len(self.names()), 3)
        self.trivet("convert", "in", "-o", "out")
        self.assertEqual(self.names(), ["in", "out"])

    def test_a_closed_pipe_ends_the_command_quietly(self):
        command = [BIN / "trivet", "convert", self.file("in", LARGE), "-q"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            process.stdout.readline()
            process.stdout.close()
            self.assertEqual(process.stderr.read(), b"")
        self.assertEqual(process.returncode, -signal.SIGPIPE)

    def test_a_link_stays_and_its_target_keeps_its_mode(self):
        (self.folder / "link").symlink_to(self.file("in", "a,b\n"))
        (self.folder / "in").chmod(0o640)
        self.trivet("transpose", "link", "-o", "link")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual(self.content("in"), "b\ta\t1\n")
        self.assertEqual(stat.S_IMODE((self.folder / "in").stat().st_mode), 0o640)

    def test_a_fifo_carries_each_format(self):
        self.file("in", "a,b,2\n")
        for name in ("fifo.tsv", "fifo.mtx", "fifo.h5ad"):
            os.mkfifo(self.folder / name)
            with subprocess.Popen([BIN / "trivet", "convert", "in", "-q", "-o", name], cwd=self.folder):
                self.assert_lines(self.trivet("convert", name, timeout=60), "a b 2")
            self.assertTrue((self.folder / name).is_fifo())

    def test_input_past_a_limit_is_refused_in_little_memory(self):
        banner = "%%MatrixMarket matrix "
        for content, cause in [
            (gzip.compress(b"a" * (1 << 24), 1) * 256, "64 MiB"),
            (b"a," * 3_000_000 + b"\n", "fields"),
            (b'a,b\n"c,d\n' + b"e,f\n" * 2_000_000, "quote"),
            (f"{banner}coordinate real general\n9 9 900000000000000\n1 1 1\n", "entries"),
            (f"{banner}coordinate real general\n4000000000000 4000000000000 1\n1 1 1\n", "4000000000000"),
            (f"{banner}array real general\n3000000 3000000\n1\n", "in"),
        ]:
            with self.subTest(cause):
                # A sanitizer's shadow memory does not fit under any cap.
                cap = None if os.environ.get("TRIVET_SANITIZED") else limit(resource.RLIMIT_DATA, 1 << 30)
                arguments = ["convert", self.file("in", content), "--threads", 2]
                self.assert_fails(arguments, "trivet: in", cause, preexec_fn=cap, timeout=120)


if __name__ == "__main__":
    unittest.main()
