#include "api/mesh_store.hpp"

#include <fmt/ranges.h>

namespace weft::api {
namespace {

/// All that a distributed mesh depends on, and its need of memory.
std::string mesh_key(const casefile::Case& input) {
  const casefile::MeshSource& mesh = input.mesh;
  std::string key = fmt::format(
      "{}",
      std::tuple(mesh.file.string(), mesh.facets.string(), mesh.size.value_or(0), mesh.scale, mesh.refine,
                 mesh.axisymmetric, mesh.curved, static_cast<int>(input.physics), input.discretisation.order,
                 input.discretisation.discontinuous, input.has_joints(), input.enclosures.empty()));
  key += input.adapt ? "adapt" : "";
  for (const casefile::Case& member : input.members)
    key += fmt::format("{} {};", static_cast<int>(member.physics), member.discretisation.order);
  for (const casefile::Patch& patch : input.boundaries) {
    if (input.physics == casefile::Physics::euler)
      key += fmt::format("{}", std::tuple(patch.name, patch.faces, patch.where.has_value(),
                                          patch.settings.at("type").text == "wall"));
  }
  if (mesh.box)
    key += fmt::format("{} {} {} {}", mesh.box->cells, mesh.box->size, mesh.box->origin,
                       info(mesh.box->shape).name);
  for (const casefile::Contact& contact : input.contacts)
    key += fmt::format("{}", std::tuple(contact.name, contact.between, contact.faces, contact.only_measures,
                                        contact.settings.at("resistance").scalar().is(0)));
  return key;
}

}  // namespace

// A run may have failed while only some ranks had kept their parts.
std::optional<int> MeshStore::threads_of_kept(const casefile::Case& input) const {
  const int threads = comm_.min(kept_ && mesh_key(input) == key_ ? kept_->domain.tiling.threads() : 0);
  return threads > 0 ? std::optional(threads) : std::nullopt;
}

physics::LoadedMesh MeshStore::operator()(const casefile::Case& input, Timings& timings,
                                          const physics::Distribution& distribution) {
  if (threads_of_kept(input) && kept_) {
    std::ranges::for_each(warnings_, add_warning);
    return timings.measure(Phase::partition, [&] { return *kept_; });
  }
  kept_.reset();
  const std::ptrdiff_t earlier = std::ssize(warnings());
  physics::LoadedMesh loaded =
      physics::load_mesh(comm_, input.mesh, timings, distribution,
                         passed_ != nullptr ? std::optional(passed_->slice) : std::nullopt);
  if (!keeps_) return loaded;
  key_ = mesh_key(input);
  warnings_.assign(warnings().begin() + earlier, warnings().end());
  kept_ = loaded;
  return loaded;
}

}  // namespace weft::api
