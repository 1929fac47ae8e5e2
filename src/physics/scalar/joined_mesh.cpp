#include "physics/scalar/joined_mesh.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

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
  if (has_rims(dofs.mesh)) all.push_back({sides_of_rims(dofs.mesh)});
  return all;
}

std::vector<Junction> junctions_of(const casefile::Case& input, const mesh::Mesh& mesh) {
  std::vector<Junction> junctions;
  junctions.reserve(input.contacts.size() + input.periodics.size());
  for (const casefile::Contact& contact : input.contacts) {
    const casefile::Setting& resistance = contact.settings.at("resistance");
    junctions.push_back({&contact, &resistance, {resistance.scalar()}, {}, {}});
  }
  for (const casefile::Periodic& periodic : input.periodics) {
    const casefile::Setting& jump = periodic.settings.at("jump");
    junctions.push_back({&periodic, &jump, {0.0, jump.scalar()}, {}, {}});
  }
  static const casefile::Setting tie{"the tie at the rims of the contacts", "0", {0.0}, 0};
  if (has_rims(mesh)) junctions.push_back({&input.contacts.front(), &tie, {0.0}, {}, {}});
  return junctions;
}

bool insulates(const Junction& junction) { return junction.law.resistance.is(HUGE_VAL); }

/// Gives the junctions their pairs, and the dof map their couplings.
void couple(const casefile::Case& input, std::vector<Junction>& junctions, partition::DofMap& dofs,
            bool with_insulators) {
  Lists<partition::GlobalNode> cliques;
  for (auto next = junctions.begin(); const fem::JointSurfaces& surfaces : all_surfaces(input, dofs)) {
    Junction& junction = *next++;
    if (insulates(junction) && !with_insulators) continue;
    fem::Joint joint(dofs, surfaces);
    for (Index pair = 0; pair < joint.nodes.size(); ++pair, cliques.close())
      std::ranges::copy(joint.nodes[pair], std::back_inserter(cliques.items));
    junction.pairs = std::move(joint.pairs);
    junction.motion = surfaces.motion;
  }
  const Lists<Index> nodes = partition::couple_nodes(dofs, cliques);
  for (Index next = 0; Junction & junction : junctions) {
    junction.nodes = {};
    for (std::size_t pair = 0; pair < junction.pairs.size(); ++pair, junction.nodes.close())
      std::ranges::copy(nodes[next++], std::back_inserter(junction.nodes.items));
  }
}

/// Couples the junctions, and returns the bodies that heat can pass within. A contact that insulates joins no
/// bodies, but it too needs its pairs, for its jump.
partition::Bodies join(const casefile::Case& input, std::vector<Junction>& junctions,
                       partition::DofMap& dofs) {
  couple(input, junctions, dofs, false);
  partition::Bodies bodies = partition::find_bodies(dofs);
  if (std::ranges::none_of(junctions, insulates)) return bodies;

  std::unordered_map<GlobalIndex, Index> body_of;
  for (Index row = 0; row < dofs.rows(); ++row) body_of[dofs.mesh.vertex_ids[row]] = bodies.of_vertex[row];
  couple(input, junctions, dofs, true);
  bodies.of_vertex.resize(dofs.mesh.points.size());
  for (Index row = 0; row < dofs.rows(); ++row) bodies.of_vertex[row] = body_of[dofs.mesh.vertex_ids[row]];
  dofs.halo.update(bodies.of_vertex);
  return bodies;
}

/// Those of the nodes of order 2, by the vertices.
partition::Bodies bodies_through(const partition::Bodies& of_nodes, const partition::DofMap& quadratic,
                                 const mesh::Mesh& linear) {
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
  if (auto nodes =
          quadratic_nodes_of(domain, !input.discretisation.discontinuous && input.discretisation.order == 2))
    quadratic = std::make_shared<partition::DofMap>(std::move(*nodes));
  if (input.has_joints()) {
    junctions = junctions_of(input, domain.mesh);
    loaded.bodies = quadratic ? bodies_through(join(input, junctions, *quadratic), *quadratic, domain.mesh)
                              : join(input, junctions, loaded.domain);
  }
  if ((input.has_joints() || !input.enclosures.empty()) && std::ranges::none_of(junctions, insulates))
    report_bodies(loaded, input.enclosures.empty());
}

JoinedMesh::JoinedMesh(JoinedMesh base, const casefile::Case& varied) : JoinedMesh(std::move(base)) {
  for (auto own = junctions.begin(); const Junction& junction : junctions_of(varied, domain.mesh)) {
    std::tie(own->patch, own->setting, own->law) = std::tuple(junction.patch, junction.setting, junction.law);
    ++own;
  }
}

std::vector<Junction> couple_junctions(const casefile::Case& input, partition::DofMap& dofs) {
  std::vector<Junction> junctions = junctions_of(input, dofs.mesh);
  if (!junctions.empty()) couple(input, junctions, dofs, true);
  return junctions;
}

}  // namespace weft::physics
