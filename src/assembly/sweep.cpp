#include "assembly/sweep.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "assembly/sweep.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "assembly/kernel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace weft::HWY_NAMESPACE {
namespace {

/// The evaluator's results, which are [batch][point][lane].
struct Samples {
  std::array<const double*, COEFFICIENT_COUNT> of;
  int batch_start;
  int options;

  WEFT_INLINE Pack at(int which, int point) const {
    return load<Pack>(of[which] + batch_start + point * lanes);
  }
};

template <Shape S>
WEFT_INLINE void gather(const double* variables, const std::uint16_t* records,
                        Pack (*corners)[4]) {  // NOLINT(*-c-arrays)
  constexpr int count = corners_of(S);
  WEFT_UNROLL
  for (int r = 0; r < count; ++r) load_records(variables, records + r, record_length(S), corners[r]);
}

/// Evaluates the coefficients of a chunk at the first `points` points of each element.
template <Shape S>
HWY_NOINLINE void sample(const Sweep& run, const std::uint16_t* records, int batches, int points) {
  constexpr int count = corners_of(S);
  const Program& program = run.integrand->program;
  for (int half = 0; half < 2; ++half) {
    if (!program.uses_record(half)) continue;
    for (int batch = 0; batch < batches; ++batch) {
      Pack corners[count][4];  // NOLINT(*-c-arrays)
      gather<S>(run.variables[half], records + batch * lanes * record_length(S), corners);
      WEFT_UNROLL
      for (int k = 0; k < 4; ++k) {
        if (!program.uses(4 * half + k)) continue;
        double* input = run.evaluator->input(4 * half + k) + batch * points * lanes;
        // From differences, so that a value shared by all corners, such as a wall's x, comes out exactly.
        for (int q = 0; q < points; ++q) {
          Pack sum = corners[0][k];
          WEFT_UNROLL
          for (int r = 1; r < count; ++r)
            sum = mul_add(rule_for<S>.basis[q].value[r], corners[r][k] - corners[0][k], sum);
          store(sum, input + q * lanes);
        }
      }
    }
  }
  run.evaluator->run(batches * points * lanes);
}

constexpr int prefetch_distance = 1024;  ///< in offsets, which stream from memory once and need not stay

/// The results of a batch, laid out for the scatter: pairs where two sums are neighbours in the buffer.
template <Shape S, Storage Kind>
struct alignas(64) Results {
  static constexpr int corners = corners_of(S);
  static constexpr int couplings = corners * (corners - 1) / 2;
  static constexpr int width = Kind == Storage::paired ? 2 : 1;

  std::array<std::array<double, std::size_t{2} * lanes>, corners> of_vertices;
  std::array<std::array<double, std::size_t{width} * lanes>, couplings> of_couplings;

  template <bool Symmetric, class Element>
  WEFT_INLINE void keep(const Element& element) {
    int coupling = 0;
    WEFT_UNROLL
    for (int r = 0; r < corners; ++r) {
      store_pairs(element.matrix[r][r], element.load[r], of_vertices[r].data());
      WEFT_UNROLL
      for (int s = r + 1; s < corners; ++s, ++coupling) {
        if constexpr (Kind == Storage::symmetric) {
          store(element.matrix[r][s], of_couplings[coupling].data());
        } else {
          store_pairs(element.matrix[r][s], Symmetric ? element.matrix[r][s] : element.matrix[s][r],
                      of_couplings[coupling].data());
        }
      }
    }
  }

  WEFT_INLINE void scatter(int count, const std::uint16_t* records, double* vertex_sums,
                           double* coupling_sums) const {
    if (is_simplex(S) && count == lanes) {
      WEFT_UNROLL
      for (int lane = 0; lane < lanes; ++lane)
        scatter_lane(lane, records + lane * record_length(S), vertex_sums, coupling_sums);
    } else {
#pragma GCC unroll 1
      for (int lane = 0; lane < count; ++lane)
        scatter_lane(lane, records + lane * record_length(S), vertex_sums, coupling_sums);
    }
  }

