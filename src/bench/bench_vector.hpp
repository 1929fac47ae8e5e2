#pragma once

#include "bench/bench.hpp"
#include "casefile/case.hpp"

namespace weft::bench {

/// `weft bench` for a case of one elastic solid or one flow: its matrix and its residual. Collective.
void bench_vector(const Comm& comm, const BenchRequest& request, const casefile::Case& input);

}  // namespace weft::bench
