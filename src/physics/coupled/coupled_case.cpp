#include "physics/coupled/coupled_case.hpp"

#include <fmt/ranges.h>
#include <set>

#include "base/subject.hpp"
#include "base/text.hpp"
#include "physics/elasticity/member.hpp"
#include "physics/fluid/member.hpp"
#include "physics/probes.hpp"
#include "physics/scalar/results.hpp"
#include "solve/petsc.hpp"

namespace weft::physics {

CoupledCase::CoupledCase(const ModelInputs& inputs)
    : input(inputs.input), inputs_(inputs), plans_(plan_members(input, symbols)) {
  LoadedMesh whole = load_whole(inputs, plans_);
  std::vector<LoadedMesh> meshes;
  std::vector regions{reach_of(whole.domain.mesh)};
  for (MemberPlan& plan : plans_) {
    const partition::Domain& domain = meshes.emplace_back(mesh_of_member(whole, plan, inputs.timings)).domain;
    symbols.add_member(plan.input, domain);
    regions.push_back(reach_of(domain.mesh));
  }
  inputs.timings.measure(Phase::setup, [&] {
    const Comm& comm = inputs.resources.comm;
    solve::start_petsc(comm, input.petsc_options, inputs.petsc_options);
    for (LoadedMesh& mesh : meshes) add_member(std::move(mesh), regions);
    output_ = std::make_unique<OutputMesh>(std::move(whole), members);

    const mesh::Mesh& mesh = output_->dofs().mesh;
    locate_probes(input.output, comm, mesh);
    std::vector<Point> points;
    points.reserve(input.output.probes.size());
    for (const std::vector<double>& probe : input.output.probes)
      points.push_back(point_of(probe, mesh, input.output.probes_place, "the probe"));
    for (const Member* member : members) probes_.emplace_back(comm, member->dofs().mesh, points);
    for (const casefile::Line& line : input.lines) lines_.emplace_back(line, output_->dofs());
    std::vector<expression::Expression> formulas;
    add_reports(formulas);
    link(formulas);
  });
  std::vector<std::string> sizes;
  sizes.reserve(members.size());
  for (const Member* member : members)
    sizes.push_back(fmt::format("{}{}{}", member->input.name.empty() ? "" : member->input.name + ": ",
                                counted(member->map().unknowns(), "unknown"),
                                member->input.discretisation.order == 2 ? " at order 2" : ""));
  inputs.timings.announce(Phase::setup, fmt::format("{}", fmt::join(sizes, "; ")));
}

void CoupledCase::add_member(LoadedMesh mesh, std::vector<mesh::Bounds> regions) {
  const int number = count_of(members);
  const casefile::Case& own = plans_[number].input;
  const Subject subject(own.name);
  const Links links{[&](const partition::DofMap& dofs, std::vector<LabelSettings>& labels) {
                      symbols.resolve(number, dofs.mesh, labels);
                    },
                    std::move(regions)};
  const auto add = [&]<class Kind>() {
    owned_.push_back(std::make_unique<Kind>(own, std::move(mesh), inputs_.resources, inputs_.timings, links));
  };
  switch (own.physics) {
    case casefile::Physics::elasticity: add.operator()<ElasticMember>(); break;
    case casefile::Physics::navier_stokes: add.operator()<FluidMember>(); break;
    case casefile::Physics::scalar: add.operator()<ScalarMember>(); break;
    default: throw std::logic_error("this physics has no member.");
  }
  members.push_back(owned_.back().get());
}

// A boundary that a member defines is only on that member's mesh.
void CoupledCase::add_reports(std::vector<expression::Expression>& formulas) {
  for (const casefile::Report& report : input.reports) {
    const auto definer = std::ranges::find_if(members, [&](const Member* member) {
      return std::ranges::any_of(member->input.boundaries, [&](const casefile::Patch& patch) {
        return patch.is_own() && patch.name == report.over;
      });
    });
    const partition::DofMap& dofs = definer == members.end() ? output_->dofs() : (*definer)->dofs();
    const auto formula_of = [&](Index label) {
      const expression::Expression formula =
          symbols.resolved(report.formula.scalar(), dofs.mesh.labels[label]);
      return symbols.is_defined(formula, dofs.mesh.labels[label])
                 ? std::optional(formulas.emplace_back(formula))
                 : std::nullopt;
    };
    requests_.push_back({{report, dofs, formula_of}, &dofs.mesh});
  }
}

void CoupledCase::link(std::span<const expression::Expression> of_reports) {
  std::vector<std::set<const casefile::Symbol*>> used(members.size());
  const auto add = [&](const casefile::Symbol* symbol, std::vector<Member*>& producers) {
    used[symbol->member].insert(symbol);
    if (std::ranges::count(producers, members[symbol->member]) == 0)
      producers.push_back(members[symbol->member]);
  };
  std::vector regions{reach_of(output_->dofs().mesh)};
  for (Member* member : members) {
    regions.push_back(reach_of(member->dofs().mesh));
    for (const casefile::Setting* setting : member->settings()) {
      for (const casefile::Symbol* symbol : symbols.in(*setting)) {
        if (symbol->kind != Symbols::Kind::value)
          throw InputError("{} uses {}, which only a material or a report can.", setting->place,
                           symbol->stand_in->place);
        add(symbol, member->producers);
      }
    }
  }
  for (const expression::Expression& formula : of_reports) {
    for (const casefile::Symbol* symbol : symbols.in(formula)) add(symbol, reported_);
  }
  for (std::size_t i = 0; i < members.size(); ++i)
    members[i]->share(std::vector(used[i].begin(), used[i].end()), regions);
  for (const Member* member : members) refuse_absent_on_faces(*member);
}

// A condition may use a field that lives on either side of its faces.
void CoupledCase::refuse_absent_on_faces(const Member& member) const {
  const mesh::Mesh& mesh = member.dofs().mesh;
  const auto require = [&](const casefile::Setting& setting, const auto& for_each_place) {
    for (const casefile::Symbol* symbol : symbols.in(setting)) {
      if (members[symbol->member]->input.lives_in.empty()) continue;
      for_each_place([&](const Point& place) {
        if (!members[symbol->member]->is_near(place))
          symbols.refuse_absent(setting, *symbol, "at " + position_text(place, mesh.dimension));
      });
    }
  };
  for (const mesh::Block<Index>& block : mesh.facets()) {
    for (Index first = 0, end = 0; first < block.size(); first = end) {
      end = block.end_of_run(first);
      for (const auto& [key, setting] : member.labels()[block.labels[first]].settings) {
        require(setting, [&](auto&& visit) {
          for (Index facet = first; facet < end; ++facet)
            visit(mesh::mean_over(mesh.points, block[facet].first(block.corners())));
        });
      }
    }
  }
  for (const Junction& junction : member.joined().junctions) {
    require(*junction.setting, [&](auto&& visit) {
      for (Index pair = 0; pair < junction.nodes.size(); ++pair) {
        const fem::Joint::Face& face = junction.pairs[pair].faces[0];
        visit(mesh.points[junction.nodes[pair][info(face.cell_shape).sides[face.side].corners[0]]]);
      }
    });
  }
  const mesh::Mesh& own = member.joined().domain.mesh;
  for (const casefile::Setting* start :
       {member.input.time ? &member.input.time->initial : nullptr,
        member.input.nonlinear.guess ? &*member.input.nonlinear.guess : nullptr}) {
    if (start != nullptr)
      require(*start,
              [&](auto&& visit) { std::ranges::for_each(std::span(own.points).first(own.owned), visit); });
  }
  member.dofs().comm.sync();
}

std::vector<double> CoupledCase::reports(double time) const {
  for (Member* member : reported_) member->publish();
  std::vector<double> values;
  values.reserve(requests_.size());
  for (const auto& [report, mesh] : requests_)
    values.push_back(report.value({*mesh, filled(mesh->points.size(), 0.0), time, inputs_.resources.simd}));
  return values;
}

Columns CoupledCase::columns_at(
    const std::function<const mesh::Probes&(std::size_t member)>& probes_of) const {
  Columns all;
  for (std::size_t i = 0; i < members.size(); ++i) {
    members[i]->look();
    const mesh::Probes& probes = probes_of(i);
    for (auto& [title, values] : members[i]->columns(probes)) {
      for (Index point = 0; point < count_of(values); ++point)
        values[point] = probes.is_lost(point) ? NAN : values[point];
      all.emplace_back(title, std::move(values));
    }
  }
  return all;
}

Columns CoupledCase::probes() const {
  return columns_at([&](std::size_t member) -> const mesh::Probes& { return probes_[member]; });
}

std::vector<io::Field> CoupledCase::fields() const {
  std::vector<io::Field> all;
  for (Member* member : members) {
    member->look();
    std::ranges::move(member->fields(*output_), std::back_inserter(all));
  }
  return all;
}

Results CoupledCase::results(double time) const {
  Results results{
      output_->summary(input), {}, {{"convergence.csv", convergence_table(members.back()->convergence())}}};
  nlohmann::ordered_json& summary = results.summary;
  GlobalIndex unknowns = 0;
  for (const Member* member : members) unknowns += member->map().unknowns();
  summary["unknowns"] = unknowns;
  for (std::size_t i = 0; Member * member : members) {
    const Subject subject(member->input.name);
    member->look();
    (member->input.name.empty() ? summary : summary["fields"][member->input.name])
        .update(member->summary(probes_[i++]));
    if (results.effort.device.rows == 0) results.effort = member->effort;
  }
  for (std::size_t i = 0; const double value : reports(time)) {
    summary["reports"][input.reports[i].name] = value;
    requests_[i++].report.warn_if_invalid(value);
  }
  for (const SampledLine& line : lines_) {
    std::optional<mesh::Probes> probes;
    summary["lines"][line.name()] = line.file();
    results.tables[line.file()] = line.table(columns_at([&](std::size_t member) -> const mesh::Probes& {
      return probes.emplace(inputs_.resources.comm, members[member]->dofs().mesh, line.points);
    }));
  }
  return results;
}

}  // namespace weft::physics
