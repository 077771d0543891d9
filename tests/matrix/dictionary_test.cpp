// Dictionaries in both forms, against sets of strings.

#include <set>

#include "support/testing.hpp"
#include "trivet/matrix.hpp"

using namespace trivet;
using testing::Random;

BOOST_AUTO_TEST_SUITE(dictionary_test)

using namespace trivet::detail;

namespace {

using Keys = std::set<std::string>;

/// Runs of integers. Kind 0 is compact, 1 has another head, and 2 is not compact.
Keys random_keys(Random& random, int kind, int count) {
  Keys keys;
  for (std::int64_t number = 0; std::ssize(keys) < count; number += random.below(50) == 0 ? random.below(9) : 1)
    keys.insert(encoded(number + (kind == 1 ? std::int64_t{1} << 32 : 0)));
  if (kind == 2) keys.insert(encoded(std::int64_t{5}) + "x");
  return keys;
}

DictionaryPtr dictionary_of(const Keys& keys) {
  Texts texts;
  for (const std::string& key : keys) texts.push_back(key);
  return Dictionary::of(std::move(texts)).dictionary;
}

Keys keys_of(const Dictionary& dictionary) {
  Keys keys;
  for (std::size_t id = 0; id < dictionary.size(); ++id) {
    BOOST_REQUIRE(dictionary.key(id) == dictionary.keys()[id]);
    keys.insert(keys.end(), dictionary.key(id));
  }
  return keys;
}

void check_pair(const Keys& first, const Keys& second) {
  const DictionaryPtr a = dictionary_of(first);
  const DictionaryPtr b = dictionary_of(second);
  const std::vector<std::string> others(second.begin(), second.end());
  const Array<std::uint32_t> ids = a->ids_in(*b);
  const Buffer<std::uint32_t> places = a->places_in(*b, false);
  const Array<std::uint32_t> later = a->ids_in(*b, a->size() / 2, a->size() / 3);
  BOOST_CHECK(std::equal(later.begin(), later.end(), ids.data() + a->size() / 2));
  bool agree = true;
  for (std::size_t id = 0; const std::string& key : first) {
    const auto place = static_cast<std::uint32_t>(std::ranges::lower_bound(others, key) - others.begin());
    agree &= places[id] == place && ids[id] == (second.contains(key) ? place : no_id) && b->find(key) == ids[id];
    ++id;
  }
  BOOST_CHECK(agree);
  Keys both = first;
  both.insert(second.begin(), second.end());
  BOOST_CHECK(unite(a, b)->equals(*dictionary_of(both)) && keys_of(*unite(a, b)) == both);
}

}  // namespace

BOOST_AUTO_TEST_CASE(any_two_align_and_unite_as_sets_do) {
  Random random(70);
  for (int kinds = 0; kinds < 9; ++kinds) {
    for (const auto& [left, right] : {std::pair(0, 5), {5, 0}, {3, 900}, {700, 800}, {kinds < 3 ? 40000 : 9, 35000}})
      check_pair(random_keys(random, kinds % 3, left), random_keys(random, kinds / 3, right));
  }
}

BOOST_AUTO_TEST_CASE(a_subset_and_a_copy_equal_the_dictionary_of_their_keys) {
  Random random(71);
  for (const int kind : {0, 2}) {
    const DictionaryPtr all = dictionary_of(random_keys(random, kind, 100));
    BOOST_TEST(all->head().empty() == (kind == 2));
    Buffer<std::uint32_t> ids;
    for (const std::uint32_t id : {90U, 20U, 90U, 40U}) ids.push_back(id);
    const DictionaryPtr used = only_used(all, ids);
    BOOST_CHECK(std::ranges::equal(ids, std::array{2U, 0U, 2U, 1U}));
    BOOST_CHECK(used->equals(*dictionary_of({all->key(20), all->key(40), all->key(90)})));

    Buffer<char> bytes;
    Encoder out(bytes);
    all->encode(out);
    Decoder in({bytes.data(), bytes.size()});
    BOOST_CHECK(keys_of(*Dictionary::decode(in)) == keys_of(*all));
  }
}

BOOST_AUTO_TEST_CASE(records_keep_their_integer_keys_however_those_are_spread) {
  Random random(72);
  for (const std::int64_t gap : {1L, 1000L, 40000L}) {
    std::vector<Entry<std::int64_t, Key>> records;
    std::map<std::pair<std::int64_t, Key>, double> cells;
    for (int i = 0; i < 9000; ++i) {  // keys that are not compact come late
      const Key col = i == 7000 ? Key("text") : Key(900 + random.below(50));
      records.push_back({i == 8000 && gap > 1 ? -1 : gap * random.below(100000), col, 1});
      ++cells[{records.back().row, col}];
    }
    decltype(records) expected;
    for (const auto& [cell, count] : cells) expected.push_back({cell.first, cell.second, count});
    for (const std::size_t partitions : {1, 3})
      BOOST_CHECK(Engine({.partitions = partitions}).run(to_matrix(from_values(records)).collect()) == expected);
  }
}

BOOST_AUTO_TEST_SUITE_END()
