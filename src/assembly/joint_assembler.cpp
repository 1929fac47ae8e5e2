#include "assembly/joint_assembler.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "expression/evaluator.hpp"
#include "kernels/element.hpp"
#include "mesh/curvature.hpp"
#include "mesh/mapping.hpp"

namespace weft::assembly {
namespace {

constexpr int most_joint_nodes = 2 * max_nodes;
/// Two quadrilaterals may have eight corners in common. One more point is the cell's centre.
constexpr int most_joint_points = 6 * 25 + 1;
constexpr Index pairs_at_once = 1024;

using JointVector = std::array<double, most_joint_nodes>;

/// Some formulas with an evaluator.
struct Batch {
  Batch(std::span<const expression::Expression> formulas, double time, Simd simd)
      : program(expression::compile(formulas, time)), evaluator(program, most_joint_points, simd) {}

  void put(int point, const Point& position, double u) {
    for (int d = 0; d < 3; ++d) evaluator.input(d)[point] = position[d];
    evaluator.input(static_cast<int>(expression::Variable::u))[point] = u;
  }

  expression::Program program;
  expression::Evaluator evaluator;
};

/// K and b.
std::span<const expression::Expression> medium_of(const Integrand& integrand) {
  return std::span(integrand.coefficients).subspan(K_XX, IMBALANCE - K_XX);
}

/// What one cell has at a point of a joint.
struct Trace {
  NodeWeights value, flux;  ///< of each shape function; the flux is outward
  Point position;
  double u = 0;
  double stretch = 0;     ///< the area over that of the reference side
  double outflow = 0;     ///< b . n
  double resistance = 0;  ///< of the thickest layer of the cell that keeps the form coercive
  Point conormal{};       ///< K n
};

struct PairTerms {
  std::vector<double> matrix;
  JointVector load{}, flow{}, jump{};
  double flow_constant = 0, jump_constant = 0, area = 0;
  std::optional<Point> invalid;
};

class PairIntegrator {
 public:
  PairIntegrator(const mesh::Mesh& mesh, const WeakForm& form, const JointLaw& law, const State& state,
                 Simd simd)
      : mesh_(mesh),
        form_(form),
        state_(state),
        simd_(simd),
        law_(std::array{law.resistance, law.offset}, state.time, simd) {}

  /// Finds what the points of a pair need. Returns how many nodes its first cell has.
  int start(const fem::Joint::Pair& pair, std::span<const Index> nodes) {
    const int split = nodes_of(pair.faces[0].cell_shape, mesh_.order());
    find_traces(pair, 0, nodes.first(split));
    find_traces(pair, 1, nodes.subspan(split));
    const int points = count_of(pair.overlap.rule);
    for (int q = 0; q < points; ++q)
      law_.put(q, traces_[0][q].position, (traces_[0][q].u + traces_[1][q].u) / 2);
    law_.evaluator.run(points);
    return split;
  }

  /// A resistance that is not valid makes its numbers NaN.
  JointPoint point_at(int q, double rule_weight, int split) const {
    const Trace& first = traces_[0][q];
    const Trace& second = traces_[1][q];
    const double offset = law_.evaluator.output(1)[q];
    const double resistance = is_valid(q) ? law_.evaluator.output(0)[q] : NAN;
    const double of_cells = first.resistance + second.resistance;
    const bool conducts = !std::isinf(of_cells);
    const double d = conducts ? std::max(0.0, of_cells - resistance) : 0;
    const bool crosses = first.outflow * second.outflow < 0;
    const auto place_of = [&](const Trace& own) {
      return JointPoint::Place{own.position, own.conormal, d > 0 ? own.resistance / of_cells : 0,
                               crosses && own.outflow < 0 ? -own.outflow : 0};
    };
    return {0,
            split,
            {rule_weight * first.stretch * mesh_.girth(first.position), conducts ? 1 / (resistance + d) : 0,
             d, offset},
            {place_of(first), place_of(second)},
            {&first.value, &second.value},
            {&first.flux, &second.flux}};
  }

  PairTerms integrate(const fem::Joint::Pair& pair, std::span<const Index> nodes) {
    const int split = start(pair, nodes);
    PairTerms terms;
    terms.matrix.assign(nodes.size() * nodes.size(), 0.0);
    for (int q = 0; q < count_of(pair.overlap.rule); ++q) {
      if (!is_valid(q)) terms.invalid = traces_[0][q].position;
      add_point(point_at(q, pair.overlap.rule[q].weight, split), count_of(nodes), terms);
    }
    return terms;
  }

 private:
  bool is_valid(int q) const {
    return law_.evaluator.output(0)[q] >= 0 && std::isfinite(law_.evaluator.output(1)[q]);
  }

