#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "physics/lines.hpp"
#include "physics/named_report.hpp"
#include "physics/scalar/flows.hpp"

namespace weft::physics {

/// The numbers that a case asks of its solution: flows, named reports and lines. Making one refuses any that
/// the mesh does not have. Every call is collective.
class Reports {
 public:
  explicit Reports(const Discretisation& system);

  /// The summary's fields from "inflow" to "lines".
  nlohmann::ordered_json summary(const Solution& solution) const;

  /// A row of `history.csv`. Every solution gives the same titles.
  struct Row {
    std::vector<std::string> titles;
    std::vector<double> values;
  };
  Row history_row(const Solution& solution) const;

  /// The text of each line's file, by its name.
  std::map<std::string, std::string> lines(const Solution& solution) const;
  const std::vector<NamedReport>& named() const { return requests_; }

 private:
  fem::Snapshot snapshot(const Solution& solution) const;
  nlohmann::ordered_json measured(const Solution& solution) const;

  const Discretisation& system_;
  const Problem& problem_;
  Flows flows_;
  std::vector<NamedReport> requests_;
  std::vector<SampledLine> lines_;
  mutable std::vector<double> volumes_;  ///< by label
};

}  // namespace weft::physics
