#include "mesh/hilbert.hpp"

#include <algorithm>
#include <bit>

namespace weft {
namespace {

constexpr int levels = HilbertCurve::key_bits / 3;
constexpr double last_step = (1 << levels) - 1;

/// How the curve lies in a cube: the corner where it enters and the axis along which it leaves
/// (Hamilton, "Compact Hilbert indices", 2006).
struct Turn {
  unsigned entry = 0;
  unsigned axis = 0;

  /// Moves into one of the cube's octants, and returns that octant's place along the curve.
  constexpr unsigned descend(unsigned octant) {
    const auto rotated = [](unsigned bits, unsigned by) { return ((bits << by % 3) | (bits >> (3 - by % 3))) & 7U; };
    const unsigned gray = rotated(octant ^ entry, 2 - axis);
    const unsigned place = gray ^ (gray >> 1) ^ (gray >> 2);
    if (place > 0) {
      const unsigned even = (place - 1) & ~1U;
      entry ^= rotated(even ^ (even >> 1), axis + 1);
      axis += std::countr_one((place - 1) | 1U);
    }
    axis = (axis + 1) % 3;
    return place;
  }
};

// Three levels at once: indexed by 512 turn + three octants, gives 512 next turn + three places.
constexpr auto steps = [] {
  std::array<std::uint16_t, std::size_t{24} * 512> table{};
  for (unsigned index = 0; index < table.size(); ++index) {
    Turn turn{index / 512 % 8, index / 512 / 8};
    unsigned places = 0;
    for (int shift = 6; shift >= 0; shift -= 3) places = places * 8 + turn.descend(index >> shift & 7U);
    table[index] = static_cast<std::uint16_t>((turn.axis * 8 + turn.entry) * 512 + places);
  }
  return table;
}();

/// Puts two zeros before each of 21 bits.
std::uint64_t spread(std::uint64_t bits) {
  bits = (bits | bits << 32) & 0x001f00000000ffff;
  bits = (bits | bits << 16) & 0x001f0000ff0000ff;
  bits = (bits | bits << 8) & 0x100f00f00f00f00f;
  bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
  return (bits | bits << 2) & 0x1249249249249249;
}

}  // namespace

HilbertCurve::HilbertCurve(const Bounds& bounds)
    : origin_(bounds.low), scale_(last_step / std::max(bounds.extent(), 1e-300)) {}

std::uint64_t HilbertCurve::key(const Point& point) const {
  std::uint64_t octants = 0;
  for (int d = 0; d < 3; ++d) {
    octants |= spread(static_cast<Index>(std::clamp((point[d] - origin_[d]) * scale_, 0.0, last_step))) << d;
  }
  std::uint64_t key = 0;
  unsigned step = 0;
  for (int shift = key_bits - 9; shift >= 0; shift -= 9) {
    step = steps[(step & ~511U) | (octants >> shift & 511U)];
    key = key << 9 | (step & 511U);
  }
  return key;
}

Array<std::uint64_t> HilbertCurve::keys(std::span<const Point> points) const {
  Array<std::uint64_t> result(points.size());
#pragma omp parallel for
  for (std::size_t i = 0; i < points.size(); ++i) result[i] = key(points[i]);
  return result;
}

}  // namespace weft