  void find_traces(const fem::Joint::Pair& pair, int which, std::span<const Index> nodes) {
    const fem::Joint::Face& face = pair.faces[which];
    const int order = mesh_.order();
    const int points = count_of(pair.overlap.rule);
    mesh::NodePoints all;
    std::ranges::transform(nodes, all.begin(), [&](Index node) { return mesh_.points[node]; });
    const std::span<const Point> positions(all.data(), nodes.size());
    const auto u_at = [&](const Basis& basis) {
      double u = 0;
      for (std::size_t r = 0; r < nodes.size() && !state_.u.empty(); ++r)
        u += basis.value[r] * state_.u[nodes[r]];
      return u;
    };
    Batch& medium = medium_for(face.cell_label);
    std::vector<Trace>& traces = traces_[which];
    traces.resize(points);
    gradients_.resize(points);
    normals_.resize(points);
    for (int q = 0; q < points; ++q) {
      const Basis basis =
          mesh::basis_on_side(face.cell_shape, order, face.side, pair.overlap.rule[q].at[which]);
      const mesh::CellMap map(face.cell_shape, positions, basis);
      const Point area = map.area(face.side);
      traces[q] = {basis.value, {}, map.position(), u_at(basis), length(area)};
      normals_[q] = 1 / length(area) * area;
      for (int r = 0; r < count_of(nodes); ++r) gradients_[q][r] = map.gradient(basis, r);
      medium.put(q, map.inside(), traces[q].u);
    }
    const Rule& rule = rule_of(face.cell_shape, order);
    const mesh::CellMap centre(face.cell_shape, positions, rule.basis[rule.size]);
    medium.put(points, centre.position(), u_at(rule.basis[rule.size]));
    medium.evaluator.run(points + 1);

    // By the inverse trace inequality, with room for a cell that has several sides on joints.
    const double volume =
        std::abs(centre.determinant()) * std::reduce(rule.weight.begin(), rule.weight.end());
    const double layer = volume / length(face.polygon.area()) / (2 * (order + 1) * (order + 1));
    const auto vector_at = [&](int point, auto&& which_of) {
      const auto entry = [&](int d) { return medium.evaluator.output(which_of(d) - K_XX)[point]; };
      return Point{entry(0), entry(1), entry(2)};
    };
    const auto conormal = [&](int point, const Point& normal) {
      Point sum{};
      for (int e = 0; e < 3; ++e)
        sum = sum + normal[e] * vector_at(point, [e](int d) { return K_XX + symmetric_place(d, e); });
      return sum;
    };
    for (int q = 0; q < points; ++q) {
      const Point across = traces[q].conormal = conormal(q, normals_[q]);
      const double here = dot(across, normals_[q]);
      for (int r = 0; r < count_of(nodes); ++r) traces[q].flux[r] = -dot(across, gradients_[q][r]);
      traces[q].outflow = dot(vector_at(q, [](int d) { return B_X + d; }), normals_[q]);
      traces[q].resistance =
          here == 0
              ? HUGE_VAL
              : layer / here * std::clamp(dot(conormal(points, normals_[q]), normals_[q]) / here, 1e-4, 1.0);
    }
  }

  Batch& medium_for(Index label) {
    static const Integrand nothing;
    const int integrand = form_.of_label[label];
    return media_
        .try_emplace(integrand, medium_of(integrand < 0 ? nothing : form_.integrands[integrand]), state_.time,
                     simd_)
        .first->second;
  }

  static void add_point(const JointPoint& point, int size, PairTerms& terms) {
    const auto [weight, conductance, d, offset] = point.law;
    JointVector jump, flux, test;  // [w], q(w), and what multiplies [u]
    for (int r = 0; r < size; ++r) {
      const int side = r < point.split ? 0 : 1;
      const int node = r - side * point.split;
      const double sign = side == 0 ? 1 : -1;
      jump[r] = sign * (*point.values[side])[node];
      flux[r] = d > 0 ? sign * point.places[side].share * (*point.fluxes[side])[node] : 0;
      const double numerical = weight * conductance * (jump[r] + d * flux[r]);
      test[r] = numerical + weight * point.places[side].inflow * jump[r];
      terms.load[r] -= test[r] * offset;
      terms.flow[r] += numerical;
      terms.jump[r] += weight * jump[r];
    }
    for (int r = 0; r < size; ++r) {
      const double of_flux = weight * d * (conductance * (jump[r] + d * flux[r]) - flux[r]);
      if (test[r] == 0 && of_flux == 0) continue;
      for (int s = 0; s < size; ++s) terms.matrix[r * size + s] += test[r] * jump[s] + of_flux * flux[s];
    }
    terms.flow_constant += weight * conductance * offset;
    terms.jump_constant += weight * offset;
    terms.area += weight;
  }

