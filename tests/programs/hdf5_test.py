"""The native file, whole and damaged."""

import gzip
import os
import random
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import BIN, ROOT, ProgramTest, repeats

# Users keep files of format version 1, so this one is never written again.
FORMAT_1 = ROOT / "tests/data/format_1.h5ad"
ENTRIES = "ash\toak\t1.5\nash\tÅs\t-2\nbirch, silver\tash\t0.1\noak\toak\t1e+300\n"


class NativeFileTest(ProgramTest):
    def native(self, entries, *options):
        self.trivet("convert", self.file("in.tsv", entries), "-o", "out.h5ad", *options)
        return (self.folder / "out.h5ad").read_bytes()

    def test_format_version_1_still_reads(self):
        self.assertEqual(self.trivet("convert", FORMAT_1).stdout, ENTRIES)

    def test_many_chunks_come_back_compressed_or_not(self):
        entries = "".join(f"{i // 300}\t{i % 300}\t{i % 97}.5\n" for i in range(150000))
        sizes = []
        for options in ([], ["--no-compress"]):
            sizes.append(len(self.native(entries, *options)))
            self.assertTrue(self.trivet("convert", "out.h5ad").stdout == entries, options)
        self.assertLess(2 * sizes[0], sizes[1])

    def test_standard_input_and_gzip(self):
        whole = self.native(ENTRIES)
        for data in (whole, gzip.compress(whole)):
            self.assertEqual(self.trivet("convert", "-", stdin=data).stdout, ENTRIES)
        self.assertEqual(self.trivet("convert", self.file("in.h5ad.gz", gzip.compress(whole))).stdout, ENTRIES)

    def test_a_file_cut_short_is_an_error(self):
        whole = self.native(ENTRIES)
        for size in (0, 6, 13, 20, 29, 100, 511, 512, 516, 520, *range(600, len(whole), 1500), len(whole) - 1):
            with self.subTest(size=size):
                self.assert_fails(["convert", self.file("cut.h5ad", whole[:size])], "cut.h5ad")

    def test_a_changed_byte_gives_an_error_or_the_right_matrix(self):
        whole = self.native(ENTRIES)
        chance = random.Random(1)
        # Chance would seldom hit the checksum's line or HDF5's signature.
        places = [*range(32), *range(512, 520), *chance.sample(range(len(whole)), repeats(1000))]
        changes = [(at, whole[at] ^ chance.randrange(1, 256)) for at in places]

        def fault(change):
            at, byte = change
            name = self.file(f"{at}-{byte}.h5ad", whole[:at] + bytes([byte]) + whole[at + 1 :])
            command = [BIN / "trivet", "convert", name]
            done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=60, check=False)
            is_right = (done.returncode, done.stdout) == (0, ENTRIES.encode())
            is_refused = (done.returncode, done.stdout) == (1, b"") and name.encode() in done.stderr
            return None if is_right or is_refused else done

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self.assertEqual(list(filter(None, pool.map(fault, changes))), [])


if __name__ == "__main__":
    unittest.main()
