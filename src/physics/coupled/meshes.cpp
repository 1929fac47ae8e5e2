#include "physics/coupled/meshes.hpp"

#include <set>

#include "base/log.hpp"
#include "base/subject.hpp"
#include "base/warnings.hpp"
#include "fem/shared_field.hpp"
#include "partition/slicing.hpp"
#include "physics/scalar/contacts.hpp"
#include "physics/scalar/problem.hpp"

namespace weft::physics {
namespace {

/// Over that of a scalar, from the peak resident memory of `weft run`.
double memory_factor(casefile::Physics physics, Shape shape, int order) {
  const double components = dimension_of(shape) + (physics == casefile::Physics::navier_stokes ? 1 : 0);
  return physics == casefile::Physics::scalar
             ? 1
             : 1 + (physics == casefile::Physics::elasticity ? 0.4 : 0.75) * order * components * components;
}

/// Clean water enters at the wells of a carrier.
void add_wells(const casefile::Case& carrier, casefile::Case& carried) {
  for (const casefile::PointSource& well : carrier.points) {
    const casefile::Setting& rate = well.settings.at("power");
    const casefile::Setting injected{
        rate.place, rate.text, {select(less(0.0, rate.scalar()), rate.scalar(), 0.0)}, 0};
    carried.points.push_back(
        {{well.name,
          well.place,
          {{"power", {rate.place, "0", {0.0}, 0}}, {"reaction", injected}, {"recharge", rate}},
          {}},
         well.at});
  }
}

void warn_of_contact_heat(const casefile::Case& coupled, const casefile::Case& heated,
                          const Symbols& symbols) {
  for (const casefile::Settings* settings : heated.all_settings()) {
    for (const casefile::Symbol* symbol : settings->contains("source")
                                              ? symbols.in(settings->at("source"))
                                              : std::vector<const casefile::Symbol*>()) {
      for (const casefile::Contact& contact : coupled.members[symbol->member].contacts) {
        if (symbol->kind != Symbols::Kind::dissipation || contact.settings.at("resistance").scalar().is(0))
          continue;
        warn("contact_heat",
             "{} has none of the heat of the contact \"{}\", which is its flow times its jump. If that "
             "matters, give field {} a power on its faces.",
             symbol->stand_in->place, contact.name, heated.name);
      }
    }
  }
}

void notice_dilution(const casefile::Case& carrier, const casefile::Case& carried) {
  const auto supplies = [](const casefile::Settings* settings) {
    return std::ranges::any_of(std::array{"source", "power", "reaction"}, [&](const char* key) {
      return settings->contains(key) && !settings->contains("flux") &&
             settings->at(key).scalar().constant().value_or(1) > 0;
    });
  };
  std::vector<const casefile::Settings*> materials{&carrier.equation.settings};
  for (const casefile::Patch& region : carrier.regions) materials.push_back(&region.settings);
  for (const casefile::Patch& well : carrier.points) materials.push_back(&well.settings);
  if (std::ranges::any_of(materials, supplies))
    notice(
        "what the sources of field {} add has {} = 0. For another value, give {} a source of that times "
        "theirs.",
        carrier.name, carried.name, carried.name);
}

}  // namespace

std::vector<MemberPlan> plan_members(const casefile::Case& coupled, const Symbols& symbols) {
  std::vector<MemberPlan> plans;
  std::vector<std::array<int, 2>> pairs;
  for (const casefile::Case& member : coupled.members) {
    for (const int carrier : carriers_of(member, symbols)) pairs.push_back({carrier, count_of(plans)});
    plans.push_back({member, true});
    warn_of_contact_heat(coupled, member, symbols);
  }
  for (const auto& [carrier, carried] : pairs) {
    if (plans[carrier].input.physics != casefile::Physics::scalar) continue;
    notice_dilution(coupled.members[carrier], coupled.members[carried]);
    add_wells(coupled.members[carrier], plans[carried].input);
  }
  for (std::size_t round = 0; round < pairs.size(); ++round) {
    for (const auto& [carrier, carried] : pairs) {
      casefile::DiscretisationSettings& method = plans[carrier].input.discretisation;
      if (method.order >= plans[carried].input.discretisation.order) continue;
      notice("field {} gets order 2, so that it conserves {}.{}", plans[carrier].input.name,
             plans[carried].input.name, method.bounded ? " It is then not bounded." : "");
      method = {.order = 2};
    }
  }
  for (MemberPlan& plan : plans) plan.is_curved = plan.input.discretisation.order == 2;
  for (std::size_t round = 0; round < pairs.size(); ++round) {
    for (const auto& [carrier, carried] : pairs)
      plans[carrier].is_curved = plans[carried].is_curved =
          plans[carrier].is_curved && plans[carried].is_curved;
  }
  return plans;
}

LoadedMesh load_whole(const ModelInputs& inputs, std::span<const MemberPlan> members) {
  Distribution distribution{.remedy = "a lower order, a coarser mesh", .joins_bodies = true};
  const auto order_of = [](const MemberPlan& member) { return member.input.discretisation.order; };
  distribution.curves =
      std::ranges::count(members, 2, order_of) > 0 ? Curves::followed : Curves::at_higher_order;
  distribution.cell_bytes = [&](Shape shape) {
    double bytes = 0;
    for (const MemberPlan& member : members)
      bytes += (member.input.lives_in.empty() ? 1 : 0.5) *
               memory_factor(member.input.physics, shape, order_of(member)) *
               scalar_cell_bytes(shape, order_of(member));
    return bytes;
  };
  LoadedMesh whole = inputs.mesh(distribution);
  whole.domain.mesh.axisymmetric = inputs.input.mesh.axisymmetric && whole.domain.mesh.dimension == 2;
  return whole;
}

LoadedMesh mesh_of_member(const LoadedMesh& whole, MemberPlan& member, Timings& timings) {
  casefile::Case& input = member.input;
  const Subject subject(input.name);
  const WithoutReport quiet;
  const mesh::Mesh& all = whole.domain.mesh;
  std::set<Index> labels;
  for (const std::string& region : input.lives_in)
    std::ranges::copy(labels_of(all, all.dimension, region, input.place),
                      std::inserter(labels, labels.end()));
  const auto is_left_out = [&](Index label) {
    return all.is_cell_label(label) && !labels.empty() && !labels.contains(label);
  };

  return timings.measure(Phase::partition, [&] {
    LoadedMesh own =
        std::ranges::none_of(std::views::iota(0, count_of(all.labels)), is_left_out) ? whole : [&] {
          mesh::MeshSlice slice =
              partition::slice_of(whole.domain, [&](Index label) { return labels.contains(label); });
          slice.name = fmt::format("field {}'s part of {}", input.name, all.name);
          Timings unreported(whole.domain.comm);
          return spread_mesh(whole.domain.comm, std::move(slice), unreported, {.joins_bodies = true});
        }();
    mesh::Mesh& mesh = own.domain.mesh;
    if (!member.is_curved && own.domain.comm.any(!mesh.curvature.empty()) && input.discretisation.order == 2)
      notice(
          "its cells stay straight, as those of a field of order 1 that it carries are. Give that order 2 to "
          "follow the curves.");
    if (!member.is_curved) mesh.curvature = {};
    std::erase_if(input.contacts, [&](const casefile::Contact& contact) {
      return contact.only_measures && contact.faces.empty() &&
             std::ranges::all_of(labels_of(mesh, mesh.dimension - 1, contact.name, contact.place),
                                 [&](Index label) { return mesh.labels[label].outer; });
    });
    if (!input.contacts.empty())
      part_cells(own, {.cuts = [&](const partition::Domain& domain) { return cuts_of(input, domain); }});
    own.domain.mesh.axisymmetric = all.axisymmetric;
    if (!input.has_joints() && input.enclosures.empty() && whole.bodies.count > 1) report_bodies(own);
    return own;
  });
}

mesh::Bounds reach_of(const mesh::Mesh& mesh) {
  const mesh::Bounds box = fem::region_of(mesh);
  return mesh.points.empty() ? box : box.widened(0.05 * box.extent());
}

}  // namespace weft::physics
