"""Mappers and reducers in a shell pipe, on the engine, and as a command for Hadoop."""

import collections
import gzip
import os
import random
import shlex
import subprocess
import unittest

from support import BIN, ROOT, ProgramTest


def random_text(lines):
    generator = random.Random(3)
    words = ["The", "été", "10", "9", "Z", *(f"w{i}" for i in range(3000))]
    return "".join(" ".join(generator.choices(words, k=generator.randrange(12))) + "\n" for _ in range(lines))


def counts_of(text):
    counts = collections.Counter(text.lower().split())
    return "".join(f"{word}\t{counts[word]}\n" for word in sorted(counts, key=str.encode))


def random_visits(count):
    """The lines in no order, and each user's pages by time."""
    generator = random.Random(4)
    visits = [(f"u{generator.randrange(50)}", f"{time:05}", generator.choice("abc")) for time in range(count)]
    trails = collections.defaultdict(str)
    for user, _, page in visits:
        trails[user] += page
    generator.shuffle(visits)
    return "".join("\t".join(visit) + "\n" for visit in visits), "".join(f"{u}\t{trails[u]}\n" for u in sorted(trails))


class StreamingTest(ProgramTest):
    def script(self, job, *arguments, stdin="", **options):
        return self.program("scripts", "--job", job, *arguments, stdin=stdin.encode(), **options)

    def test_a_shell_pipe_equals_a_local_run(self):
        text = random_text(40000)
        self.file("in.txt", text)
        count = BIN / "streaming_word_count"
        pipe = f"cat in.txt | {count} --map | LC_ALL=C sort | {count} --combine | {count} --reduce"
        self.assertEqual(subprocess.check_output(pipe, shell=True, cwd=self.folder).decode(), counts_of(text))
        self.file("in.gz", gzip.compress(text.encode()))
        for source, options in {"in.txt": (), "in.gz": ("--memory", "1M")}.items():
            self.program("streaming_word_count", "--run", "local", source, "out", *options)
            mark, *parts = sorted((self.folder / "out").iterdir())
            self.assertEqual((mark.name, parts[0].name), ("_SUCCESS", "part-00000"))
            self.assertEqual("".join(part.read_text() for part in parts), counts_of(text))
        self.assertEqual(
            self.program("streaming_word_count", "--run=local", "-", "-", stdin=b"b a b").stdout, "a\t1\nb\t2\n"
        )
        self.assertEqual(self.program("streaming_word_count", "--run=local", "-", "-").stdout, "")

    def test_a_secondary_sort(self):
        lines, trails = random_visits(5000)
        self.assertEqual(self.script("trail", "--run", "local", self.file("in.tsv", lines), "-").stdout, trails)
        self.assertIn(
            "would not come together", self.script("trail", "--map", "--partition-fields", 2, status=2).stderr
        )

    def test_a_job_with_no_reducer_keeps_the_order(self):
        text = random_text(40000)
        self.assertEqual(self.script("same", "--map", stdin="\ufeff" + text.replace("\n", "\r\n")).stdout, text)
        self.assertEqual(self.script("same", "--run", "local", self.file("in.txt", text), "-").stdout, text)
        numbered = self.script("number", "--map", stdin=text).stdout
        self.assertEqual(self.script("number", "--run", "local", "in.txt", "-").stdout, numbered)

    def test_each_line_is_passed_on_while_the_input_is_open(self):
        with subprocess.Popen(
            [BIN / "scripts", "--job=same", "--map"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        ) as mapper:
            for sent, passed in ((b"one\ntw", b"one\n"), (b"o\n", b"two\n")):
                mapper.stdin.write(sent)
                self.assertEqual(mapper.stdout.readline(), passed)

    def test_hooks_counters_and_status(self):
        done = self.script("number", "--map", "--tag", "x", stdin="a\tb\t\n\nc")
        self.assert_lines(done, "1 3 x / 2 1 x / 3 1 x / end 3 x")
        self.assertEqual(done.stderr, "reporter:status:starting x\nreporter:counter:a b,lines,3\n")

    def test_a_bad_line_is_named(self):
        text = "a\t1\n" * 300000 + "b\tx\n"
        self.assertIn(
            'standard input:300001: field 2 is "x"', self.script("double", "--map", stdin=text, status=1).stderr
        )
        self.assertIn(
            "in.tsv:300001: ",
            self.script("double", "--run", "local", self.file("in.tsv", text), "out", status=1).stderr,
        )
        self.assertEqual(os.listdir(self.folder), ["in.tsv"])
        self.assertIn("has a tab", self.script("field", "--map", stdin="a\tb\n", status=1).stderr)

    def test_standard_input_that_is_not_lines_of_utf8_is_refused(self):
        for given, cause in {"a b\n".encode("utf-16"): "UTF-16", b"a\rb\r": "carriage return"}.items():
            self.assertIn(cause, self.program("streaming_word_count", "--map", stdin=given, status=1).stderr)

    def test_wrong_usage(self):
        self.assertIn("give one of", self.script("same", status=2).stderr)
        self.assertIn('no option "--tags"', self.script("same", "--map", "--tags", status=2).stderr)
        self.assertIn("an input and an output", self.script("same", "--run", "local", "in", status=2).stderr)
        self.assertIn("--tag TEXT", self.program("scripts", "--help").stdout)
        missing = self.script("same", "--run", "hadoop", "in", "out", status=1, env={"HADOOP_HOME": str(self.folder)})
        self.assertIn("set HADOOP_HOME", missing.stderr)

    def test_options_reach_a_task_as_text(self):
        tag = "a b'\"$(touch x) ${user.name} 100% é"
        printed = self.script(
            "number", "--run", "hadoop", "in put", "out", "--tag", tag, "--dry-run", env={"HADOOP_HOME": ""}
        )
        words = shlex.split(printed.stdout)
        self.assertEqual(words[:2], ["mapred", "streaming"])
        self.assertIn("mapreduce.job.reduces=0", words)
        self.assertEqual(words[words.index("-input") + 1], "in put")
        command = words[words.index("-mapper") + 1]
        self.assertRegex(command, r"^[-\w%=./ ]+$")
        self.assertEqual(self.program(*command.split()).stdout, f"end\t0\t{tag}\n")

    def test_the_log_parser(self):
        log = ROOT / "examples/data/access.log"
        done = self.program("parse_log", "--run", "local", log, "-", "--under", "/docs/")
        self.assert_lines(done, "192.0.2.7 /docs/start 200 / 192.0.2.9 /docs/gone 404")
        self.assertEqual(
            done.stderr, 'bad record "restarting": not a request\nTrivet: bad records: 1\nrequests: failed: 1\n'
        )


if __name__ == "__main__":
    unittest.main()
