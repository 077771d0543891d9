"""The Debian package, and projects that use Trivet while its checkout is out of reach."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLANG = "clang++-22"
BEST = ["docs", "reference", "download"]
HIDING = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', ROOT]
CAN_HIDE = subprocess.run([*HIDING, "true"], capture_output=True, check=False).returncode == 0


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    return done.stdout


def first_fields(text):
    return [line.split("\t")[0] for line in text.splitlines()]


class InstallTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.package = run(ROOT / "scripts/package").strip()
        run("dpkg-deb", "--extract", cls.package, cls.folder)
        cls.prefix = cls.folder / "usr"
        cls.examples = cls.prefix / "share/doc/trivet/examples"
        cls.trivet = cls.prefix / "bin/trivet"
        cls.project = shutil.copytree(ROOT / "tests/install/consumer", cls.folder / "consumer")
        for name in ("ranks.cpp", "word_count.cpp", "markov_clusters.cpp", "log_ranking.cpp"):
            shutil.copy(cls.examples / name, cls.project)

    def apart(self, *command):
        """In a mount namespace of its own, if the machine allows one, where an empty folder covers the checkout."""
        env = os.environ | {"CCACHE_BASEDIR": str(self.folder)}
        env.pop("SPARK_HOME", None)
        return run(*(HIDING if CAN_HIDE else []), *command, cwd=self.folder, env=env)

    def build_and_rank(self, name, *options):
        build = self.folder / name
        self.apart("cmake", "-S", self.project, "-B", build, "-G", "Ninja", *options)
        self.apart("cmake", "--build", build, "--parallel", os.cpu_count())
        self.assertEqual(first_fields(self.apart(build / "ranks", self.examples / "data/links.tsv")), BEST)
        (self.folder / "text").write_text("b a b\n")
        self.assertEqual(self.apart(build / "word_count", "--input", "text", "--output", "-"), "a\t1\nb\t2\n")
        return build

    @unittest.skipUnless(CAN_HIDE, "this machine allows no mount namespace")
    def test_the_checkout_is_out_of_reach(self):
        self.assertEqual(self.apart("ls", "-A", ROOT), "")

    def test_the_command(self):
        links = self.examples / "data/links.tsv"
        self.apart(self.trivet, "convert", links, "-o", "links.h5ad")
        self.assertEqual(first_fields(self.apart(self.trivet, "pagerank", "links.h5ad", "--top", 3)), BEST)

    @unittest.skipUnless("SPARK_HOME" in os.environ, "it needs Spark")
    def test_the_command_brings_its_spark_driver(self):
        arguments = ["transpose", "-", "--spark", "local[1]"]
        self.assertEqual(run(self.trivet, *arguments, input="a b 2\n", cwd=self.folder), "b\ta\t2\n")

    def test_find_package_and_the_dependencies_that_it_needs(self):
        more = "-DMORE_PROGRAMS=markov_clusters;log_ranking"
        build = self.build_and_rank("found", f"-DCMAKE_PREFIX_PATH={self.prefix}", more)
        (self.folder / "pairs").write_text("a b\nc d\n")
        clusters = self.apart(build / "markov_clusters", "--input", "pairs", "--output", "-")
        self.assertEqual(clusters, "a\ta\nb\ta\nc\tc\nd\tc\n")
        ranking = self.apart(build / "log_ranking", "--input", self.examples / "data/access.log", "--output", "-")
        self.assertAlmostEqual(sum(map(float, ranking.split()[1::2])), 1)
        declared = set(re.findall(r"(?:^|, )([^ ,\n]+)", run("dpkg-deb", "--field", self.package, "Depends")))
        linked = re.findall(r"^trivet_\w+_library:FILEPATH=(.*)", (build / "CMakeCache.txt").read_text(), re.M)
        self.assertTrue(linked)
        loaded = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", self.trivet))
        for file in [*linked, *(f"*-linux-gnu/{name}" for name in loaded)]:
            self.assertTrue(declared & set(re.findall(r"^([^:]+):", run("dpkg", "--search", file), re.M)), file)

    def test_cmake_install_and_a_program_that_clang_compiles(self):
        run("cmake", "--install", ROOT / "build", "--prefix", self.folder / "own")
        self.build_and_rank("by-clang", f"-DCMAKE_PREFIX_PATH={self.folder / 'own'}", f"-DCMAKE_CXX_COMPILER={CLANG}")

    def test_fetch_content_builds_no_tests_and_imposes_no_flags(self):
        origin = self.folder / "origin"
        for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, origin / name)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in (["init", "--initial-branch=main"], ["add", "."], [*identity, "commit", "-m", "All"]):
            run("git", *words, cwd=origin)
        options = ["BUILD_TYPE=Quick", "EXPORT_COMPILE_COMMANDS=ON", "CXX_COMPILER_LAUNCHER=ccache"]
        options.append("CXX_SCAN_FOR_MODULES=OFF")  # which would add flags of CMake's own
        own = [f"-DTRIVET_URL=file://{origin}", "-DTRIVET_UNITY=ON"]
        build = self.build_and_rank("fetched", *own, *(f"-DCMAKE_{o}" for o in options))
        commands = {each["file"]: each["command"] for each in json.loads((build / "compile_commands.json").read_text())}
        self.assertEqual(
            [file for file in commands if re.search(r"-(src|build)/(tests|bench|examples|cli)/", file)], []
        )
        flags = [word for word in commands[str(self.project / "ranks.cpp")].split() if word.startswith("-")]
        self.assertEqual([flag for flag in flags if not re.fullmatch(r"-I.*|-isystem|-std=.*|-o|-c", flag)], [])

    def test_each_header_compiles_alone(self):
        headers = sorted((self.prefix / "include").rglob("*.hpp"))
        self.assertGreater(len(headers), 50)
        options = ["-std=c++23", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-isystem", "/usr/include/eigen3"]

        def compile_alone(header):  # by Clang, since GCC reads them all in the build
            line = f"#include <{header.relative_to(self.prefix / 'include')}>\n"
            run(CLANG, *options, f"-I{self.prefix}/include", "-x", "c++", "-", input=line)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for job in [pool.submit(compile_alone, header) for header in headers]:
                job.result()

    def test_the_man_page_has_every_command_and_option(self):
        done = subprocess.run(
            ["man", "--warnings", "-l", self.prefix / "share/man/man1/trivet.1.gz"],
            capture_output=True,
            text=True,
            check=True,
            env=os.environ | {"MANWIDTH": "200", "LC_ALL": "C"},
        )
        self.assertEqual(done.stderr, "")
        commands = re.findall(r"^  ([a-z]+)  ", run(self.trivet, "--help"), re.M)
        self.assertGreater(len(commands), 20)
        for command in commands:
            self.assertRegex(done.stdout, rf"\n +{command}\n")
            for option in set(re.findall(r"--[a-z-]+", run(self.trivet, command, "--help"))):
                self.assertIn(option, done.stdout)

    def test_completion(self):
        def completed(line):
            words = line.split(" ")
            script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _trivet trivet "${@: -1}" "${@: -2:1}"'
            source = self.prefix / "share/bash-completion/completions/trivet"
            return run("bash", "-c", script + '; echo "${COMPREPLY[@]}"', source, *words).split()

        self.assertEqual(completed("trivet pa"), ["pagerank"])
        self.assertEqual(completed("trivet pagerank links.tsv --dam"), ["--damping"])
        self.assertEqual(completed("trivet normalize a.tsv --norm l"), ["l0", "l1", "l2"])
        self.assertEqual(completed("trivet normalize --quiet a"), [])  # which leaves it to file names

    def test_the_reference_comes_from_the_headers(self):
        pages = Path(run(ROOT / "scripts/reference").strip()).parent
        self.assertIn("ties go to the smaller column key", (pages / "classtrivet_1_1Matrix.html").read_text())
        self.assertIn("pagerank", (pages / "namespacetrivet.html").read_text())
        self.assertEqual(list(pages.glob("*detail*")), [])


if __name__ == "__main__":
    unittest.main()
