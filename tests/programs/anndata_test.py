"""anndata and h5py open what Trivet wrote, and Trivet opens what they wrote. `scripts/test --full` installs them."""

import json
import os
import random
import resource
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import sparse
from support import BIN, ProgramTest, table

ENORMOUS = 1 << 40


def sample(rows, cols):
    """Half of the cells are stored, and the keys are out of order."""
    chance = np.random.default_rng(1)
    data = anndata.AnnData(sparse.random(rows, cols, 0.5, "csr", random_state=chance))
    data.obs_names = [f"cell {i}" for i in chance.permutation(rows)]
    data.var_names = [f"gène{i}" for i in chance.permutation(cols)]
    return data


def cells(matrix, rows=None, cols=None):
    stored = sparse.coo_matrix(matrix)
    rows, cols = (list(range(n) if keys is None else keys) for keys, n in zip((rows, cols), stored.shape, strict=True))
    entries = zip(stored.row.tolist(), stored.col.tolist(), stored.data.tolist(), strict=True)
    return {(str(rows[row]), str(cols[col]), value) for row, col, value in entries}


def cells_of(data, layer=None):
    return cells(data.layers[layer] if layer else data.X, data.obs_names, data.var_names)


class ForeignTest(ProgramTest):
    def assert_same(self, found, expected):
        self.assertEqual((sorted(found - expected)[:3], sorted(expected - found)[:3]), ([], []))

    def assert_reads(self, expected, *arguments):
        lines = table(self.trivet("convert", *arguments).stdout)
        self.assert_same({(row, col, float(value)) for row, col, value in lines}, expected)
        self.assertEqual(len(lines), len(expected))

    def without(self, member):
        """A small AnnData file, open, in which `member` is yet to be made."""
        sample(4, 3).write_h5ad(self.folder / "in.h5ad")
        file = h5py.File(self.folder / "in.h5ad", "r+")
        del file[member]
        return file


