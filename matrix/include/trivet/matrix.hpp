#pragma once

// Everything for matrices, and the pipes beneath them. Link `trivet::matrix`.

#include "trivet/algebra/matrix.hpp"
#include "trivet/algebra/operators.hpp"
#include "trivet/algebra/sources.hpp"
#include "trivet/algorithms/cosine.hpp"
#include "trivet/algorithms/pagerank.hpp"
#include "trivet/pipes.hpp"
