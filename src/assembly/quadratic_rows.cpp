#include "assembly/quadratic_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "assembly/quadratic_rows.cpp"
#include <hwy/foreach_target.h>

#include "assembly/system_batch-inl.hpp"

// NOLINTBEGIN(*-c-arrays): vectors lose their alignment in other containers.
HWY_BEFORE_NAMESPACE();
namespace weft::assembly::HWY_NAMESPACE {
namespace {

/// With the corners' weights l, the gradient of a corner's shape function is (4 l - 1) grad l, and that of an
/// edge's is 4 (l grad m + m grad l).
template <int Dimension>
struct NodeGradient {
  static constexpr int corners = Dimension + 1;

  int ends[2];  ///< of its edge, or its corner twice
  /// The mean of the gradient times 4 l, for each corner and then for l = 1/4, in multiples of the two ends'
  /// grad l.
  double means[corners + 1][2];

  static constexpr NodeGradient of(int node) {
    const unsigned parents =
        quadratic_nodes(Dimension == 2 ? Shape::triangle : Shape::tetrahedron).parents[node];
    NodeGradient own{{std::countr_zero(parents), static_cast<int>(std::bit_width(parents)) - 1}, {}};
    for (int corner = 0; corner < corners; ++corner) {
      for (int end = 0; end < (node < corners ? 1 : 2); ++end) {
        own.means[corner][end] = (own.ends[1 - end] == corner ? 32.0 : 16.0) / (corners * (corners + 1)) -
                                 (node < corners ? 4.0 / corners : 0);
        own.means[corners][end] += own.means[corner][end] / 4;
      }
    }
    return own;
  }
};

template <Law L, int Dimension>
class QuadraticRows {
 public:
  static void run(const SystemSweep& sweep, QuadraticRowPlan& plan, const BlockValues& matrix) {
    if constexpr (info_of(L).is_linear) {
      const RunRule rule(sweep.run, 1, mesh::Accuracy::centroid);
      SystemBatch<L, Dimension> batch(sweep, rule, true);
      plan.gradients.resize(sweep.run.cells.size());
      find_gradients(batch, plan.gradients);
      add_rows(sweep, plan, Isotropic<Dimension>(batch), matrix);
    }
  }

 private:
  static constexpr int corners = Dimension + 1;
  static constexpr int nodes = corners * (corners + 1) / 2;
  static constexpr hn::CappedTag<double, 4> four{};
  static constexpr int width = static_cast<int>(hn::MaxLanes(four));
  static constexpr int cells_ahead = 8;
  static constexpr auto of_node = [] {
    std::array<NodeGradient<Dimension>, nodes> all{};
    for (int node = 0; node < nodes; ++node) all[node] = NodeGradient<Dimension>::of(node);
    return all;
  }();

  /// The integrals of the products of two shape functions' derivatives, as [column's][row's].
  struct Products {
    double sums[Dimension][4];
  };

  static void find_gradients(Batch& batch, std::span<CornerGradients> all) {
    for (Index first = 0; first < count_of(all); first += lanes) {
      batch.start(first);
      const Pack root = sqrt(batch.at[0].weight);
      for (int corner = 0; corner < corners; ++corner) {
        Pack gradient[4]{0.0, 0.0, 0.0, 0.0};
        batch.gradient_of_node(0, corner, gradient);
        for (Pack& slope : gradient) slope = root * slope;
        HWY_ALIGN double of_lane[lanes][4];
        store_fours(gradient, of_lane[0]);
        for (int lane = 0; lane < batch.count; ++lane)
          std::memcpy(all[first + lane].of_corner[corner].data(), of_lane[lane], sizeof(of_lane[lane]));
      }
    }
  }

