#include <nlohmann/json.hpp>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "bench/bench.hpp"
#include "mesh/curves.hpp"
#include "partition/metis.hpp"
#include "partition/multilevel.hpp"
#include "physics/meshing.hpp"

namespace weft::bench {
namespace {

using Json = nlohmann::ordered_json;

/// The part of each vertex, with clusters of so many vertices: as a run would have it, or from METIS alone.
Array<int> partition(const mesh::Mesh& mesh, const Array<Index>& place_on_curve, Index size, int parts,
                     bool as_in_run) {
  const Index clusters = (mesh.owned + size - 1) / size;
  const auto cluster_of = [&](Index vertex) { return place_on_curve[vertex] / size; };
  const partition::ClusterGraph graph(Comm(MPI_COMM_SELF), clusters,
                                      partition::find_links(mesh.cells(), clusters, cluster_of));
  const std::vector<double> sizes(parts, 1.0);
  const auto cells = [&](const Array<int>& proposed) {
    return partition::cells_by_part(mesh.cells(), parts,
                                    [&](Index vertex) { return proposed[cluster_of(vertex)]; });
  };
  const Array<int> of_cluster = as_in_run ? partition::split_clusters(graph, sizes, cells)
                                          : copied(partition::split_by_metis(graph, sizes));
  return tabulated(mesh.owned, [&](Index vertex) { return of_cluster[cluster_of(vertex)]; });
}

Json quality_of(const partition::Domain& domain, const Array<int>& part_of, int parts) {
  const std::vector<double> cells =
      partition::cells_by_part(domain.mesh.cells(), parts, [&](Index vertex) { return part_of[vertex]; });
  std::vector<double> ghosts(parts, 0);
  std::vector<std::vector<int>> neighbours(parts);
  std::vector<Index> last_ghost(parts, -1);
  double distinct = 0;
  for (const mesh::Block<Index>& block : domain.mesh.cells()) distinct += block.size();
  for (Index vertex = 0; vertex < domain.mesh.owned; ++vertex) {
    for (const Index other : domain.pattern.diagonal[vertex]) {
      const int part = part_of[other];
      if (part == part_of[vertex] || std::exchange(last_ghost[part], vertex) == vertex) continue;
      ++ghosts[part];
      if (std::ranges::count(neighbours[part], part_of[vertex]) == 0)
        neighbours[part].push_back(part_of[vertex]);
    }
  }
  const auto mean = [&](const std::vector<double>& counts) {
    return std::accumulate(counts.begin(), counts.end(), 0.0) / parts;
  };
  return {{"imbalance", std::ranges::max(cells) / mean(cells)},
          {"replication", mean(cells) * parts / distinct - 1},
          {"mean_ghosts", mean(ghosts)},
          {"most_ghosts", std::lround(std::ranges::max(ghosts))},
          {"most_neighbours", std::ranges::max_element(neighbours, {}, std::ranges::size)->size()}};
}

}  // namespace

void bench_partition(const Comm& comm, const BenchRequest& request) {
  if (comm.size() > 1)
    throw InputError("--parts compares with METIS on the whole mesh, so run it on one rank.");
  Json rows = Json::array();
  {
    const WithoutReport quiet;
    const casefile::Case input = casefile::load_case(comm, request.case_file, request.overrides);
    start_threads(comm, request.resources.threads);
    Timings timings(comm);
    const partition::Domain domain = physics::load_mesh(comm, input.mesh, timings).domain;
    Array<std::uint64_t> keys = mesh::hilbert_keys(domain.mesh.bounds, domain.mesh.points);
    const Array<Index> places = inverted(sort_keys(keys));
    for (const int parts : request.parts) {
      if (parts > domain.total_rows)
        throw InputError("--parts {}: the mesh has only {} vertices. Raise mesh.refine.", parts,
                         domain.total_rows);
      const auto size = static_cast<Index>(request.cluster_size.value_or(
          partition::cluster_size(domain.total_rows, parts, partition::clusters_per_rank)));
      Json& row = rows.emplace_back(
          Json{{"parts", parts}, {"vertices_a_part", domain.total_rows / parts}, {"cluster_size", size}});
      row["weft"] = quality_of(domain, partition(domain.mesh, places, size, parts, true), parts);
      row["serial_metis"] = quality_of(domain, partition(domain.mesh, places, 1, parts, false), parts);
    }
  }
  if (request.json) return print_report(rows.dump(2));

  constexpr std::string_view line = "{:>8}{:>10}{:>9}{:>11}{:>13}{:>14}{:>8}{:>13}{:>12}";
  report(line, "parts", "vertices", "cluster", "imbalance", "replication", "serial METIS", "ghosts",
         "most ghosts", "neighbours");
  const auto percent = [](double share) { return fmt::format("{:.1f}%", 100 * share); };
  for (const Json& row : rows) {
    const Json& ours = row["weft"];
    report(line, row["parts"].dump(), row["vertices_a_part"].dump(), row["cluster_size"].dump(),
           percent(ours["imbalance"].get<double>() - 1), percent(ours["replication"]),
           percent(row["serial_metis"]["replication"]), std::lround(ours["mean_ghosts"].get<double>()),
           ours["most_ghosts"].dump(), ours["most_neighbours"].dump());
  }
}

}  // namespace weft::bench
