#pragma once

#include <limits>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/comm.hpp"
#include "mesh/mesh.hpp"

namespace weft::mesh {

/// What a set of elements and a field on them add up to.
struct alignas(64) Tally {
  double elements = 0;
  double measure = 0;  ///< volume, area or length
  double integral = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();

  double mean() const { return integral / measure; }
  void add(const Tally& other);
};

struct Tallies {
  Tally cells;
  std::map<std::string, Tally> regions, boundaries;  ///< by title; only those that have elements
  std::vector<Tally> labels;
};

/// `field` has a value for each vertex, ghosts too, or is empty for the measures alone. Collective.
Tallies tally(const Comm& comm, const Mesh& mesh, std::span<const double> field = {});

/// From each thread's tally of each label. Collective.
Tallies grouped_tallies(const Comm& comm, const Mesh& mesh, const std::vector<std::vector<Tally>>& of_thread);

/// The measure of the elements with one of the given labels, which are rising. Unlike a tally's, it has the
/// same bits on any layout, so it may go into a matrix or a load. Collective.
double reproducible_measure(const Comm& comm, const Mesh& mesh, std::span<const Index> labels);

/// The integral of each owned node's shape function. At order 2, that of a corner may be negative.
Array<double> node_volumes(const Mesh& mesh);

/// Integrates fields over the cells of each label, at the cost of a product with their nodes.
class LabelWeights {
 public:
  explicit LabelWeights(const Mesh& mesh);

  /// `field` includes the ghosts. Collective.
  std::vector<double> integrals(const Comm& comm, std::span<const double> field) const;

 private:
  struct Weight {
    Index node;
    double value;
  };
  std::vector<Array<Weight>> of_label_;
};

/// A cell's volume over that of the regular cell whose edges have the same mean square length: 1 at best.
struct Quality {
  double worst = 0, mean = 0;
  std::string worst_cell;
};
Quality cell_quality(const Comm& comm, const Mesh& mesh);

}  // namespace weft::mesh
