#include "physics/scalar/coverage.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "physics/patches.hpp"

namespace weft::physics {
namespace {

/// The part of each facet that is covered, by its number.
using Shares = std::map<GlobalIndex, double>;

/// What a joint has found, over all ranks. Areas are those of the flat faces.
struct Coverage {
  Coverage(const partition::Domain& domain, const fem::JointSurfaces& surfaces, Shares& shares) {
    const fem::Joint joint(domain, surfaces);
    Point normals{}, moment{};
    double widest = 0, most_of_reach = 0;
    const double rounding = 1e-6 * domain.mesh.bounds.extent();
    for (Index i = 0; i < count_of(joint.pairs); ++i) {
      const auto& [faces, overlap, reach] = joint.pairs[i];
      const Point& normal = faces[0].outward;
      for (const fem::Joint::Face& face : faces) {
        if (!face.inner) shares[face.number] += overlap.area / std::abs(dot(normal, face.polygon.area()));
      }
      if (!faces[0].inner) {
        widest = std::max(widest, overlap.gap);
        most_of_reach = std::max(most_of_reach, overlap.gap / reach);
      }
      if (joint.nodes[i][0].owner != domain.comm.rank()) continue;
      area += overlap.area;
      normals = normals + overlap.area * normal;
      moment = moment + overlap.area * faces[0].polygon.corners[0];
      if (length(normal + faces[1].outward) < 1e-6)
        (overlap.gap > rounding ? flat_apart : flat_touching) += overlap.area;
    }
    for (double* sum : {&area, &flat_apart, &flat_touching}) *sum = domain.comm.sum(*sum);
    for (Point* sum : {&normals, &moment}) domain.comm.reduce(*sum, MPI_SUM);
    mean_normal = 1 / area * normals;
    centre = 1 / area * moment;
    gap = domain.comm.max(widest);
    is_near_limit = domain.comm.max(most_of_reach) > 0.8;
  }

