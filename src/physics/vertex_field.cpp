#include "physics/vertex_field.hpp"

#include <cmath>
#include <ranges>
#include "base/error.hpp"
#include "base/router.hpp"
#include "base/text.hpp"
#include "io/read_field.hpp"
#include "io/read_mesh.hpp"
#include "mesh/cell.hpp"
#include "mesh/curvature.hpp"
#include "partition/ranks.hpp"

namespace weft::physics {
namespace {

/// An XDMF file's mesh with a field in place of its positions, and so with the field's values at the corners
/// of its cells, and its deviations at the nodes of second order.
mesh::MeshSlice on_corners(const Comm& comm, const std::filesystem::path& file, Array<Point> field) {
  mesh::MeshSlice slice = io::read_mesh(comm, file);
  slice.points = std::move(field);
  mesh::find_curvature(comm, slice);
  partition::drop_unused_vertices(comm, slice);
  return slice;
}

}  // namespace

std::optional<VertexField> load_vertex_field(const partition::Domain& domain,
                                             const casefile::FieldSource& source,
                                             const casefile::MeshSource& mesh_source) {
  const mesh::Mesh& mesh = domain.mesh;
  io::VectorFieldSlice slice = io::read_vector_field(domain.comm, source.file, source.field);
  const auto count_vertices = [&] { return domain.comm.sum<GlobalIndex>(count_of(slice.points)); };
  mesh::Curvature deviations;
  if (count_vertices() > domain.total_rows) {
    slice.points = on_corners(domain.comm, source.file, std::move(slice.points)).points;
    mesh::MeshSlice field = on_corners(domain.comm, source.file, std::move(slice.values));
    slice.values = std::move(field.points);
    deviations = std::move(field.curvature);
  }
  if (count_vertices() != domain.total_rows) return {};

  const Lookup lookup(domain.comm, slice.points.size(), mesh.vertex_ids);
  const Array<Point> points = lookup(slice.points);
  Array<Point> values = lookup(slice.values);
  // The file may be in single precision, and in the mesh file's units or the scaled ones.
  const auto is_single = [](double value) {
    return std::abs(value) < 1e30 && static_cast<float>(value) == value;
  };
  const bool single = !domain.comm.any(!std::ranges::all_of(points | std::views::join, is_single));
  const double tolerance = 1e-5 * mesh.bounds.extent() + (single ? 1e-7 : 1e-14) * length(mesh.bounds.low);
  const auto fits_with = [&](double scale) {
    bool fits = true;
    for (std::size_t i = 0; i < points.size(); ++i)
      fits &= length(scale * Point{points[i][0], points[i][1], mesh.dimension == 3 ? points[i][2] : 0} -
                     mesh.points[i]) <= tolerance;
    return !domain.comm.any(!fits);
  };
  if (source.scale ? !fits_with(*source.scale) : !fits_with(1) && !fits_with(mesh_source.scale)) return {};
  Array<GlobalIndex> ids = mesh.vertex_ids;
  std::ranges::sort(ids);
  return VertexField{std::move(values), deviations.fetch(domain.comm, ids, domain.total_rows)};
}

}  // namespace weft::physics
