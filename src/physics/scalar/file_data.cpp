#include "physics/scalar/file_data.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "fem/foreign_field.hpp"
#include "io/read_field.hpp"

namespace weft::physics {
namespace {

bool reads(const casefile::Setting& setting, const casefile::FieldSource& source) {
  return std::ranges::any_of(setting.values, [&](const expression::Expression& value) {
    return value.uses_field(source.components[0].get());
  });
}

/// The box round a rank's own cells, and those round the cells on either side of its joints.
std::vector<mesh::Bounds> regions_of(const JoinedMesh& joined) {
  const mesh::Mesh& mesh = joined.geometry().mesh;
  std::vector regions{mesh::bounds_of({})};
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (const Index node : block.vertices) regions[0].include(mesh.points[node]);
  }
  for (const Junction& junction : joined.junctions) {
    std::array sides{mesh::bounds_of({}), mesh::bounds_of({})};
    for (Index pair = 0; pair < junction.nodes.size(); ++pair) {
      const int split = nodes_of(junction.pairs[pair].faces[0].cell_shape, mesh.order());
      for (int r = 0; const Index node : junction.nodes[pair])
        sides[r++ < split ? 0 : 1].include(mesh.points[node]);
    }
    regions.insert(regions.end(), sides.begin(), sides.end());
  }
  return regions;
}

/// How much of the smallest box round both lies in both, on the axes that the data have.
double fit_of(const mesh::Bounds& data, double scale, const mesh::Bounds& mesh, int dimension) {
  double fit = 1;
  for (int d = 0; d < dimension; ++d) {
    const auto [lower, low] = std::minmax({scale * data.low[d], mesh.low[d]});
    const auto [high, higher] = std::minmax({scale * data.high[d], mesh.high[d]});
    fit *= std::max(0.0, high - low) / (higher - lower);
  }
  return fit;
}

/// A mesh file has its own units, and a result the scaled ones.
double scale_of(const casefile::Case& input, const casefile::FieldSource& source, const mesh::Bounds& data,
                int dimension, const mesh::Mesh& mesh) {
  if (source.scale || input.mesh.scale == 1) return source.scale.value_or(1);
  const bool is_scaled =
      fit_of(data, input.mesh.scale, mesh.bounds, dimension) > fit_of(data, 1, mesh.bounds, dimension);
  const double scale = is_scaled ? input.mesh.scale : 1;
  if (fit_of(data, scale, mesh.bounds, dimension) < 0.9)
    notice("{}: the coordinates of {} are multiplied by {:g}. If that is wrong, give the field a scale.",
           source.place, source.file.string(), scale);
  return scale;
}

mesh::FieldSlice checked_field(const casefile::Case& input, const casefile::FieldSource& source,
                               const partition::DofMap& dofs) {
  mesh::FieldSlice slice = io::read_field(dofs.comm, source.file, source.field);
  const auto refuse = [&](std::string_view cause) {
    throw InputError("{}: \"{}\" in {} {}.", source.place, source.field, source.file.string(), cause);
  };
  const mesh::Bounds bounds = mesh::bounds_of(dofs.comm, slice.mesh.points);
  const int dimension = slice.mesh.dimension;
  if (source.components.size() == 1 && slice.components > 1) refuse("is a vector. Name a scalar");
  if (source.components.size() > 1 && slice.components == 1)
    refuse("is a scalar. Name a vector of 2 or 3 components");
  if (dimension < 2) refuse("is on no 2D or 3D cells. Export it with its mesh");
  if (dimension > dofs.mesh.dimension) refuse("is 3D, and the mesh is 2D. Export a slice of it");
  if (dimension == 2 && bounds.high[2] - bounds.low[2] > 1e-6 * bounds.extent())
    refuse("is on a surface that is not a plane of constant z. Export it on a volume");
  const double scale = scale_of(input, source, bounds, dimension, dofs.mesh);
  if (const double ratio = scale * bounds.extent() / dofs.mesh.bounds.extent(); ratio > 30 && !source.scale) {
    warn("outside_data",
         "{}: {} is {:.0f} times the size of the mesh, so its unit of length may be another. Give the field "
         "a scale, which is 1 if this is meant.",
         source.place, source.file.string(), ratio);
  }
  for (Point& point : slice.mesh.points) point = scale * point;
  return slice;
}

std::vector<bool> labels_that_read(const casefile::Case& input, const casefile::FieldSource& source,
                                   const mesh::Mesh& mesh, const std::vector<LabelSettings>& labels) {
  const bool is_start =
      input.time && !input.time->initial.values.empty() && reads(input.time->initial, source);
  const bool is_guess = input.nonlinear.guess && reads(*input.nonlinear.guess, source);
  std::vector<bool> result(labels.size());
  for (Index label = 0; label < count_of(labels); ++label) {
    const casefile::Settings& settings = labels[label].settings;
    result[label] =
        std::ranges::any_of(settings, [&](const auto& entry) { return reads(entry.second, source); }) ||
        (mesh.is_cell_label(label) && (is_guess || (is_start && !settings.contains("initial"))));
  }
  return result;
}

void warn_of_nodes_outside(const casefile::Case& input, const casefile::FieldSource& source,
                           const JoinedMesh& joined, const std::vector<LabelSettings>& labels,
                           const fem::ForeignField& data) {
  const partition::DofMap& dofs = joined.geometry();
  const mesh::Mesh& mesh = dofs.mesh;
  const std::vector<bool> reading = labels_that_read(input, source, mesh, labels);
  Array<std::uint8_t> used(mesh.points.size(), 0);
  for (const mesh::Block<Index>& block : mesh.blocks) {
    for (Index element = 0; element < block.size(); ++element) {
      for (const Index node : block[element]) used[node] |= reading[block.labels[element]] ? 1 : 0;
    }
  }
  for (const Junction& junction : joined.junctions) {
    if (!reads(*junction.setting, source)) continue;
    for (Index pair = 0; pair < junction.nodes.size(); ++pair) {
      const fem::Joint::Face& face = junction.pairs[pair].faces[0];
      const Side& side = info(face.cell_shape).sides[face.side];
      for (int r = 0; r < corners_of(side.shape); ++r) used[junction.nodes[pair][side.corners[r]]] = 1;
    }
  }
  const Array<Index> nodes = selected(mesh.owned, [&](Index node) { return used[node] != 0; });
  const Array<Point> outside = collected<Point>(count_of(nodes), [&](Index i, Array<Point>& found) {
    if (data.is_far_from(mesh.points[nodes[i]])) found.push_back(mesh.points[nodes[i]]);
  });
  const auto count = dofs.comm.sum<GlobalIndex>(count_of(outside));
  if (count == 0) return;
  const mesh::Bounds where = mesh::bounds_of(dofs.comm, outside);
  warn("outside_data",
       "{}: {} of {} outside \"{}\" in {}, between {} and {}, where the nearest value is taken. Check its "
       "units and position, "
       "or give the field a scale.",
       source.place, count,
       counted(dofs.comm.sum<GlobalIndex>(count_of(nodes)), "node") + (count == 1 ? " is" : " are"),
       source.field, source.file.string(), position_text(where.low, mesh.dimension),
       position_text(where.high, mesh.dimension));
}

template <class Mesh>
GlobalIndex cell_total(const Comm& comm, const Mesh& mesh, auto&& counts) {
  GlobalIndex cells = 0;
  for (const auto& block : mesh.blocks.of_dimension(mesh.dimension)) {
    for (Index cell = 0; cell < block.size(); ++cell) cells += counts(block[cell]) ? 1 : 0;
  }
  return comm.sum(cells);
}

}  // namespace

