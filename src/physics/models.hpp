#pragma once

#include <nlohmann/json.hpp>

#include "physics/march.hpp"
#include "physics/run.hpp"

namespace weft {

struct ModelResults {  // NOLINT(bugprone-exception-escape): of the JSON library's own destructor
  nlohmann::ordered_json summary;
  Effort effort;
};

/// Sets up the model that a case names and runs it or, in a dry run, checks it. `checkpoint` may be empty.
/// Collective.
ModelResults run_model(const RunRequest& request, Case& given, const Resources& resources,
                       const std::filesystem::path& checkpoint, Course& course);

}  // namespace weft
