#include "assembly/system_sweep.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "assembly/system_jacobian.cpp"
#include <hwy/foreach_target.h>

#include "assembly/system_batch-inl.hpp"

// NOLINTBEGIN(*-c-arrays): vectors lose their alignment in other containers.
HWY_BEFORE_NAMESPACE();
namespace weft::assembly::HWY_NAMESPACE {
namespace {

/// The matrices of a batch's cells. Four entries of a block lie together for each lane, so that the scatter,
/// which must go cell by cell, reads few lines of the cache.
template <int Components>
class CellMatrices {
 public:
  static constexpr int area = Components * Components;

  explicit CellMatrices(int nodes) : nodes_(nodes), numbers_(std::size_t{area} * lanes * nodes * nodes) {}

  WEFT_INLINE void keep(int r, int s, const Pack* block) {
    double* own = &numbers_[std::size_t{area} * lanes * (r * nodes_ + s)];
    WEFT_UNROLL
    for (int k = 0; k + 4 <= area; k += 4) store_fours(block + k, own + k * lanes);
    if constexpr (area % 4 != 0) store(block[area - 1], own + (area - 1) * lanes);
  }

  void scatter(const SystemSweep& sweep, const Batch& batch, const std::uint32_t* places,
               const BlockValues& values) const {
    const Target matrix(values);
    for (int lane = 0; lane < batch.count; ++lane) {
      for (int r = 0; r < nodes_; ++r, places += nodes_) {
        const Index row = batch.nodes_of_lane[lane][r];
        if (row < sweep.first_node || row >= sweep.end_node) continue;
        for (int s = 0; s < nodes_; ++s)
          add(of_lane(lane, r * nodes_ + s), matrix, places + s, nodes_ * nodes_);
      }
    }
  }

 private:
  /// A matrix's blocks, without a branch or a look at its pattern.
  struct Target {
    explicit Target(const BlockValues& values)
        : inner(values.pattern.diagonal.items.size()), first(values.parts[0]), second(values.parts[1]) {}
    WEFT_INLINE double* at(std::uint32_t marked) const {
      const std::size_t place = marked & ~is_first_term;
      return HWY_LIKELY(place < inner) ? first + place * area : second + (place - inner) * area;
    }
    std::size_t inner;
    double *first, *second;
  };

  /// One lane's numbers of a block.
  struct Source {
    const double *fours, *last;
  };
  WEFT_INLINE Source of_lane(std::size_t lane, std::size_t block) const {
    const double* first = &numbers_[block * area * lanes];
    return {first + 4 * lane, first + (area - 1) * lanes + lane};
  }

  /// It also fetches the block that the next cell has in this place, which is `stride` further on.
  static WEFT_INLINE void add(const Source& source, const Target& matrix, const std::uint32_t* place,
                              int stride) {
    const double* next = matrix.at(place[stride]);
    __builtin_prefetch(next, 1);
    __builtin_prefetch(next + area - 1, 1);
    if constexpr (area > 9) __builtin_prefetch(next + 8, 1);

    static constexpr double zeros[area]{};
    double* to = matrix.at(*place);
    const double* from = __builtin_expect_with_probability(*place >= is_first_term, true, 0.5) ? zeros : to;
    const hn::CappedTag<double, 4> four;
    constexpr int width = static_cast<int>(hn::MaxLanes(four));
    WEFT_UNROLL_NODES
    for (int k = 0; k < area / 4 * 4; k += width)
      hn::StoreU(
          hn::Add(hn::LoadU(four, from + k), hn::LoadU(four, source.fours + k / 4 * 4 * lanes + k % 4)), four,
          to + k);
    if constexpr (area % 4 != 0) to[area - 1] = from[area - 1] + *source.last;
  }

  int nodes_;
  Array<double> numbers_;
};

/// A linear law whose material is the same all over a run.
template <Law L, int Dimension>
class UniformMatrices {
 public:
  using Cells = SystemBatch<L, Dimension>;
  static constexpr int components = Cells::components;

  explicit UniformMatrices(const Cells& batch) : batch_(batch), material_(batch) {}

  void integrate(CellMatrices<components>& matrices) const {
    Pack gradients[max_nodes][max_points][3];
    for (int r = 0; r < batch_.nodes; ++r) {
      for (int q = 0; q < batch_.points; ++q) {
        batch_.gradient_of_node(q, r, gradients[r][q]);
      }
    }
    for (int r = 0; r < batch_.nodes; ++r) {
      Pack weighted[max_points][Dimension];
      for (int q = 0; q < batch_.points; ++q) {
        for (int d = 0; d < Dimension; ++d) weighted[q][d] = batch_.at[q].weight * gradients[r][q][d];
      }
      for (int s = r; s < batch_.nodes; ++s) integrate_block(r, s, weighted, gradients[s], matrices);
    }
  }

