#pragma once

// Everything for matrices, and the pipes beneath them. Link `trivet::matrix`.

#include "trivet/algebra/matrix.hpp"
#include "trivet/algebra/operators.hpp"
#include "trivet/algebra/row_view.hpp"
#include "trivet/algebra/sources.hpp"
#include "trivet/algorithms/cohesion.hpp"
#include "trivet/algorithms/groups.hpp"
#include "trivet/algorithms/kmeans.hpp"
#include "trivet/algorithms/paths.hpp"
#include "trivet/algorithms/ranking.hpp"
#include "trivet/algorithms/similarity.hpp"
#include "trivet/algorithms/svd.hpp"
#include "trivet/algorithms/tfidf.hpp"
#include "trivet/pipes.hpp"