class ExchangeTest(ForeignTest):
    def test_they_open_a_native_file(self):
        for shape in ((4, 3), (600, 500)):
            expected = cells_of(sample(*shape))
            self.file("in.tsv", "".join(f"{row}\t{col}\t{value}\n" for row, col, value in expected))
            for options, compression in (([], "gzip"), (["--no-compress"], None)):
                with self.subTest(shape=shape, options=options):
                    self.trivet("convert", "in.tsv", "-o", "out.h5ad", *options)
                    self.assert_same(cells_of(anndata.read_h5ad(self.folder / "out.h5ad")), expected)
                    backed = anndata.read_h5ad(self.folder / "out.h5ad", backed="r")
                    self.assert_same(cells_of(backed.to_memory()), expected)
                    backed.file.close()
                    with h5py.File(self.folder / "out.h5ad") as file:
                        values = file["X/values"]
                        self.assertEqual((values.compression, values.fletcher32), (compression, True))
                        self.assertEqual(values.id.get_num_chunks() > 1, shape[0] > 4)
                        arrays = (values[:], file["X/indices_1"][:], file["X/pointers_to_1"][:])
                        matrix = sparse.csr_matrix(
                            arrays, json.loads(file["X"].attrs["binsparse"])["binsparse"]["shape"]
                        )
                        keys = (file[f"{frame}/_index"].asstr()[:] for frame in ("obs", "var"))
                        self.assert_same(cells(matrix, *keys), expected)

    def test_pandas_reads_text(self):
        self.trivet("convert", self.file("in.tsv", "NA\tb, c\t2\n"), "-o", "out.csv")
        frame = pd.read_csv(self.folder / "out.csv", header=None, keep_default_na=False)
        self.assertEqual(frame.to_numpy().tolist(), [["NA", "b, c", 2]])

    def test_a_native_file_that_anndata_saved_again(self):
        self.trivet("convert", self.file("in.tsv", "a\tb\t2\nb\ta\t3\n"), "-o", "out.h5ad")
        anndata.read_h5ad(self.folder / "out.h5ad").write_h5ad(self.folder / "again.h5ad")
        self.assert_reads({("a", "b", 2), ("b", "a", 3)}, "again.h5ad")

    def test_each_form_and_compression_of_anndata(self):
        data = sample(300, 200)
        expected = cells_of(data)
        for form, matrix in {"csr": data.X, "csc": data.X.tocsc(), "dense": data.X.toarray()}.items():
            for compression in (None, "gzip", "lzf"):
                with self.subTest(form=form, compression=compression):
                    saved = anndata.AnnData(matrix, data.obs, data.var)
                    saved.write_h5ad(self.folder / "in.h5ad", compression=compression)
                    self.assert_reads(expected, "in.h5ad")
                    self.assert_reads(expected, "in.h5ad", "--memory", "1M", "--threads", 3)

    def test_repeated_cells_that_number_as_many_as_all_cells(self):
        for form in (sparse.csc_matrix, sparse.csr_matrix):
            data = anndata.AnnData(form(np.eye(2)))
            data.X = form(([1.0, 2, 3, 4], [0, 0, 1, 1], [0, 2, 4]), shape=(2, 2))
            data.write_h5ad(self.folder / "in.h5ad")
            for options in ([], ["--transpose"]):
                self.assert_lines(self.trivet("convert", "in.h5ad", *options), "0 0 3 / 1 1 7")

    def test_cells_of_one_name_are_merged_only_on_request(self):
        data = anndata.AnnData(np.array([[1.0], [2.0]]))
        data.obs_names = ["a", "a"]
        data.write_h5ad(self.folder / "in.h5ad")
        self.assert_fails(["convert", "in.h5ad"], "one name", "--repeats sum")
        self.assert_lines(self.trivet("convert", "in.h5ad", "--repeats", "sum"), "a 0 3")

    def test_layers(self):
        data = sample(30, 20)
        data.layers["counts"] = (data.X.toarray() * 9).astype(np.int32)
        data.layers["high"] = (data.X > 0.5).tocsc()
        data.layers["single"] = data.X.astype(np.float32)
        data.write_h5ad(self.folder / "in.h5ad")
        self.assert_reads(cells_of(data), "in.h5ad")
        for layer in ("counts", "high", "single"):
            for name in (layer, f"layers/{layer}"):
                self.assert_reads(cells_of(data, layer), "in.h5ad", "--dataset", name)
        self.assert_fails(["convert", "in.h5ad", "--dataset", "absent"], "in.h5ad", "layers/counts")

    def test_types_chunks_and_filters_of_h5py(self):
        values = np.random.default_rng(1).integers(0, 4, (150, 130))
        expected = cells(values)
        filters = [
            {},
            {"shuffle": True},
            {"compression": "gzip"},
            {"compression": "gzip", "shuffle": True, "fletcher32": True},
            {"compression": "lzf", "shuffle": True},
        ]
        for kind in ("<f8", ">f4", "<f2", ">i2", "u1"):
            for chunks in ((7, 3), (70, 64)):
                for options in filters:
                    with self.subTest(kind=kind, chunks=chunks, options=options):
                        with h5py.File(self.folder / "in.h5", "w") as file:
                            file.create_dataset("table", data=values.astype(kind), chunks=chunks, **options)
                        self.assert_reads(expected, "in.h5")


