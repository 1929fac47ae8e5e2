#include "physics/mesh_summary.hpp"

#include <nlohmann/json.hpp>

namespace weft::physics {
namespace {

nlohmann::ordered_json summary_of(int dimension, GlobalIndex vertices, const mesh::Tallies& tallies,
                                  Index bodies) {
  const auto measures = [](const std::map<std::string, mesh::Tally>& groups) {
    nlohmann::json result = nlohmann::json::object();
    for (const auto& [title, group] : groups) result[title] = group.measure;
    return result;
  };
  return {{"dimension", dimension},
          {"vertices", vertices},
          {"cells", static_cast<GlobalIndex>(tallies.cells.elements)},
          {"volume", tallies.cells.measure},
          {"parts", bodies},
          {"regions", measures(tallies.regions)},
          {"boundaries", measures(tallies.boundaries)}};
}

}  // namespace

nlohmann::ordered_json mesh_summary(const LoadedMesh& loaded) {
  return mesh_summary(loaded.domain.comm, loaded.domain.mesh, loaded.bodies.count);
}

nlohmann::ordered_json mesh_summary(const Comm& comm, const mesh::Mesh& mesh, Index bodies) {
  return summary_of(mesh.dimension, comm.sum<GlobalIndex>(mesh.owned), mesh::tally(comm, mesh), bodies);
}

nlohmann::ordered_json layout_summary(const LoadedMesh& loaded, const mesh::Tallies& measures,
                                      const casefile::Case& input) {
  nlohmann::ordered_json mesh =
      summary_of(loaded.domain.mesh.dimension, loaded.domain.total_rows, measures, loaded.bodies.count);
  for (const casefile::Patch& boundary : input.boundaries) {
    if (boundary.is_own()) mesh["boundaries"].erase(boundary.name);
  }
  return {
      {"mesh", std::move(mesh)},
      {"partition", {{"imbalance", loaded.balance.imbalance}, {"replication", loaded.balance.replication}}}};
}

}  // namespace weft::physics