  const mesh::Mesh& mesh_;
  const WeakForm& form_;
  const State& state_;
  Simd simd_;
  Batch law_;
  std::map<int, Batch> media_;
  std::array<std::vector<Trace>, 2> traces_;
  std::vector<mesh::NodePoints> gradients_;
  std::vector<Point> normals_;
};

}  // namespace

JointAssembler::JointAssembler(const partition::DofMap& dofs, std::span<const fem::Joint::Pair> pairs,
                               const Lists<Index>& nodes, const WeakForm& form, JointLaw law, Simd simd)
    : dofs_(dofs),
      pairs_(pairs),
      nodes_(nodes),
      form_(form),
      law_(std::move(law)),
      simd_(simd),
      rows_(Distinct(nodes.items).values) {
  std::erase_if(rows_, [&](Index node) { return node >= dofs.rows(); });
  const auto varies = [](const expression::Expression& formula) {
    return formula.changes() || formula.uses(expression::Variable::u);
  };
  varies_ = varies(law_.resistance) || varies(law_.offset);
  std::vector<bool> seen(form.integrands.size(), false);
  for (const fem::Joint::Pair& pair : pairs) {
    for (const fem::Joint::Face& face : pair.faces) {
      const int integrand = form.of_label[face.cell_label];
      if (integrand < 0 || seen[integrand]) continue;
      seen[integrand] = true;
      varies_ |= std::ranges::any_of(medium_of(form.integrands[integrand]), varies);
    }
  }
}

// The threads integrate some pairs, and then each adds them to its own rows in order.
void JointAssembler::update(const State& state) {
  if (pairs_.empty() || (!varies_ && !load_.empty())) return;
  matrix_.resize(dofs_.pattern.size());
  load_.resize(dofs_.rows());
  for (const Index row : rows_) {
    load_[row] = 0;
    dofs_.pattern.for_each_entry(row, [&](Index /*column*/, std::size_t place) { matrix_[place] = 0; });
  }
  flow_ = jump_ = {Array<double>(nodes_.items.size(), 0.0)};
  area_ = 0;
  invalid_.reset();

  for (Index first = 0; first < count_of(pairs_); first += pairs_at_once) {
    std::vector<PairTerms> all(std::min(pairs_at_once, count_of(pairs_) - first));
    parallel_ranges(count_of(all), [&](int /*thread*/, Index begin, Index end) {
      PairIntegrator integrator(dofs_.mesh, form_, law_, state, simd_);
      for (Index i = begin; i < end; ++i) all[i] = integrator.integrate(pairs_[first + i], nodes_[first + i]);
    });
    parallel_for_each(dofs_.tiling.threads(), [&](int thread) {
      for (Index i = 0; i < count_of(all); ++i) {
        const std::span<const Index> nodes = nodes_[first + i];
        for (std::size_t r = 0; r < nodes.size(); ++r) {
          if (!dofs_.tiling.owns(thread, nodes[r])) continue;
          load_[nodes[r]] += all[i].load[r];
          for (std::size_t s = 0; s < nodes.size(); ++s) {
            if (const double entry = all[i].matrix[r * nodes.size() + s]; entry != 0)
              matrix_[dofs_.pattern.place_of(nodes[r], nodes[s])] += entry;
          }
        }
      }
    });
    for (Index pair = first; const PairTerms& terms : all) {
      const Index start = nodes_.starts[pair];
      const std::span<const Index> nodes = nodes_[pair++];
      if (terms.invalid) invalid_ = terms.invalid;
      if (!dofs_.mesh.owns(nodes)) continue;
      std::copy_n(terms.flow.begin(), nodes.size(), &flow_.weights[start]);
      std::copy_n(terms.jump.begin(), nodes.size(), &jump_.weights[start]);
      flow_.constant += terms.flow_constant;
      jump_.constant += terms.jump_constant;
      area_ += terms.area;
    }
  }
}

void JointAssembler::add(const State& state, std::span<double> matrix, std::span<double> load) {
  update(state);
  parallel_for(rows_.size(), [&](std::size_t i) {
    load[rows_[i]] += load_[rows_[i]];
    dofs_.pattern.for_each_entry(
        rows_[i], [&](Index /*column*/, std::size_t place) { matrix[place] += matrix_[place]; });
  });
}

// The weights of a pair add up to 0, so differences keep the digits.
JointAssembler::Totals JointAssembler::totals(const State& state, std::span<const double> u) {
  update(state);
  Totals totals{flow_.constant, jump_.constant, area_};
  for (Index pair = 0; pair < count_of(pairs_); ++pair) {
    for (Index k = nodes_.starts[pair]; k < nodes_.starts[pair + 1]; ++k) {
      const double rise = u[nodes_.items[k]] - u[nodes_[pair][0]];
      totals.flow += flow_.weights[k] * rise;
      totals.jump += jump_.weights[k] * rise;
    }
  }
  return totals;
}

void JointAssembler::for_each_point(const State& state,
                                    const std::function<void(const JointPoint&)>& visit) const {
  PairIntegrator integrator(dofs_.mesh, form_, law_, state, simd_);
  for (Index pair = 0; pair < count_of(pairs_); ++pair) {
    const int split = integrator.start(pairs_[pair], nodes_[pair]);
    for (int q = 0; const mesh::Overlap::Sample& sample : pairs_[pair].overlap.rule) {
      JointPoint point = integrator.point_at(q++, sample.weight, split);
      point.pair = pair;
      visit(point);
    }
  }
}

}  // namespace weft::assembly
