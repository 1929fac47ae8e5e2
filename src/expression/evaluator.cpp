#include "expression/evaluator.hpp"

#include <algorithm>
#include <limits>

#include "base/threads.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expression/evaluator.cpp"
#include <hwy/foreach_target.h>

#include "base/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace weft::expression::HWY_NAMESPACE {
using namespace base::HWY_NAMESPACE;
namespace {

struct Operands {
  const double* a;
  const double* b;
  const double* c;
  double* result;
  int count;
};

template <Operation Op>
WEFT_INLINE Pack apply(Pack a, Pack b, Pack c) {
  if constexpr (Op == Operation::negate) return -a;
  if constexpr (Op == Operation::add) return a + b;
  if constexpr (Op == Operation::subtract) return a - b;
  if constexpr (Op == Operation::multiply) return a * b;
  if constexpr (Op == Operation::divide) return a / b;
  if constexpr (Op == Operation::less) return choose(a < b, 1.0, 0.0);
  if constexpr (Op == Operation::less_equal) return choose(a <= b, 1.0, 0.0);
  if constexpr (Op == Operation::equal) return choose(equal(a, b), 1.0, 0.0);
  if constexpr (Op == Operation::select) return choose(equal(a, 0.0), c, b);
  if constexpr (Op == Operation::sqrt) return sqrt(a);
  if constexpr (Op == Operation::abs) return fabs(a);
  if constexpr (Op == Operation::sin) return hn::Sin(PackTag{}, a.vector);
  if constexpr (Op == Operation::cos) return hn::Cos(PackTag{}, a.vector);
  if constexpr (Op == Operation::tanh) return hn::Tanh(PackTag{}, a.vector);
  if constexpr (Op == Operation::exp) return exp(a);
  if constexpr (Op == Operation::log) return hn::Log(PackTag{}, a.vector);
}

template <Operation Op>
void everywhere(const Operands in) {
  for (int i = 0; i < in.count; i += lanes) {
    store(apply<Op>(load<Pack>(in.a + i), load<Pack>(in.b + i), load<Pack>(in.c + i)), in.result + i);
  }
}

/// Highway's functions hold only between `low` and `high`. The C library takes the points outside, and NaN.
template <Operation Op>
void within(const Operands in, double low, double high) {
  bool all_inside = true;
  for (int i = 0; i < in.count; i += lanes) {
    const Pack a = load<Pack>(in.a + i);
    const Mask inside = hn::And(low <= a, a <= high);
    all_inside &= hn::AllTrue(PackTag{}, inside);
    store(apply<Op>(choose(inside, a, 1.0), a, a), in.result + i);
  }
  for (int i = 0; i < in.count && !all_inside; ++i) {
    if (!(low <= in.a[i] && in.a[i] <= high)) in.result[i] = info(Op).apply(in.a[i], 0, 0);
  }
}

void point_by_point(const Program::Instruction& instruction, const Operands in) {
  if (instruction.table) {
    for (int i = 0; i < in.count; ++i)
      in.result[i] = instruction.table->look_up(instruction.operation, in.a[i]);
  } else {
    const auto function = info(instruction.operation).apply;
    for (int i = 0; i < in.count; ++i) in.result[i] = function(in.a[i], in.b[i], in.c[i]);
  }
}

void execute(const Program::Instruction& instruction, const Operands in) {
  using Op = Operation;
  using Limits = std::numeric_limits<double>;
  switch (instruction.operation) {
    case Op::negate: return everywhere<Op::negate>(in);
    case Op::add: return everywhere<Op::add>(in);
    case Op::subtract: return everywhere<Op::subtract>(in);
    case Op::multiply: return everywhere<Op::multiply>(in);
    case Op::divide: return everywhere<Op::divide>(in);
    case Op::less: return everywhere<Op::less>(in);
    case Op::less_equal: return everywhere<Op::less_equal>(in);
    case Op::equal: return everywhere<Op::equal>(in);
    case Op::select: return everywhere<Op::select>(in);
    case Op::sqrt: return everywhere<Op::sqrt>(in);
    case Op::abs: return everywhere<Op::abs>(in);
    case Op::sin: return within<Op::sin>(in, -39000, 39000);
    case Op::cos: return within<Op::cos>(in, -39000, 39000);
    case Op::tanh: return within<Op::tanh>(in, -1e300, 1e300);
    case Op::exp: return within<Op::exp>(in, -700, 700);
    case Op::log: return within<Op::log>(in, Limits::min(), Limits::max());
    case Op::field: return instruction.field->evaluate({in.a, in.b, in.c}, in.count, in.result);
    default: return point_by_point(instruction, in);
  }
}

void run_program(const Program& program, double* registers, std::size_t stride, int count) {
  for (const Program::Instruction& instruction : program.instructions) {
    const auto [a, b, c] = instruction.arguments;
    execute(instruction, {registers + a * stride, registers + b * stride, registers + c * stride,
                          registers + instruction.result * stride, count});
  }
}

}  // namespace
}  // namespace weft::expression::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::expression {

// An odd number of cache lines to a register keeps them all out of each other's cache sets.
Evaluator::Evaluator(const Program& program, int capacity, Simd simd)
    : program_(&program),
      simd_(simd),
      stride_(static_cast<std::size_t>((capacity + max_lanes - 1) / max_lanes | 1) * max_lanes),
      registers_(program.registers * stride_, 0.0) {
  for (std::size_t i = 0; i < program.constants.size(); ++i) {
    std::fill_n(&registers_[(field_variables + i) * stride_], stride_, program.constants[i]);
  }
}

void Evaluator::run(int count) {
  WEFT_SIMD_VERSION(simd_, run_program)(*program_, registers_.data(), stride_, count);
}

Array<double> evaluate(const Expression& formula, std::span<const Point> points, double time, Simd simd,
                       std::span<const double> u) {
  constexpr int batch = 256;
  const Program program = compile({&formula, 1}, time);
  Array<double> values(points.size());
  const auto evaluate_range = [&](int /*thread*/, Index begin, Index end) {
    Evaluator evaluator(program, batch, simd);
    for (Index first = begin; first < end; first += batch) {
      const int count = std::min(batch, end - first);
      for (int i = 0; i < count; ++i) {
        for (int axis = 0; axis < 3; ++axis) evaluator.input(axis)[i] = points[first + i][axis];
      }
      if (!u.empty()) std::copy_n(&u[first], count, evaluator.input(static_cast<int>(Variable::u)));
      evaluator.run(count);
      std::copy_n(evaluator.output(0), count, &values[first]);
    }
  };
  if (count_of(points) > 16 * batch) {
    parallel_ranges(count_of(points), evaluate_range);
  } else {
    evaluate_range(0, 0, count_of(points));
  }
  return values;
}

}  // namespace weft::expression
#endif
