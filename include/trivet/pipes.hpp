#pragma once

// Everything for jobs on pipes of records. Link `trivet::pipes`.

#include "trivet/base/codec.hpp"
#include "trivet/base/error.hpp"
#include "trivet/base/key.hpp"
#include "trivet/engine/engine.hpp"
#include "trivet/io/words.hpp"
#include "trivet/job/job.hpp"
#include "trivet/job/job_test.hpp"
#include "trivet/job/script.hpp"
#include "trivet/pipe/combinatorics.hpp"
#include "trivet/pipe/grouped.hpp"
#include "trivet/pipe/sketches.hpp"
#include "trivet/pipe/table.hpp"