class OtherFilesTest(ForeignTest):
    def setUp(self):
        super().setUp()
        self.other = self.folder / "other.h5"
        with h5py.File(self.other, "w") as file:
            file["table"] = np.full((4, 3), 7.0)
            file["data"] = np.full(6, 7.0)
            file["keys"] = np.array([b"a", b"b", b"c", b"d"])

    def assert_not_followed(self):
        self.assert_fails(["convert", "in.h5ad"], "in.h5ad", "another file")
        # Opening a FIFO that has no writer would wait for ever.
        kept = self.other.rename(self.folder / "kept")
        os.mkfifo(self.other)
        try:
            self.assert_fails(["convert", "in.h5ad"], "in.h5ad", "another file", timeout=20)
        finally:
            kept.replace(self.other)

    def test_external_links(self):
        for member, target in (("X", "table"), ("X/data", "data"), ("obs/_index", "keys"), ("obs", "/")):
            with self.subTest(member):
                with self.without(member) as file:
                    file[member] = h5py.ExternalLink(self.other, target)
                self.assert_not_followed()

    def test_a_soft_link_through_an_external_one(self):
        with self.without("X") as file:
            file["uns/door"] = h5py.ExternalLink(self.other, "/")
            file["X"] = h5py.SoftLink("/uns/door/table")
        self.assert_not_followed()

    def test_external_storage(self):
        for member, shape, kind in (("X", (4, 3), "u1"), ("X/data", (6,), "u1"), ("obs/_index", (4,), "S2")):
            with self.subTest(member):
                with self.without(member) as file:
                    file.create_dataset(member, shape, kind, external=[(self.other, 0, 12)])
                self.assert_not_followed()

    def test_virtual_datasets(self):
        for member, target, shape in (("X", "table", (4, 3)), ("X/data", "data", (6,))):
            with self.subTest(member):
                layout = h5py.VirtualLayout(shape, "f8")
                layout[:] = h5py.VirtualSource(self.other, target, shape)
                with self.without(member) as file:
                    file.create_virtual_dataset(member, layout)
                self.assert_not_followed()


class DamageTest(ForeignTest):
    def assert_refused_quickly(self):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
            resource.setrlimit(resource.RLIMIT_CPU, (2, 2))

        arguments = ["convert", "in.h5ad", "--memory", "64M", "--threads", 2]
        message = self.trivet(*arguments, status=1, preexec_fn=cap, timeout=20).stderr
        self.assertIn("in.h5ad: ", message)
        self.assertNotIn("HDF5 cannot read", message)  # what the command says when its reader dies at a cap

    def test_a_changed_byte_is_no_crash(self):
        sample(30, 20).write_h5ad(self.folder / "whole.h5ad", compression="gzip")
        whole = (self.folder / "whole.h5ad").read_bytes()
        chance = random.Random(1)
        places = chance.sample([at for at in range(len(whole)) if any(whole[at : at + 4])], 150)  # not the padding
        changes = [(at, whole[at] ^ chance.randrange(1, 256)) for at in places]

        def fault(change):
            at, byte = change
            name = self.file(f"{at}-{byte}.h5ad", whole[:at] + bytes([byte]) + whole[at + 1 :])
            command = [BIN / "trivet", "convert", name, "-q"]
            done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=60, check=False)
            is_refused = done.returncode == 1 and name.encode() in done.stderr.partition(b"\n")[0]
            return None if (done.returncode == 0 or is_refused) and b"HDF5-DIAG" not in done.stderr else done

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self.assertEqual(list(filter(None, pool.map(fault, changes))), [])

    def test_enormous_datasets(self):
        claims = [
            ("X", (1 << 20, 1 << 20), "f8"),
            ("X/data", (ENORMOUS,), "f8"),
            ("X/indptr", (ENORMOUS,), "i8"),
            ("obs/_index", (ENORMOUS,), h5py.string_dtype()),
            ("obs/_index", (250_000_000,), "S1"),
        ]
        for member, shape, kind in claims:
            with self.subTest(member, shape=shape):
                with self.without(member) as file:
                    file.create_dataset(member, shape, kind, chunks=True)
                self.assert_refused_quickly()

    def test_enormous_shapes(self):
        for cols in (2_000_000_000, ENORMOUS):
            with self.subTest(cols=cols):
                with self.without("var") as file:
                    file["X"].attrs["shape"] = (4, cols)
                self.assert_refused_quickly()

    def test_very_many_keys_that_were_never_written(self):
        with self.without("var/_index") as file:
            file["X"].attrs["shape"] = (4, 250_000_000)
            file.create_dataset("var/_index", (250_000_000,), "S1", chunks=True)
        self.assert_refused_quickly()


if __name__ == "__main__":
    unittest.main()
