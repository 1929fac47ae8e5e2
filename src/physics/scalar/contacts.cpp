#include "physics/scalar/contacts.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/warnings.hpp"
#include "physics/patches.hpp"

namespace weft::physics {
namespace {

std::array<std::string, 2> side_names(const casefile::Contact& contact) {
  return {contact.name + ".first", contact.name + ".second"};
}

bool resists(const casefile::Contact& contact) { return !contact.settings.at("resistance").scalar().is(0); }

std::function<bool(Index)> one_of(std::vector<Index> labels) {
  return [labels = std::move(labels)](Index label) { return std::ranges::binary_search(labels, label); };
}

/// Of the facets that this rank owns.
std::vector<mesh::CellSide> own_sides(const mesh::Mesh& mesh, const std::function<bool(Index)>& wanted) {
  return mesh::cell_sides(mesh, [&](const mesh::Block<Index>& block, Index facet) {
    return mesh.owns(block[facet]) && wanted(block.labels[facet]);
  });
}

std::int64_t region_number(const mesh::Mesh& mesh, Index label) {
  const std::vector<Index>& groups = mesh.labels[label].groups;
  return groups.empty() ? 0 : mesh.groups[groups[0]].number.value_or(groups[0] + 1);
}

/// Says which side of an inner surface is the first: that of the lower region number. Within one region it is
/// the inside, if the surface goes round its centre, and else the side from which the axis that it faces most
/// leads through it.
class Orientation {
 public:
  Orientation(const partition::DofMap& dofs, const std::function<bool(Index)>& on_surface)
      : mesh_(&dofs.mesh) {
    std::vector<mesh::CellSide> sides = own_sides(dofs.mesh, on_surface);
    const auto same_facet = [](const mesh::CellSide& a, const mesh::CellSide& b) {
      return a.shape == b.shape && a.facet == b.facet;
    };
    const auto same_region = [&](const mesh::CellSide& a, const mesh::CellSide& b) {
      return same_facet(a, b) && region_number(*mesh_, a.cell_label) == region_number(*mesh_, b.cell_label);
    };
    const bool matters = dofs.comm.any(std::ranges::adjacent_find(sides, same_region) != sides.end());
    sides.erase(std::ranges::unique(sides, same_facet).begin(), sides.end());
    const auto total = [&](auto&& term) {
      return reproducible_sum(dofs.comm,
                              tabulated(sides.size(), [&](std::size_t i) { return term(sides[i]); }));
    };
    const double area = total([](const mesh::CellSide& side) { return length(side.area); });
    Point facing{};
    for (int d = 0; d < 3; ++d) {
      centre_[d] =
          total([&](const mesh::CellSide& side) { return length(side.area) * centre_of(side)[d]; }) / area;
      facing[d] = (1 - 1e-6 * d) * total([&](const mesh::CellSide& side) { return std::abs(side.area[d]); });
    }
    axis_[std::ranges::max_element(facing) - facing.begin()] = 1;
    const auto is_plain = [&] {
      return !dofs.comm.any(std::ranges::any_of(sides, [&](const mesh::CellSide& side) {
        const Point way = direction(centre_of(side));
        return std::abs(dot(way, side.area)) <= 0.05 * length(way) * length(side.area);
      }));
    };
    is_round_ = true;
    is_round_ = is_plain();
    is_doubtful = matters && !is_plain();
  }

  bool is_first(const partition::InnerFace& face) const {
    const std::array numbers{region_number(*mesh_, face.cell_labels[0]),
                             region_number(*mesh_, face.cell_labels[1])};
    if (numbers[0] != numbers[1]) return numbers[0] < numbers[1];
    const double along = dot(direction(face.centre), face.area);
    return std::abs(along) > 1e-9 * length(direction(face.centre)) * length(face.area)
               ? along > 0
               : dot({1, 0.618, 0.382}, face.area) > 0;
  }

  Point centre_of(const mesh::CellSide& side) const {
    return mesh::mean_over(mesh_->points, side.nodes(*mesh_).first(corners_of(side.shape)));
  }

  bool is_doubtful = false;

 private:
  Point direction(const Point& place) const { return is_round_ ? place - centre_ : axis_; }