std::optional<VertexField> load_file_data(const casefile::Case& input, const JoinedMesh& joined,
                                          std::vector<LabelSettings>& labels,
                                          std::span<const mesh::Bounds> more_regions) {
  const std::optional<casefile::FieldSource>& velocity = input.equation.flow;
  // These need the velocity where only its position is known, or the flow's variables for the gradient of u.
  const bool is_wanted_elsewhere = input.has_joints() || input.needs_linearisation() ||
                                   input.has_material("dispersivity") || !input.name.empty() ||
                                   input.physics != casefile::Physics::scalar;
  std::vector<mesh::Bounds> regions = input.fields.empty() ? std::vector<mesh::Bounds>() : regions_of(joined);
  regions.insert(regions.end(), more_regions.begin(), more_regions.end());
  std::optional<VertexField> flow = velocity && !is_wanted_elsewhere
                                        ? load_vertex_field(joined.domain, *velocity, input.mesh)
                                        : std::nullopt;
  const partition::DofMap& dofs = joined.geometry();
  for (const casefile::FieldSource& source : input.fields) {
    if (flow && velocity && source.components == velocity->components) {
      for (LabelSettings& label : labels) {
        const auto own = label.settings.find("velocity");
        if (own != label.settings.end() && reads(own->second, source))
          own->second.values = {expression::Variable::flow_x, expression::Variable::flow_y,
                                expression::Variable::flow_z};
      }
      continue;
    }
    mesh::FieldSlice slice = checked_field(input, source, dofs);
    const bool is_resolved =
        cell_total(dofs.comm, slice.mesh, [](auto /*cell*/) { return true; })
            << dofs.mesh.dimension * input.mesh.refine ==
        cell_total(dofs.comm, dofs.mesh, [&](auto cell) { return dofs.mesh.owns(cell); });
    const bool is_on_cells = slice.on_cells;
    const auto data =
        std::make_shared<const fem::ForeignField>(dofs.comm, std::move(slice), regions, dofs.mesh.bounds);
    for (int k = 0; k < count_of(source.components); ++k) {
      fem::ForeignField::bind(data, k, *source.components[k]);
      source.components[k]->is_resolved = is_resolved;
      source.components[k]->is_on_cells = is_on_cells;
    }
    warn_of_nodes_outside(input, source, joined, labels, *data);
  }
  return flow;
}

}  // namespace weft::physics