  double area = 0, gap;
  double flat_apart = 0, flat_touching = 0;  ///< the area of parallel faces, with a gap and without
  Point mean_normal, centre;
  bool is_near_limit;  ///< whether some gap is almost too wide
};

template <class Counts>
double area_of(const Comm& comm, std::span<const mesh::CellSide> sides, Counts&& counts) {
  double area = 0;
  for (const mesh::CellSide& side : sides) area += counts(side) ? length(side.area) : 0;
  return comm.sum(area);
}

/// The part of one side that is joined. Of a region, only the faces in the plane of a flat joint count.
double joined_part(const partition::Domain& domain, const casefile::Contact& contact,
                   std::span<const mesh::CellSide> sides, int which, const Coverage& found) {
  const mesh::Mesh& mesh = domain.mesh;
  const bool is_region = !labels_called(mesh, mesh.dimension, contact.between[which]).empty();
  if (is_region && length(found.mean_normal) < 0.99) return 1;
  const double whole = area_of(domain.comm, sides, [&](const mesh::CellSide& side) {
    const mesh::Polygon polygon = mesh::polygon_of(mesh, side);
    return !is_region ||
           ((which == 0 ? 1 : -1) * dot(side.area, found.mean_normal) > 0.98 * length(side.area) &&
            std::abs(dot(polygon.corners[0] - found.centre, found.mean_normal)) <=
                2 * found.gap + 1e-3 * polygon.width());
  });
  return whole > found.area ? found.area / whole : 1;
}

void check_contact(const partition::Domain& domain, const casefile::Contact& contact,
                   const fem::JointSurfaces& surfaces, const Coverage& found) {
  const auto& names = contact.between;
  if (found.area == 0) {
    throw InputError(
        "{}: no face of \"{}\" lies on one of \"{}\". If there is a gap between them, set gap to more than "
        "its width.",
        contact.place, names[0], names[1]);
  }
  const std::array parts{joined_part(domain, contact, surfaces.sides[0], 0, found),
                         joined_part(domain, contact, surfaces.sides[1], 1, found)};
  const std::string shares = fmt::format("{} joins {:.3g}% of \"{}\" to {:.3g}% of \"{}\"", contact.place,
                                         100 * parts[0], names[0], 100 * parts[1], names[1]);
  if (std::ranges::max(parts) < 0.75) {
    warn("partial_contact",
         "{}, of their sides that face each other, so part of both is left out. Check their positions, and "
         "gap.",
         shares);
  } else if (std::ranges::min(parts) < 0.75) {
    notice("{}, of their sides that face each other.", shares);
  }
  if (contact.gap) return;
  if (std::min(found.flat_apart, found.flat_touching) > 0.01 * found.area) {
    warn("partial_contact",
         "{} joins faces that touch, and also, on {:.0f}% of its area, faces that are up to {:.3g} apart, "
         "which may be a recess. Set gap, to less or more than that.",
         contact.place, 100 * found.flat_apart / found.area, found.gap);
  } else if (found.is_near_limit) {
    warn("partial_contact",
         "{} bridges gaps of up to {:.3g}, which is near the limit for these faces, so others may be left "
         "out. Set gap.",
         contact.place, found.gap);
  } else if (found.gap > 1e-6 * domain.mesh.bounds.extent()) {
    notice("{} bridges gaps of up to {:.3g}, which add no resistance. To limit them, set gap.", contact.place,
           found.gap);
  }
}

void check_periodic(const Comm& comm, const casefile::Periodic& periodic, const fem::JointSurfaces& surfaces,
                    const Coverage& found) {
  const auto all = [](const mesh::CellSide& /*side*/) { return true; };
  const double part =
      found.area / std::max(area_of(comm, surfaces.sides[0], all), area_of(comm, surfaces.sides[1], all));
  if (part < 0.9) {
    throw InputError(
        "{}: no translation or rotation takes \"{}\" onto \"{}\"; the best covers {:.0f}%. They must have "
        "the same shape.",
        periodic.place, periodic.from, periodic.to, 100 * part);
  }
  if (part < 0.98) {
    warn("partial_contact",
         "{} joins only {:.1f}% of its boundaries, and the rest is insulated. Give them the same shape, or "
         "refine their rims.",
         periodic.place, 100 * part);
  }
}

/// A face has its condition in full or not at all.
void check_exposed_areas(const casefile::Case& input, const partition::Domain& domain, const Shares& shares) {
  const mesh::Mesh& mesh = domain.mesh;
  std::vector<double> exposed(mesh.labels.size(), 0.0), taken = exposed;
  for (const mesh::CellSide& side : mesh::outer_faces(mesh, [](Index /*label*/) { return true; })) {
    if (!mesh.owns(side.nodes(mesh))) continue;
    const double share = shares.contains(side.number(mesh)) ? shares.at(side.number(mesh)) : 0;
    if (share > 1.5) {
      throw InputError(
          "{}: the face at {} is joined more than once. Keep one contact there, or set a smaller gap.",
          mesh.name, position_text(mesh::mean_over(mesh.points, side.nodes(mesh)), mesh.dimension));
    }
    exposed[side.label] += share > 0.95 ? 0 : (1 - share) * length(side.area);
    taken[side.label] += share > 0.5 ? 0 : length(side.area);
  }
  for (std::vector<double>* areas : {&exposed, &taken}) domain.comm.reduce(*areas, MPI_SUM);
  for (const casefile::Patch& boundary : input.boundaries) {
    std::array<double, 2> sums{};
    const std::vector<Index> labels = labels_called(mesh, mesh.dimension - 1, boundary.name);
    for (Index label = 0; label < count_of(exposed); ++label) {
      if (boundary.name == "*" || std::ranges::binary_search(labels, label))
        sums = {sums[0] + exposed[label], sums[1] + taken[label]};
    }
    if (boundary.settings.empty() || sums[1] == 0 || std::abs(sums[1] - sums[0]) <= 0.02 * sums[0]) continue;
    warn("partial_contact",
         "{}: the rim of a contact runs through faces of \"{}\", so its condition acts on {:.3g}% of the "
         "area that is exposed. Refine "
         "the mesh there, or imprint the rim on it.",
         boundary.place, boundary.name, 100 * sums[1] / sums[0]);
  }
}

}  // namespace

void mark_joined_faces(const casefile::Case& input, partition::Domain& domain,
                       std::span<const fem::JointSurfaces> surfaces) {
  Shares shares;
  auto next = surfaces.begin();
  for (const casefile::Contact& contact : input.contacts) {
    if (!contact.between.empty()) check_contact(domain, contact, *next, Coverage(domain, *next, shares));
    ++next;
  }
  std::vector<Index> periodic_labels;
  for (const casefile::Periodic& periodic : input.periodics) {
    check_periodic(domain.comm, periodic, *next, Coverage(domain, *next, shares));
    ++next;
    for (const std::string& name : {periodic.from, periodic.to})
      std::ranges::copy(labels_called(domain.mesh, domain.mesh.dimension - 1, name),
                        std::back_inserter(periodic_labels));
  }
  if (!domain.comm.any(!shares.empty())) return;
  check_exposed_areas(input, domain, shares);
  const auto is_joined = [&](const mesh::Block<Index>& block, Index facet) {
    const auto share = shares.find(block.numbers[facet]);
    return (share != shares.end() && share->second > 0.5) ||
           std::ranges::count(periodic_labels, block.labels[facet]) > 0;
  };
  mesh::relabel_facets(domain.comm, domain.mesh, is_joined,
                       [](mesh::Label& label) { label.role = mesh::Role::joined; });
}

}  // namespace weft::physics