  const mesh::Mesh* mesh_;
  Point centre_{}, axis_{};
  bool is_round_ = false;
};

partition::Cut cut_along_surface(const casefile::Contact& contact, const partition::Domain& domain) {
  const mesh::Mesh& mesh = domain.mesh;
  const std::vector<Index> labels = contact.name == "*" ? std::vector<Index>()
                                    : !contact.faces.empty()
                                        ? labels_of_faces(mesh, contact)
                                        : labels_of(mesh, mesh.dimension - 1, contact.name, contact.place);
  if (labels.empty() || std::ranges::any_of(labels, [&](Index label) { return mesh.labels[label].outer; })) {
    if (contact.only_measures)
      throw InputError("{} has no condition. Give it a value, flux, power, transfer, emissivity or inlet.",
                       contact.place);
    throw InputError(
        "{}: \"{}\" has outer faces, so it is no inner surface. Name the regions or the boundaries that "
        "touch in \"between\".",
        contact.place, contact.name);
  }
  const auto on_surface = one_of(labels);
  const Orientation orientation(domain, on_surface);
  if (orientation.is_doubtful) {
    warn("mesh_groups",
         "{} winds within one region, so Weft cannot tell its sides apart, and parts of its flow may have "
         "the wrong sign. Give the "
         "cells on one side a region of their own.",
         contact.place);
  }
  return {
      [=](const partition::InnerFace& face) { return on_surface(face.label) && orientation.is_first(face); },
      {on_surface, on_surface},
      side_names(contact),
      resists(contact)};
}

}  // namespace

std::vector<partition::Cut> cuts_of(const casefile::Case& input, const partition::Domain& domain) {
  const mesh::Mesh& mesh = domain.mesh;
  std::vector<partition::Cut> cuts;
  for (const casefile::Contact& contact : input.contacts) {
    if (contact.between.empty()) {
      cuts.push_back(cut_along_surface(contact, domain));
      continue;
    }
    const std::vector<Index> first = labels_called(mesh, mesh.dimension, contact.between[0]);
    const std::vector<Index> second = labels_called(mesh, mesh.dimension, contact.between[1]);
    if (std::ranges::find_first_of(first, second) != first.end())
      throw InputError("{}: some cells are in both \"{}\" and \"{}\". Name regions that only touch.",
                       contact.place, contact.between[0], contact.between[1]);
    const auto or_boundary = [&](const std::vector<Index>& region, const std::string& name) {
      return one_of(region.empty() ? labels_called(mesh, mesh.dimension - 1, name) : region);
    };
    const std::array touches{or_boundary(first, contact.between[0]), or_boundary(second, contact.between[1])};
    cuts.push_back({[=](const partition::InnerFace& face) {
                      return touches[0](face.cell_labels[0]) && touches[1](face.cell_labels[1]);
                    },
                    touches, side_names(contact), resists(contact)});
  }
  return cuts;
}

bool has_rims(const mesh::Mesh& mesh) {
  return !labels_called(mesh, mesh.dimension - 1, partition::rim_names[0]).empty();
}

std::array<std::vector<mesh::CellSide>, 2> sides_of_rims(const mesh::Mesh& mesh) {
  const auto side = [&](int which) {
    return own_sides(mesh, one_of(labels_called(mesh, mesh.dimension - 1, partition::rim_names[which])));
  };
  return {side(0), side(1)};
}

std::vector<mesh::CellSide> outer_sides_of(const mesh::Mesh& mesh, std::span<const Index> labels) {
  const auto is_listed = one_of({labels.begin(), labels.end()});
  const bool of_region = mesh.is_cell_label(labels[0]);
  std::vector<mesh::CellSide> sides = own_sides(
      mesh, [&](Index label) { return mesh.labels[label].outer && (of_region || is_listed(label)); });
  std::erase_if(sides, [&](const mesh::CellSide& side) { return of_region && !is_listed(side.cell_label); });
  return sides;
}

// A face all of whose vertices stayed whole is still one facet, in the groups of both sides.
std::array<std::vector<mesh::CellSide>, 2> sides_of(const casefile::Contact& contact,
                                                    const partition::DofMap& dofs) {
  const mesh::Mesh& mesh = dofs.mesh;
  const auto cut_side = [&](int which) {
    std::vector<Index> labels = labels_called(mesh, mesh.dimension - 1, side_names(contact)[which]);
    std::erase_if(labels, [&](Index label) { return mesh.labels[label].outer; });
    return one_of(labels);
  };
  std::optional<Orientation> orientation;
  if (contact.between.empty()) orientation.emplace(dofs, cut_side(0));

  std::array<std::vector<mesh::CellSide>, 2> sides;
  for (const int which : {0, 1}) {
    const std::vector<Index> named =
        orientation ? std::vector<Index>() : labels_of_group(mesh, contact.between[which], contact.place);
    const std::vector<mesh::CellSide> cut = own_sides(mesh, cut_side(which));
    for (std::size_t i = 0; i < cut.size(); ++i) {
      const bool is_whole =
          i + 1 < cut.size() && cut[i + 1].shape == cut[i].shape && cut[i + 1].facet == cut[i].facet;
      if (!is_whole) {
        sides[which].push_back(cut[i]);
        continue;
      }
      const mesh::CellSide& one = cut[i];
      const mesh::CellSide& other = cut[++i];
      const bool is_own =
          orientation
              ? orientation->is_first(
                    {one.label, {one.cell_label, other.cell_label}, orientation->centre_of(one), one.area}) ==
                    (which == 0)
              : std::ranges::binary_search(named, one.cell_label);
      sides[which].push_back(is_own ? one : other);
    }
    if (!orientation) std::ranges::copy(outer_sides_of(mesh, named), std::back_inserter(sides[which]));
  }
  return sides;
}

}  // namespace weft::physics
