#include "physics/scalar/joined_mesh.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "physics/patches.hpp"
#include "physics/scalar/contacts.hpp"
#include "physics/scalar/coverage.hpp"

namespace weft::physics {
namespace {

void sweep_about_axis(const casefile::Case& input, partition::Domain& domain) {
  mesh::Mesh& mesh = domain.mesh;
  const double rounding = 1e-9 * mesh.bounds.extent();
  if (mesh.dimension != 2)
    throw InputError("{} is axisymmetric, but {} is 3D. Mesh a half plane.", input.mesh.place, mesh.name);
  if (mesh.bounds.low[0] < -rounding) {
    throw InputError(
        "{} is axisymmetric, so x is the radius, but {} reaches x = {:g}. Mesh only x >= 0, with y along the "
        "axis.",
        input.mesh.place, mesh.name, mesh.bounds.low[0]);
  }
  mesh.axisymmetric = true;
  const auto is_on_axis = [&](const mesh::Block<Index>& block, Index facet) {
    return std::ranges::all_of(block[facet],
                               [&](Index vertex) { return mesh.points[vertex][0] <= rounding; });
  };
  mesh::relabel_facets(domain.comm, mesh, is_on_axis,
                       [](mesh::Label& label) { label.role = mesh::Role::axis; });
}

fem::JointSurfaces surfaces_of(const casefile::Periodic& periodic, const partition::DofMap& dofs) {
  const mesh::Mesh& mesh = dofs.mesh;
  const auto sides_called = [&](const std::string& name) {
    const std::vector<Index> labels = labels_of(mesh, mesh.dimension - 1, name, periodic.place);
    if (!std::ranges::all_of(labels, [&](Index label) { return mesh.labels[label].outer; }))
      throw InputError("{}: \"{}\" has faces inside the mesh. Name outer boundaries.", periodic.place, name);
    return outer_sides_of(mesh, labels);
  };
  fem::JointSurfaces surfaces{{sides_called(periodic.from), sides_called(periodic.to)}, {}, periodic.gap};
  const fem::RigidMotion& motion = surfaces.motion =
      fem::motion_between(dofs, surfaces.sides[1], surfaces.sides[0]);
  if (mesh.axisymmetric &&
      (motion.angle != 0 || std::abs(motion.to[0] - motion.from[0]) > 1e-3 * mesh.bounds.high[0]))
    throw InputError("{}: an axisymmetric body can be periodic only along its axis, y.", periodic.place);
  return surfaces;
}

std::vector<fem::JointSurfaces> all_surfaces(const casefile::Case& input, const partition::DofMap& dofs) {
  std::vector<fem::JointSurfaces> all;
  all.reserve(input.contacts.size() + input.periodics.size());
  for (const casefile::Contact& contact : input.contacts)
    all.push_back({sides_of(contact, dofs), {}, contact.gap});
  for (const casefile::Periodic& periodic : input.periodics) all.push_back(surfaces_of(periodic, dofs));
  return all;
}

std::vector<Junction> couple(const casefile::Case& input, partition::DofMap& dofs) {
  std::vector<Junction> junctions;
  junctions.reserve(input.contacts.size() + input.periodics.size());
  for (const casefile::Contact& contact : input.contacts)
    junctions.push_back({&contact, {contact.settings.at("resistance").scalar()}, {}, {}});
  for (const casefile::Periodic& periodic : input.periodics)
    junctions.push_back({&periodic, {0.0, periodic.settings.at("jump").scalar()}, {}, {}});

  Lists<partition::GlobalNode> cliques;
  for (auto junction = junctions.begin(); const fem::JointSurfaces& surfaces : all_surfaces(input, dofs)) {
    fem::Joint joint(dofs, surfaces);
    for (Index pair = 0; pair < joint.nodes.size(); ++pair, cliques.close())
      std::ranges::copy(joint.nodes[pair], std::back_inserter(cliques.items));
    (junction++)->pairs = std::move(joint.pairs);
  }
  const Lists<Index> nodes = partition::couple_nodes(dofs, cliques);
  for (Index next = 0; Junction & junction : junctions) {
    for (std::size_t pair = 0; pair < junction.pairs.size(); ++pair, junction.nodes.close())
      std::ranges::copy(nodes[next++], std::back_inserter(junction.nodes.items));
  }
  return junctions;
}

/// Those of the nodes of order 2, by the vertices.
partition::Bodies bodies_through(const partition::DofMap& quadratic, const mesh::Mesh& linear) {
  const partition::Bodies of_nodes = partition::find_bodies(quadratic);
  partition::Bodies bodies{of_nodes.count, Array<Index>(linear.points.size())};
  for (const mesh::Block<Index>& block : linear.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell) {
      for (const Index vertex : block[cell])
        bodies.of_vertex[vertex] = of_nodes.of_vertex[quadratic.mesh.blocks[block.shape][cell][0]];
    }
  }
  return bodies;
}

}  // namespace

// Whatever changes labels reorders the facets, so it comes before the nodes of order 2. The joints are then
// found again on those.
JoinedMesh::JoinedMesh(const casefile::Case& input, LoadedMesh& loaded, Simd simd)
    : domain(loaded.domain), bodies(loaded.bodies) {
  add_boundaries(input, loaded.domain, simd);
  if (input.mesh.axisymmetric) sweep_about_axis(input, loaded.domain);
  if (input.has_joints()) mark_joined_faces(input, loaded.domain, all_surfaces(input, domain));
  quadratic =
      quadratic_nodes_of(domain, !input.discretisation.discontinuous && input.discretisation.order == 2);
  if (input.has_joints()) {
    junctions = couple(input, quadratic ? *quadratic : loaded.domain);
    loaded.bodies = quadratic ? bodies_through(*quadratic, domain.mesh) : partition::find_bodies(domain);
  }
  if (input.has_joints() || !input.enclosures.empty()) report_bodies(loaded, input.enclosures.empty());
}

}  // namespace weft::physics
