#include <algorithm>
#include <optional>
#include <stdexcept>

#include "assembly/assembler.hpp"
#include "assembly/plan.hpp"
#include "assembly/sweep.hpp"

namespace weft {
namespace {

/// A thread's private buffers, on huge pages that it is the first to touch.
class Workspace {
 public:
  double* variables(int half) { return &memory_[half * variables_size]; }
  double* sums() { return &memory_[2 * variables_size]; }

 private:
  static constexpr std::size_t variables_size = std::size_t{4} * tile_capacity;
  static constexpr std::size_t sums_size =
      65536 + std::size_t{2} * tile_capacity;  ///< the rows' and the visitors'
  Array<double> memory_ = Array<double>(2 * variables_size + sums_size);
};

void copy_in(const Tile& tile, std::span<const Point> vectors, std::span<const double> scalars,
             double* records) {
  const auto copy = [&](Index vertex) {
    State::write_record(vectors, scalars, vertex, records);
    records += 4;
  };
  for (Index row = 0; row < tile.rows; ++row) copy(tile.first_row + row);
  for (const Index visitor : tile.visitors) copy(visitor);
}

class CpuAssembler final : public Assembler {
 public:
  CpuAssembler(const Domain& domain, Simd simd, Storage storage)
      : domain_(domain), simd_(simd), plan_(domain, storage), workspaces_(domain.tiling.threads()) {}

  void assemble(const WeakForm& form, const State& state, std::span<double> matrix,
                std::span<double> load) override {
    std::vector<CompiledIntegrand> integrands;
    for (const Integrand& integrand : form.integrands) {
      if (integrand.form != SURFACE && (integrand.form == TRANSPORT) != (plan_.storage == Storage::paired)) {
        throw std::logic_error("the assembler was made for another kind of form");
      }
      integrands.emplace_back(integrand, state.time);
    }

    parallel_for_each(domain_.tiling.threads(), [&](int thread) {
      Workspace& workspace = workspaces_[thread];
      std::vector<std::optional<Evaluator>> evaluators(integrands.size());
      for (Index t = domain_.tiling.first_tile[thread]; t < domain_.tiling.first_tile[thread + 1]; ++t) {
        const Tile& tile = plan_.tiles[t];
        start(tile, state, workspace);
        for (const Run& run : tile.runs) {
          const int which = form.of_label[run.label];
          if (which < 0) continue;
          Evaluator& evaluator = evaluators[which] ? *evaluators[which]
                                                   : evaluators[which].emplace(integrands[which].program,
                                                                               samples_per_chunk, simd_);
          sweep(simd_, run.shape, plan_.storage,
                {&plan_.records[run.first_record],
                 run.count,
                 {workspace.variables(0), workspace.variables(1)},
                 workspace.sums(),
                 workspace.sums() + tile.coupling_places,
                 &integrands[which],
                 &evaluator});
        }
        finish(tile, workspace.sums(), matrix, load);
      }
    });
  }

 private:
  void start(const Tile& tile, const State& state, Workspace& workspace) const {
    copy_in(tile, domain_.mesh.points, state.u, workspace.variables(0));
    if (!state.flow.empty() || !state.rate.empty())
      copy_in(tile, state.flow, state.rate, workspace.variables(1));
    std::fill_n(workspace.sums(), tile.coupling_places + 2 * (tile.rows + count_of(tile.visitors)), 0.0);
  }

  void finish(const Tile& tile, const double* sums, std::span<double> matrix, std::span<double> load) const {
    std::size_t offset = 0;
    for (const Lists<Index>* part : {&domain_.pattern.inner, &domain_.pattern.outer}) {
      const std::size_t begin = offset + part->starts[tile.first_row];
      const std::size_t end = offset + part->starts[tile.first_row + tile.rows];
      copy_out(simd_, sums, plan_.sources.data() + begin, matrix.data() + begin, end - begin);
      offset += part->items.size();
    }
    for (Index row = 0; row < tile.rows; ++row)
      load[tile.first_row + row] = sums[tile.coupling_places + 2 * row + 1];
  }

  const Domain& domain_;
  Simd simd_;
  Plan plan_;
  std::vector<Workspace> workspaces_;
};

}  // namespace

std::unique_ptr<Assembler> make_cpu_assembler(const Domain& domain, Simd simd, bool symmetric) {
  return std::make_unique<CpuAssembler>(domain, simd, symmetric ? Storage::symmetric : Storage::paired);
}

}  // namespace weft
