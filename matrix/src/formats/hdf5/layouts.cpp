// Recognizing AnnData, 10x, Binsparse, MATLAB 7.3 and plain datasets by their names and attributes.

#include "formats/hdf5/layouts.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "trivet/io/shown.hpp"

namespace trivet::detail {
namespace {

using Form = StoredMatrix::Form;

std::string inside(const std::string& group, std::string_view name) {
  return group.empty() ? std::string(name) : fmt::format("{}/{}", group, name);
}

class Finder {
 public:
  explicit Finder(const Hdf5Reader& reader)
      : reader_(reader), tree_(reader.tree()), is_anndata_(has("obs") && has("var")) {}

  [[nodiscard]] StoredMatrix find(std::string wanted) const {
    wanted.erase(0, wanted.find_first_not_of('/'));
    wanted.erase(wanted.find_last_not_of('/') + 1);
    std::vector<std::string> all;
    std::vector<std::string> matching;
    for (const auto& [path, object] : tree_) {
      if (!is_matrix(path, object)) continue;
      if (path == (wanted.empty() && is_anndata_ ? "X" : wanted) && !path.empty()) return describe(path, object);
      all.push_back(path);
      if (wanted.empty() || path.ends_with("/" + wanted) || path == wanted + "/X") matching.push_back(path);
    }
    // Beside a sparse matrix, plain tables are taken to say something about it.
    const auto is_sparse = [&](const std::string& path) {
      return !tree_.at(path).dataset && !tree_.at(path).texts.contains("MATLAB_class");
    };
    if (wanted.empty() && !is_anndata_ && std::ranges::any_of(matching, is_sparse))
      std::erase_if(matching, std::not_fn(is_sparse));
    if (matching.size() == 1) return describe(matching[0], tree_.at(matching[0]));
    if (all.empty())
      throw reader_.error(
          "this HDF5 file holds no matrix that Trivet knows\n  it reads AnnData, 10x, Binsparse, MATLAB 7.3 and "
          "datasets of two dimensions");
    constexpr std::size_t most_named = 30;
    if (all.size() > most_named) all.resize(most_named);
    for (std::string& path : all) path = in_quotes(path.empty() ? "/" : path);
    throw reader_.error(
        fmt::format("{}\n  pick one with --dataset: {}",
                    matching.empty() ? "the file has no matrix " + in_quotes(wanted) : "the file has several matrices",
                    fmt::join(all, ", ")));
  }

 private:
  [[nodiscard]] bool has(const std::string& path) const { return tree_.contains(path); }

  [[nodiscard]] static bool is_scipy(const Hdf5Object& object) {
    return object.text("encoding-type") == "csr_matrix" || object.text("encoding-type") == "csc_matrix" ||
           object.texts.contains("h5sparse_format");
  }
  [[nodiscard]] bool is_tenx(const std::string& path) const {
    return has(inside(path, "barcodes")) && has(inside(path, "indptr"));
  }

  [[nodiscard]] bool is_matrix(const std::string& path, const Hdf5Object& object) const {
    if (path.starts_with('#')) return false;  // MATLAB's own
    if (!object.dataset)
      return is_scipy(object) || is_tenx(path) || object.texts.contains("binsparse") ||
             object.numbers.contains("MATLAB_sparse");
    const std::size_t slash = path.rfind('/');
    const std::string parent = slash == std::string::npos ? "" : path.substr(0, slash);
    if (has(parent) && is_matrix(parent, tree_.at(parent))) return false;
    const std::string kind = object.text("MATLAB_class");
    if (!kind.empty())
      return kind != "char" && kind != "cell" && kind != "struct" &&
             object.dataset->values != Hdf5Dataset::Values::other;
    return object.dataset->rank == 2 && object.dataset->has_numbers();
  }

  [[nodiscard]] StoredMatrix describe(const std::string& path, const Hdf5Object& object) const {
    StoredMatrix matrix = object.texts.contains("MATLAB_class") ? matlab(path, object)
                          : object.dataset
                              ? StoredMatrix{.format = "HDF5", .shape = reader_.dataset(path).size, .values = path}
                          : is_scipy(object) ? scipy(path, object)
                          : is_tenx(path)    ? tenx(path)
                                             : binsparse(path, object);
    if (is_anndata_) name_by_frames(path, matrix);
    matrix.format = tree_.at("").numbers.contains("trivet-format") ? "native file"
                    : path.empty()                                 ? matrix.format
                                                                   : matrix.format + ", " + in_quotes(path);
    return matrix;
  }

