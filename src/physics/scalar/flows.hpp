#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "physics/scalar/dirichlet_flows.hpp"
#include "physics/scalar/nodal_flows.hpp"

namespace weft::physics {

/// What crosses the boundaries, the contacts and the inner surfaces of a case. Every call is collective.
class Flows {
 public:
  explicit Flows(const Discretisation& system);

  /// The summary's "inflow" and, where the case has them, "advected", "bulk", "absorbed", "contacts" and
  /// "through". Each call gives the same names, and a bulk value is NaN where nothing flows.
  nlohmann::ordered_json of(const Solution& solution) const;

 private:
  /// Some facets that a flow may cross.
  struct Crossing {
    std::vector<Index> labels;
    double sign;  ///< 1 for what enters the cells behind them, and -1 for what leaves
  };

  void find_crossings();
  void sample_flow(const Solution& solution,
                   const std::function<void(const fem::SideSample&, const Point&)>& take) const;
  nlohmann::ordered_json inflows(const Solution& solution) const;
  void add_absorbed(const Solution& solution, nlohmann::ordered_json& summary) const;
  void add_advected(const Solution& solution, nlohmann::ordered_json& summary) const;

  const Discretisation& system_;
  const Problem& problem_;
  std::optional<DirichletFlows> dirichlet_;
  std::optional<NodalFlows> nodal_;
  std::map<std::string, Crossing> crossings_;
  std::vector<mesh::CellSide> crossed_sides_;
  fem::Formulas carried_;  ///< the velocity, the heat, the capacity and u
  Array<Point> flow_;
};

}  // namespace weft::physics
