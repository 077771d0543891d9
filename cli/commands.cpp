#include <fmt/core.h>

#include <tuple>

#include "request.hpp"
#include "trivet/matrix.hpp"

namespace trivet::cli {
namespace {

using Semirings =
    std::tuple<PlusTimes<double>, MinPlus<double>, MaxPlus<double>, MaxTimes<double>, MaxMin<double>, OrAnd<double>>;
using Ordinary = PlusTimes<double>;

template <class S>
using Keyed = Matrix<Key, Key, double, S>;

void tell(const std::string& text) { std::fputs(text.c_str(), stderr); }

class Runner {
 public:
  Runner(Job& job, const Request& request)
      : job_(job), request_(request), paths_(request.inputs.begin(), request.inputs.end()) {
    if (request.inputs.back() == request.inputs.front()) paths_.erase(paths_.begin() + 1, paths_.end());
  }

  Status run() {
    job_.engine().run(check_writable(request_.output));
    if (request_.command == Command::pagerank) return rank();
    if (request_.command == Command::normalize) {
      const Keyed<Ordinary> a = read<Ordinary>().front();
      write(request_.by_cols ? a.normalize_cols(request_.norm) : a.normalize_rows(request_.norm));
    } else {
      const std::string name = choose_semiring();
      std::apply([&]<class... S>(S...) { ((name == S::name ? compute<S>() : void()), ...); }, Semirings{});
    }
    return done;
  }

 private:
  template <class S>
  [[nodiscard]] ReadOptions reporting(ReadOptions options) const {
    if (!request_.quiet)
      options.on_read = [options](const ReadAccount& account) { tell(describe(account, options, S::name)); };
    return options;
  }

  template <class S>
  [[nodiscard]] std::vector<Keyed<S>> read() const {
    std::vector<Keyed<S>> matrices;
    matrices.reserve(paths_.size());
    for (const InputPath& path : paths_)
      matrices.push_back(read_matrix<Key, Key, double, S>(path, reporting<S>(request_.read)));
    if (request_.nodes) {
      const ReadOptions one_key_a_line = {.text = {.fields = {"1"}, .separator = '\t'}, .binary = true};
      const auto nodes = read_vector<Key, double, S>(*request_.nodes, reporting<S>(one_key_a_line));
      for (Keyed<S>& matrix : matrices) matrix = matrix.with_nodes(nodes);
    }
    return matrices;
  }

  [[nodiscard]] WriteOptions header(std::vector<std::string> names) const {
    return {request_.write_header ? std::move(names) : std::vector<std::string>()};
  }

  template <class S>
  void write(Keyed<S> result) {
    if (request_.top)
      result = S::one() < S::zero() ? result.bottom_per_row(*request_.top) : result.top_per_row(*request_.top);
    job_.run(result.write(request_.output, header({"row", "col", "value"})));
  }

  template <class S>
  void compute() {
    const std::vector<Keyed<S>> matrices = read<S>();
    const Keyed<S>& a = matrices.front();
    write(request_.command == Command::multiply    ? a * matrices.back()
          : request_.command == Command::transpose ? a.transpose()
                                                   : a);
  }

  /// The semiring that was asked for, or else the one that the native inputs were written under.
  std::string choose_semiring() {
    if (request_.semiring) return *request_.semiring;
    const std::vector<std::string> known = semiring_names();
    std::optional<std::string> chosen;
    for (std::size_t i = 0; i < paths_.size(); ++i) {
      const std::optional<std::string> stored = job_.engine().run(stored_semiring(paths_[i]));
      if (!stored) continue;
      if (std::ranges::find(known, *stored) == known.end() || chosen.value_or(*stored) != *stored) {
        throw Error(fmt::format("{}: the file was written under the semiring {}\n  say which to use with --semiring",
                                request_.inputs[i], shown(*stored)));
      }
      chosen = stored;
    }
    return chosen.value_or(Ordinary::name);
  }

  Status rank() {
    PageRankOptions<Key> options{.damping = request_.damping,
                                 .tolerance = request_.tolerance,
                                 .max_steps = request_.max_steps,
                                 .steps = request_.steps};
    std::vector<std::pair<Key, double>> seeds;
    seeds.reserve(request_.seeds.size());
    for (const std::string& seed : request_.seeds) seeds.emplace_back(seed, 1);
    if (!seeds.empty()) options.seeds = to_vector(from_values(seeds), Repeats::first);

    const PageRank<Key> rank = pagerank(job_.engine(), read<Ordinary>().front(), options);
    job_.run(rank.scores.write_ranking(request_.output, request_.top, header({"node", "score"})));
    const std::string steps = fmt::format("{} step{}; the last changed the scores by {:.2g}", rank.steps,
                                          rank.steps == 1 ? "" : "s", rank.change);
    if (!rank.converged && !request_.steps) {
      tell(fmt::format("trivet: PageRank did not converge in {}\n  raise --max-steps or --tolerance\n", steps));
      return not_converged;
    }
    if (!request_.quiet && rank.steps > 0) tell(fmt::format("PageRank took {}\n", steps));
    return done;
  }

  Job& job_;
  const Request& request_;
  std::vector<InputPath> paths_;  ///< one, where both operands are the same input
};

}  // namespace

std::vector<std::string> semiring_names() {
  return std::apply([]<class... S>(S...) { return std::vector<std::string>{S::name...}; }, Semirings{});
}

Status run_command(Job& job, const Request& request) {
  if (request.nodes == "-" && std::ranges::count(request.inputs, "-") > 0) {
    throw UsageError("standard input can be read only once\n  give --nodes a file");
  }
  return Runner(job, request).run();
}

}  // namespace trivet::cli
