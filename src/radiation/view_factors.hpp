#pragma once

#include <span>
#include <vector>

#include "base/sort.hpp"
#include "mesh/overlap.hpp"

namespace weft::radiation {

/// A face of a cavity, the same on all ranks.
struct Face {
  mesh::Polygon polygon;  ///< its normal points into the cavity
  double area;            ///< of the real surface, which may be curved or swept
  Index group;            ///< each gets as many rays, however few faces it has
};

/// The exchange areas A_i F_ij between diffuse faces, by tracing rays. They are symmetric, and each face's
/// add up to its area. A face has no more of them than rays have left or reached it. Every call is
/// collective.
class ViewFactors {
 public:
  /// The obstacles cast shadows. The seams are faces that other parts mostly cover, and a ray that meets one
  /// does not count. Segments stand for walls that are endless along z, or swept about the y axis.
  ViewFactors(const Comm& comm, std::span<const Face> faces, std::span<const mesh::Polygon> obstacles,
              std::span<const mesh::Polygon> seams, bool axisymmetric);

  /// The memory that so many faces need while they are computed, over all ranks.
  static double memory_mb(double faces);

  /// For each face, the sum of A_i F_ij (x_i - x_j). Those add up to 0. The bits depend on no layout.
  std::vector<double> differences(std::span<const double> x) const;

  /// For each face, its exchange area with the other faces, and with the openings and obstacles.
  std::vector<double> to_others, to_outside;
  double to_obstacles = 0,
         to_backs = 0;  ///< of all faces. A ray that meets the back of a face does not count
  /// For each face, the sum of the squares of its view factors: near 1 if it sees little but the face
  /// opposite.
  std::vector<double> narrowness;

 private:
  struct Entry {
    Index face;
    float area;
  };

  /// The sum of `term(i, j) A_i F_ij` for each face i.
  template <class Term>
  std::vector<double> sums(Term&& term) const;
  void close(std::span<const Face> faces);

  Comm comm_;
  Index first_row_ = 0;
  double unit_ = 1;  ///< of the entries
  Lists<Entry> rows_;
};

}  // namespace weft::radiation