 private:
  WEFT_INLINE void integrate_block(int r, int s, const Pack (*of_row)[Dimension], const Pack (*of_column)[3],
                                   CellMatrices<components>& matrices) const {
    Pack products[Dimension][Dimension];
    WEFT_UNROLL_NODES
    for (int k = 0; k < Dimension * Dimension; ++k)
      products[k / Dimension][k % Dimension] = of_column[0][k / Dimension] * of_row[0][k % Dimension];
    for (int q = 1; q < batch_.points; ++q) {
      WEFT_UNROLL_NODES
      for (int k = 0; k < Dimension * Dimension; ++k) {
        Pack& sum = products[k / Dimension][k % Dimension];
        sum = mul_add(of_column[q][k / Dimension], of_row[q][k % Dimension], sum);
      }
    }
    Pack block[components * components];
    material_.find_block(products, block);
    Pack transposed[components * components];
    WEFT_UNROLL_NODES
    for (int entry = 0; entry < components * components; ++entry)
      transposed[entry % components * components + entry / components] = block[entry];
    matrices.keep(r, s, block);
    if (s != r) matrices.keep(s, r, transposed);
  }

  const Cells& batch_;
  Isotropic<Dimension> material_;
};

/// Any law: the derivatives of its terms by each entry of the jet are found once at each point.
template <Law L, int Dimension>
class TangentMatrices {
 public:
  using Cells = SystemBatch<L, Dimension>;
  static constexpr int components = Cells::components;

  TangentMatrices(const Cells& batch, bool on_side)
      : batch_(batch), on_side_(on_side), memory_(batch.points * sizeof(Tangent) / sizeof(double)) {}

  void integrate(CellMatrices<components>& matrices) {
    auto* tangents = reinterpret_cast<Tangent*>(memory_.data());
    for (int q = 0; q < batch_.points; ++q) find_tangent(q, tangents[q]);
    for (int s = 0; s < batch_.nodes; ++s) {
      Pack terms[max_points][components][outputs];
      for (int q = 0; q < batch_.points; ++q) apply(tangents[q], s, terms[q]);
      for (int r = 0; r < batch_.nodes; ++r) {
        Pack block[components * components];
        for (Pack& entry : block) entry = 0.0;
        for (int q = 0; q < batch_.points; ++q) {
          WEFT_UNROLL
          for (int d = 0; d <= Dimension; ++d) {
            const Pack factor = tangents[q].functions[r][d];
            WEFT_UNROLL_NODES
            for (int k = 0; k < components * components; ++k)
              block[k] = mul_add(factor, terms[q][k / components][d * components + k % components], block[k]);
          }
        }
        matrices.keep(r, s, block);
      }
    }
  }

 private:
  /// A component's value, its derivatives, and its Laplacian.
  static constexpr int inputs = Dimension + 2;
  static constexpr int outputs = (Dimension + 1) * components;

  struct Tangent {
    Pack derivatives[components][inputs][outputs];  ///< with the point's weight
    Pack functions[max_nodes][inputs];
  };

  using Number = std::conditional_t<Cells::is_linear, Pack, Dual>;
  using Text = LawText<L, Dimension, Number>;

  /// A linear law needs no jet, and is its own derivative once its loads are gone.
  void lift(int q, typename Text::Site& site, typename Text::Jet& jet) const {
    if constexpr (Cells::is_linear) {
      batch_.find_site(q, site);
      std::fill(site.coefficient + FIRST_LOAD, site.coefficient + MOST_COEFFICIENTS, Pack(0.0));
      std::fill_n(reinterpret_cast<Pack*>(&jet), sizeof(jet) / sizeof(Pack), Pack(0.0));
    } else {
      typename Cells::Text::Site plain_site{};
      typename Cells::Text::Jet plain_jet{};
      batch_.find_site(q, plain_site);
      batch_.find_jet(q, plain_site, plain_jet);
      hold(plain_site, site);
      hold(plain_jet, jet);
    }
  }

  /// Both are nothing but numbers.
  template <class Plain, class WithSlopes>
  static void hold(const Plain& plain, WithSlopes& constant) {
    for (std::size_t k = 0; k < sizeof(Plain) / sizeof(Pack); ++k)
      reinterpret_cast<Dual*>(&constant)[k] = {reinterpret_cast<const Pack*>(&plain)[k], 0.0};
  }

  static WEFT_INLINE Pack& slope_of(Number& number) {
    if constexpr (Cells::is_linear) {
      return number;
    } else {
      return number.slope;
    }
  }

