#define BOOST_TEST_MODULE trivet
#include <boost/test/unit_test.hpp>

#include "trivet/engine/engine.hpp"

namespace {

/// Real threads, however few cores there are.
struct EightThreads {
  trivet::ThreadLimit limit{8};
};

}  // namespace

BOOST_TEST_GLOBAL_FIXTURE(EightThreads);
