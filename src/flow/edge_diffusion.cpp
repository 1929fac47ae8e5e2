#include "flow/edge_diffusion.hpp"

#include <algorithm>
#include <cmath>

namespace weft::flow {
namespace {

// Both are speeds, over the free stream's. With much more of the first, the flow can turn round a trailing
// edge without loss, and the lift is no longer unique.
constexpr double total_pressure_mixing = 1;
constexpr double velocity_mixing = 2;

/// The viscosity sets in where a face is this many times as wide as its edge is long.
constexpr double least_flatness = 4;

Point velocity_of(const Unknowns& state) { return {state[1], state[2], state[3]}; }

}  // namespace

EdgeDiffusion::EdgeDiffusion(const Dual& dual) : dual_(dual), conductances_(dual.pattern().size()) {
  const mesh::Mesh& mesh = dual.domain.mesh;
  dual.domain.for_each_row([&](Index row) {
    dual.pattern().for_each_entry(row, [&](Index column, std::size_t place) {
      const double area = length(dual.areas[place]);
      const double width = mesh.dimension == 2 ? area : std::sqrt(area);
      const double least_width = least_flatness * length(mesh.points[column] - mesh.points[row]);
      conductances_[place] = {total_pressure_mixing * area,
                              width > least_width ? velocity_mixing * area * (1 - least_width / width) : 0};
    });
  });
}

void EdgeDiffusion::add_fluxes(std::span<const Unknowns> state, std::span<Unknowns> outflow) const {
  dual_.domain.for_each_row([&](Index row) {
    const Unknowns here = state[row];
    Point sum{};
    dual_.pattern().for_each_entry(row, [&](Index column, std::size_t place) {
      const auto [of_total_pressure, of_velocity] = conductances_[place];
      const Point mean = 0.5 * (velocity_of(here) + velocity_of(state[column]));
      const Point jump = velocity_of(here) - velocity_of(state[column]);
      const double drop = here[0] - state[column][0] + dot(mean, jump);
      sum = sum + ((of_total_pressure * drop) * mean + of_velocity * jump);
    });
    for (int d = 0; d < 3; ++d) outflow[row][d + 1] += sum[d];
  });
}

void EdgeDiffusion::differentiate(std::span<const Unknowns> state, std::array<double*, 2> blocks) const {
  const partition::Pattern& pattern = dual_.pattern();
  const int width = dual_.domain.mesh.dimension + 1;
  const std::size_t inner = pattern.diagonal.items.size();
  const auto block = [&](std::size_t place) {
    return place < inner ? blocks[0] + place * width * width : blocks[1] + (place - inner) * width * width;
  };
  dual_.domain.for_each_row([&](Index row) {
    double* diagonal = block(pattern.place_of(row, row));
    pattern.for_each_entry(row, [&](Index column, std::size_t place) {
      const Conductances& conductances = conductances_[place];
      const Point along =
          0.5 * conductances.of_total_pressure * (velocity_of(state[row]) + velocity_of(state[column]));
      const auto add_end = [&](double* entries, const Unknowns& end, double sign) {
        for (int k = 1; k < width; ++k) {
          for (int by = 0; by < width; ++by)
            entries[by * width + k] += sign * along[k - 1] * (by == 0 ? 1 : end[by]);
          entries[k * width + k] += sign * conductances.of_velocity;
        }
      };
      add_end(diagonal, state[row], 1);
      add_end(block(place), state[column], -1);
    });
  });
}

}  // namespace weft::flow