  HWY_NOINLINE void find_tangent(int q, Tangent& tangent) const {
    typename Text::Site site;
    typename Text::Jet jet;
    lift(q, site, jet);
    for (int k = 0; k < components; ++k) {
      for (int input = 0; input < inputs; ++input) {
        Pack* derivatives = tangent.derivatives[k][input];
        std::fill_n(derivatives, outputs, Pack(0.0));
        if (input > Dimension && (!batch_.has_laplacians || k >= Dimension)) continue;
        Pack& direction = slope_of(input == 0          ? jet.value[k]
                                   : input > Dimension ? jet.laplacian[k]
                                                       : jet.gradient[k][input - 1]);
        direction = 1.0;
        typename Text::SystemTerms terms;
        on_side_ ? Text::boundary_integrand(&site, &jet, &terms) : Text::integrand(&site, &jet, &terms);
        direction = 0.0;
        for (int i = 0; i < components; ++i) {
          derivatives[i] = batch_.at[q].weight * slope_of(terms.value[i]);
          for (int d = 0; d < Dimension && !on_side_; ++d)
            derivatives[(d + 1) * components + i] = batch_.at[q].weight * slope_of(terms.gradient[i][d]);
        }
      }
    }
    find_functions(q, tangent);
  }

  void find_functions(int q, Tangent& tangent) const {
    Pack laplacians[max_nodes];
    if (batch_.has_laplacians) {
      typename Cells::Text::Site site;
      batch_.find_site(q, site);
      batch_.find_laplacians(q, site, laplacians);
      for (int k = 0; k < outputs; ++k)
        tangent.derivatives[0][0][k] =
            mul_add(batch_.hoop_part(site, 0), tangent.derivatives[0][Dimension + 1][k],
                    tangent.derivatives[0][0][k]);
    }
    for (int r = 0; r < batch_.nodes; ++r) {
      tangent.functions[r][0] = batch_.basis(q).value[r];
      batch_.gradient_of_node(q, r, tangent.functions[r] + 1);
      tangent.functions[r][Dimension + 1] = batch_.has_laplacians ? laplacians[r] : 0.0;
    }
  }

  /// The terms for a node's shape function in each component.
  static WEFT_INLINE void apply(const Tangent& tangent, int node, Pack (*terms)[outputs]) {
    for (int k = 0; k < components; ++k) {
      for (int output = 0; output < outputs; ++output) {
        Pack sum = 0.0;
        WEFT_UNROLL
        for (int input = 0; input < inputs; ++input)
          sum = mul_add(tangent.functions[node][input], tangent.derivatives[k][input][output], sum);
        terms[k][output] = sum;
      }
    }
  }

  const Cells& batch_;
  bool on_side_;
  Array<double> memory_;
};

template <Law L, int Dimension>
struct Linearisation {
  using Cells = SystemBatch<L, Dimension>;

  static void run(const SystemSweep& sweep, std::span<const std::uint32_t> places,
                  const BlockValues& matrix) {
    const bool is_uniform = sweep.has_uniform_material;
    const RunRule rule(sweep.run, sweep.mesh.order(),
                       is_uniform && sweep.run.is_affine && sweep.mesh.order() == 1
                           ? mesh::Accuracy::centroid
                           : mesh::Accuracy::assembly);
    Cells batch(sweep, rule, true);
    CellMatrices<Cells::components> matrices(batch.nodes);
    const std::size_t nodes = nodes_of(sweep.run.shape, sweep.mesh.order());
    if constexpr (Cells::is_linear) {
      if (is_uniform) {
        const UniformMatrices<L, Dimension> uniform(batch);
        for (Index first = 0; first < count_of(sweep.run.cells); first += lanes) {
          batch.Batch::start(first);
          uniform.integrate(matrices);
          matrices.scatter(sweep, batch, &places[first * nodes * nodes], matrix);
        }
        return;
      }
    }
    TangentMatrices<L, Dimension> tangents(batch, sweep.run.side >= 0);
    for (Index first = 0; first < count_of(sweep.run.cells); first += lanes) {
      batch.start(first, !Cells::is_linear);
      tangents.integrate(matrices);
      matrices.scatter(sweep, batch, &places[first * nodes * nodes], matrix);
    }
  }
};

void jacobian_loop(const SystemSweep& sweep, std::span<const std::uint32_t> places,
                   const BlockValues& matrix) {
  with_law<Linearisation>(sweep.law, sweep.mesh.dimension, sweep, places, matrix);
}

}  // namespace
}  // namespace weft::assembly::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(*-c-arrays)

#if HWY_ONCE
namespace weft::assembly {

void add_jacobian(const SystemSweep& sweep, std::span<const std::uint32_t> places,
                  const BlockValues& matrix) {
  WEFT_SIMD_VERSION(sweep.simd, jacobian_loop)(sweep, places, matrix);
}

}  // namespace weft::assembly
#endif