  [[nodiscard]] Extent shape_from(const std::vector<std::int64_t>& sides) const {
    if (sides.size() != 2 || sides[0] < 0 || sides[1] < 0) throw reader_.malformed("the matrix has no proper shape");
    return {static_cast<std::uint64_t>(sides[0]), static_cast<std::uint64_t>(sides[1])};
  }

  [[nodiscard]] static StoredMatrix compressed(const std::string& format, const std::string& path, Axis major,
                                               Extent shape) {
    return {format, Form::compressed,       major, shape, inside(path, "data"), inside(path, "indptr"),
            {},     inside(path, "indices")};
  }

  [[nodiscard]] StoredMatrix scipy(const std::string& path, const Hdf5Object& object) const {
    const bool is_old = object.texts.contains("h5sparse_format");
    const auto shape = object.numbers.find(is_old ? "h5sparse_shape" : "shape");
    const std::string kind = object.text(is_old ? "h5sparse_format" : "encoding-type");
    if (!kind.starts_with("csr") && !kind.starts_with("csc"))
      throw reader_.malformed("the sparse format " + in_quotes(kind) + " is unknown");
    return compressed("HDF5", path, kind.starts_with("csr") ? row_axis : col_axis,
                      shape_from(shape == object.numbers.end() ? std::vector<std::int64_t>() : shape->second));
  }

  [[nodiscard]] StoredMatrix tenx(const std::string& path) const {
    const Buffer<std::int64_t> sides = reader_.read<std::int64_t>(inside(path, "shape"), 0, 2);
    StoredMatrix matrix = compressed("10x", path, col_axis, shape_from({sides.begin(), sides.end()}));
    matrix.keys = {KeySource{inside(path, has(inside(path, "features")) ? "features/id" : "genes")},
                   KeySource{inside(path, "barcodes")}};
    return matrix;
  }

  [[nodiscard]] StoredMatrix matlab(const std::string& path, const Hdf5Object& object) const {
    StoredMatrix matrix{.format = "MATLAB", .major = col_axis, .keys = {KeySource{.first = 1}, KeySource{.first = 1}}};
    if (object.numbers.contains("MATLAB_sparse")) {
      matrix.form = Form::compressed;
      matrix.pointers = inside(path, "jc");
      matrix.shape = shape_from({object.numbers.at("MATLAB_sparse")[0],
                                 static_cast<std::int64_t>(reader_.dataset(matrix.pointers).count()) - 1});
      matrix.minors = inside(path, "ir");
      matrix.values = has(matrix.minors) ? inside(path, "data") : "";
      matrix.has_spare_room = true;
    } else if (object.numbers.contains("MATLAB_empty")) {
      const Buffer<std::int64_t> sides = reader_.read<std::int64_t>(path, 0, 2);
      matrix.shape = shape_from({sides.begin(), sides.end()});
    } else {
      matrix.shape = {reader_.dataset(path).size[1], reader_.dataset(path).size[0]};
      matrix.values = path;
    }
    return matrix;
  }

  [[nodiscard]] StoredMatrix binsparse(const std::string& path, const Hdf5Object& object) const {
    constexpr std::ptrdiff_t most_brackets = 1000;
    const std::string text = object.text("binsparse");
    try {
      if (std::ranges::count_if(text, [](char c) { return c == '[' || c == '{'; }) > most_brackets)
        throw reader_.malformed("the Binsparse description is nested too deep");
      const nlohmann::json whole = nlohmann::json::parse(text);
      return binsparse_matrix(path, whole.at("binsparse"));
    } catch (const nlohmann::json::exception&) {
      throw reader_.malformed("the Binsparse description is incomplete, or no JSON");
    }
  }