  static void add_rows(const SystemSweep& sweep, const QuadraticRowPlan& plan,
                       const Isotropic<Dimension> material, const BlockValues& matrix) {
    const CornerGradients* gradients = plan.gradients.data();
    Array<Products> of_entry;
    const std::uint8_t* is_first = plan.is_first.data();
    const RowOfCell* last = &plan.cells.items.back();
    for (Index row = sweep.first_node; row < sweep.end_node; ++row) {
      const std::span<const RowOfCell> cells = plan.cells[row - sweep.first_node];
      if (cells.empty()) continue;
      const std::size_t length =
          matrix.pattern.diagonal.length(row) + matrix.pattern.off_diagonal.length(row);
      if (length > of_entry.size()) of_entry.assign(length, {});
      for (const RowOfCell& cell : cells) {
        const CornerGradients& later =
            gradients[(last - &cell < cells_ahead ? last : &cell + cells_ahead)->cell];
        __builtin_prefetch(&later.of_corner[0]);
        __builtin_prefetch(&later.of_corner[2]);
        add_cell(cell, gradients[cell.cell], of_entry.data());
      }
      Products* products = of_entry.data();
      for (int part = 0; part < 2; ++part) {
        const Lists<Index>& columns = part == 0 ? matrix.pattern.diagonal : matrix.pattern.off_diagonal;
        double* block = matrix.parts[part] + matrix.area * columns.starts[row];
        for (Index left = columns.length(row); left > 0; --left, block += Dimension * Dimension)
          move_into(block, *products++, material, *is_first++ != 0);
      }
    }
  }

  static WEFT_INLINE void add_cell(const RowOfCell& cell, const CornerGradients& gradients,
                                   Products* of_entry) {
    const NodeGradient<Dimension>& row = of_node[cell.node];
    WEFT_UNROLL
    for (int d = 0; d < Dimension; d += width) {
      const auto first = hn::LoadU(four, &gradients.of_corner[row.ends[0]][d]);
      const auto second = hn::LoadU(four, &gradients.of_corner[row.ends[1]][d]);
      hn::Vec<hn::CappedTag<double, 4>> means[corners + 1];
      WEFT_UNROLL_NODES
      for (int k = 0; k <= corners; ++k)
        means[k] = hn::MulAdd(hn::Set(four, row.means[k][0]), first,
                              hn::Mul(hn::Set(four, row.means[k][1]), second));
      WEFT_UNROLL_NODES
      for (int column = 0; column < nodes; ++column) {
        const int a = of_node[column].ends[0];
        const int b = of_node[column].ends[1];
        Products& products = of_entry[cell.entries[column]];
        WEFT_UNROLL
        for (int e = 0; e < Dimension; ++e) {
          auto sum =
              hn::MulAdd(a == b ? hn::Sub(means[a], means[corners]) : means[b],
                         hn::Set(four, gradients.of_corner[a][e]), hn::LoadU(four, products.sums[e] + d));
          if (a != b) sum = hn::MulAdd(means[a], hn::Set(four, gradients.of_corner[b][e]), sum);
          hn::StoreU(sum, four, products.sums[e] + d);
        }
      }
    }
  }

  static WEFT_INLINE void move_into(double* block, Products& products, const Isotropic<Dimension>& material,
                                    bool is_first) {
    double own[Dimension * Dimension];
    material.find_block(products.sums, own);
    WEFT_UNROLL_NODES
    for (int k = 0; k < 4 * Dimension; k += width)
      hn::StoreU(hn::Zero(four), four, &products.sums[k / 4][k % 4]);
    if (HWY_UNLIKELY(!is_first)) {
      WEFT_UNROLL_NODES
      for (int k = 0; k < Dimension * Dimension; ++k) own[k] += block[k];
    }
    WEFT_UNROLL_NODES
    for (int k = 0; k < Dimension * Dimension; ++k) block[k] = own[k];
  }
};

void quadratic_rows_loop(const SystemSweep& sweep, QuadraticRowPlan& plan, const BlockValues& matrix) {
  with_law<QuadraticRows>(sweep.law, sweep.mesh.dimension, sweep, plan, matrix);
}

}  // namespace
}  // namespace weft::assembly::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
// NOLINTEND(*-c-arrays)

#if HWY_ONCE
namespace weft::assembly {

void add_quadratic_rows(const SystemSweep& sweep, QuadraticRowPlan& plan, const BlockValues& matrix) {
  WEFT_SIMD_VERSION(sweep.simd, quadratic_rows_loop)(sweep, plan, matrix);
}

}  // namespace weft::assembly
#endif