  WEFT_INLINE void scatter_lane(int lane, const std::uint16_t* record, double* vertex_sums,
                                double* coupling_sums) const {
    const int pair = pair_place<Pack>(lane);
    WEFT_UNROLL
    for (int r = 0; r < corners; ++r) add_pair(&of_vertices[r][pair], vertex_sums + record[r]);
#pragma GCC unroll 28
    for (int coupling = 0; coupling < couplings; ++coupling) {
      const std::size_t place = record[corners + coupling];
      if constexpr (Kind == Storage::symmetric) {
        coupling_sums[place] += of_couplings[coupling][lane];
      } else if constexpr (is_simplex(S)) {
        add_pair(&of_couplings[coupling][pair], coupling_sums + place);
      } else {
        coupling_sums[place] += of_couplings[coupling][pair];
        coupling_sums[place ^ 1] += of_couplings[coupling][pair + 1];
      }
    }
  }
};

// The last batch integrates copies of its last element instead of taking a scalar path, which might round
// differently and make the matrix depend on the partition.
template <Form F, Shape S, LoopOrder Order, Storage Kind>
HWY_NOINLINE void sweep_run(const Sweep& run) {
  using K = Kernel<F, S, Order, Pack, Pack, Samples>;
  constexpr int length = record_length(S);
  constexpr int points = F == TRANSPORT && Order != CLOSED_FORM ? K::POINTS + 1 : K::POINTS;
  const bool varies = run.integrand->varies();
  const double* positions = run.variables[0];
  double* vertex_sums = run.vertex_sums;
  double* coupling_sums = run.coupling_sums;
  Samples samples{{}, 0, run.integrand->options};
  for (int which = 0; which < COEFFICIENT_COUNT; ++which) samples.of[which] = run.evaluator->output(which);

  // A batch is scattered while the next is integrated: one waits on memory, the other on arithmetic.
  std::array<Results<S, Kind>, 2> results;
  const Index batches = (run.count + lanes - 1) / lanes;
  const std::uint16_t* records = run.records;
  for (Index batch = 0; batch < batches; ++batch, records += lanes * length) {
    constexpr int chunk = chunk_size / lanes;
    if (varies) {
      if (batch % chunk == 0) sample<S>(run, records, std::min(chunk, batches - batch), points);
      samples.batch_start = batch % chunk * points * lanes;
    }
    for (int ahead = 0; ahead < lanes * length; ahead += 32)
      __builtin_prefetch(records + prefetch_distance + ahead, 0, 0);
    typename K::Corners corners;
    typename K::Element element;
    gather<S>(positions, records, corners.at);
    K::integrate(&corners, &samples, &element);
    results[batch & 1].template keep<F != TRANSPORT>(element);
    if (batch > 0) results[~batch & 1].scatter(lanes, records - lanes * length, vertex_sums, coupling_sums);
  }
  results[~batches & 1].scatter(run.count - (batches - 1) * lanes, records - lanes * length, vertex_sums,
                                coupling_sums);
}

template <Form F, Shape S, Storage Kind>
void sweep_in_order(const Sweep& run) {
  if constexpr (is_simplex(S)) {
    if (run.integrand->order_for(S) == CLOSED_FORM) return sweep_run<F, S, CLOSED_FORM, Kind>(run);
  }
  sweep_run<F, S, QSS, Kind>(run);
}

template <Shape S>
void sweep_shape(Storage storage, const Sweep& run) {
  const Form form = run.integrand->form;
  if constexpr (dimension_of(S) < 3) {
    if (form == SURFACE && storage == Storage::paired) sweep_run<SURFACE, S, QSS, Storage::paired>(run);
    if (form == SURFACE && storage == Storage::symmetric) sweep_run<SURFACE, S, QSS, Storage::symmetric>(run);
  }
  if constexpr (dimension_of(S) > 1) {
    if (form == LAPLACE) sweep_in_order<LAPLACE, S, Storage::symmetric>(run);
    if (form == DIFFUSION) sweep_in_order<DIFFUSION, S, Storage::symmetric>(run);
    if (form == TRANSPORT) sweep_in_order<TRANSPORT, S, Storage::paired>(run);
  }
}

void sweep_any(Shape shape, Storage storage, const Sweep& run) {
  with_shape(shape, [&](auto tag) { sweep_shape<tag()>(storage, run); });
}

void copy_entries(const double* buffer, const std::uint16_t* sources, double* values, std::size_t count) {
  // Whole cache lines go past the caches, which saves reading them first and keeps the buffers in place.
  std::size_t i = 0;
  for (; i < count && reinterpret_cast<std::uintptr_t>(values + i) % 64 != 0; ++i)
    values[i] = buffer[sources[i]];
#if HWY_TARGET != HWY_SCALAR
  const hn::Full128<double> two;
  for (; i + 8 <= count; i += 8) {
    __builtin_prefetch(sources + i + prefetch_distance, 0, 0);
    WEFT_UNROLL
    for (std::size_t k = 0; k < 8; k += 2) {
      hn::Stream(hn::InterleaveLower(two, hn::Set(two, buffer[sources[i + k]]),
                                     hn::Set(two, buffer[sources[i + k + 1]])),
                 two, values + i + k);
    }
  }
  hwy::FlushStream();
#endif
  for (; i < count; ++i) values[i] = buffer[sources[i]];
}

}  // namespace
}  // namespace weft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft {

void sweep(Simd simd, Shape shape, Storage storage, const Sweep& run) {
  WEFT_SIMD_VERSION(simd, sweep_any)(shape, storage, run);
}

void copy_out(Simd simd, const double* buffer, const std::uint16_t* sources, double* values,
              std::size_t count) {
  WEFT_SIMD_VERSION(simd, copy_entries)(buffer, sources, values, count);
}

}  // namespace weft
#endif