  [[nodiscard]] StoredMatrix binsparse_matrix(const std::string& path, const nlohmann::json& json) const {
    const std::string format = json.at("format").is_string() ? json.at("format").get<std::string>() : "custom";
    const auto values = json.at("data_types").at("values").get<std::string>();
    const std::string structure = json.value("structure", "general");
    const bool is_vector = format == "DVEC" || format == "CVEC";
    auto sides = json.at("shape").get<std::vector<std::int64_t>>();
    if (is_vector) sides.insert(sides.begin(), 1);
    StoredMatrix matrix{.format = "Binsparse " + format,
                        .major = format.ends_with('C') && !is_vector ? col_axis : row_axis,
                        .shape = shape_from(sides),
                        .values = inside(path, "values"),
                        .has_one_value = values.starts_with("iso[")};
    if (format == "CSR" || format == "CSC" || format == "DCSR" || format == "DCSC") {
      matrix.form = Form::compressed;
      matrix.pointers = inside(path, "pointers_to_1");
    } else if (format == "COO" || format == "COOR" || format == "COOC" || format == "CVEC") {
      matrix.form = Form::coordinates;
    } else if (format != "DMAT" && format != "DMATR" && format != "DMATC" && format != "DVEC") {
      throw reader_.error("Trivet does not read the Binsparse format " + in_quotes(format) +
                          "\n  save it as CSR or COO");
    }
    if (values.contains("complex"))
      throw reader_.error("the values are complex\n  save their real parts or magnitudes");
    matrix.minors = inside(path, is_vector ? "indices_0" : "indices_1");
    if (format.starts_with("DC") || format.starts_with("COO")) matrix.majors = inside(path, "indices_0");
    if (json.value("fill", false)) matrix.fill = inside(path, "fill_value");
    matrix.symmetry = structure.starts_with("skew_symmetric_")                                     ? Symmetry::skew
                      : structure.starts_with("symmetric_") || structure.starts_with("hermitian_") ? Symmetry::symmetric
                                                                                                   : Symmetry::general;
    if (matrix.symmetry == Symmetry::general ? structure != "general"
                                             : matrix.shape[0] != matrix.shape[1] || matrix.form == Form::dense)
      throw reader_.malformed("the structure " + in_quotes(structure) + " is unknown, or does not fit the matrix");
    return matrix;
  }

  /// The index of one of AnnData's data frames.
  [[nodiscard]] KeySource index_of(const std::string& frame) const {
    if (!has(frame)) throw reader_.malformed(in_quotes(frame) + " is missing");
    if (tree_.at(frame).dataset) {
      const std::vector<std::string>& members = reader_.dataset(frame).members;
      if (members.empty()) throw reader_.malformed(in_quotes(frame) + " has no index");
      return {frame, std::ranges::contains(members, "index") ? "index" : members[0]};
    }
    const std::string index =
        inside(frame, tree_.at(frame).texts.contains("_index") ? tree_.at(frame).text("_index") : "_index");
    if (has(inside(index, "categories"))) return {.path = inside(index, "categories"), .codes = inside(index, "codes")};
    return has(inside(index, "values")) ? KeySource{.path = inside(index, "values"), .mask = inside(index, "mask")}
                                        : KeySource{index};
  }

  void name_by_frames(const std::string& path, StoredMatrix& matrix) const {
    struct Place {
      std::string_view prefix, rows, cols;
    };
    constexpr std::array places = {Place{"X/", "obs", "var"},         Place{"layers/", "obs", "var"},
                                   Place{"raw/X/", "obs", "raw/var"}, Place{"raw.X/", "obs", "raw.var"},
                                   Place{"obsp/", "obs", "obs"},      Place{"varp/", "var", "var"},
                                   Place{"obsm/", "obs", ""},         Place{"varm/", "var", ""}};
    matrix.format = "AnnData";
    for (const auto& [prefix, rows, cols] : places) {
      if ((path + "/").starts_with(prefix))
        matrix.keys = {index_of(std::string(rows)), cols.empty() ? KeySource{} : index_of(std::string(cols))};
    }
  }

  const Hdf5Reader& reader_;
  const Hdf5Tree& tree_;
  bool is_anndata_;
};

}  // namespace

StoredMatrix find_matrix(const Hdf5Reader& reader, const std::string& wanted) { return Finder(reader).find(wanted); }

}  // namespace trivet::detail
