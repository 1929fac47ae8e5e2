#include "solve/differences.hpp"

#include <algorithm>
#include <limits>

namespace weft::solve {
namespace {

double without_noise(double sum, double sizes) {
  return std::abs(sum) > 64 * std::numeric_limits<double>::epsilon() * sizes ? sum : 0;
}

/// Calls `visit(unknown, entries)` for each column of a row of blocks.
template <class Visit>
void for_each_column(const SparseMatrix& matrix, Index row, Visit&& visit) {
  const std::size_t size = matrix.block_size();
  matrix.pattern().for_each_entry(row, [&](Index column, std::size_t place) {
    for (std::size_t k = 0; k < size; ++k) visit(column * size + k, matrix.block(place) + k * size);
  });
}

}  // namespace

Array<double> row_sums(const partition::IndexMap& map, std::span<const double> scalar_matrix) {
  Array<double> sums(map.rows());
  map.for_each_row([&](Index row) {
    double sum = 0;
    double sizes = 0;
    map.pattern.for_each_entry(row, [&](Index /*column*/, std::size_t place) {
      sum += scalar_matrix[place];
      sizes += std::abs(scalar_matrix[place]);
    });
    sums[row] = without_noise(sum, sizes);
  });
  return sums;
}

// An entry that should be 0 is the rounding of others in its block, so all of those set the noise.
Array<double> row_sums(const SparseMatrix& matrix, const UnitFunction& unit) {
  if (unit.carriers.empty()) return row_sums(matrix.map(), matrix.values());
  const std::size_t size = matrix.block_size();
  Array<double> sums(matrix.map().owned_size(), 0.0);
  matrix.map().for_each_row([&](Index row) {
    double sizes = 0;
    for_each_column(matrix, row, [&](std::size_t unknown, const double* entries) {
      for (std::size_t i = 0; i < size && unit.coefficients[unknown] != 0; ++i) {
        sums[row * size + i] += entries[i] * unit.coefficients[unknown];
        sizes += std::abs(entries[i] * unit.coefficients[unknown]);
      }
    });
    for (double& sum : std::span(sums).subspan(row * size, size)) sum = without_noise(sum, sizes);
  });
  return sums;
}

// Knuth's sum keeps what an addition rounds off.
void PreciseVector::add(std::span<const double> correction) {
#pragma omp parallel for
  for (std::size_t i = 0; i < correction.size(); ++i) {
    const double addend = low[i] + correction[i];
    const double sum = high[i] + addend;
    const double taken = sum - high[i];
    low[i] = (high[i] - (sum - taken)) + (addend - taken);
    high[i] = sum;
  }
}

Defect defect_of(const SparseMatrix& matrix, const UnitFunction& unit, std::span<const double> sums,
                 std::span<const double> load, const PreciseVector& u) {
  const std::size_t size = matrix.block_size();
  Defect defect{Array<double>(load.size()), Array<double>(load.size())};
  Array<double> strengths(matrix.map().rows());
  const auto start = [&](std::size_t i, std::size_t carrier, double sum) {
    defect.values[i] = sum == 0 ? load[i] : std::fma(-sum, u.high[carrier], load[i]) - sum * u.low[carrier];
    defect.flows[i] = std::abs(defect.values[i]);
  };
  const std::span<const double> values = matrix.values();
  matrix.map().for_each_row([&](Index row) {
    double strength = 0;
    if (unit.carriers.empty()) {
      double net = 0;
      double gross = 0;
      matrix.pattern().for_each_entry(row, [&](Index column, std::size_t place) {
        const double term = values[place] * u.difference(column, row);
        net += term;
        gross += std::abs(term);
        strength += std::abs(values[place]);
      });
      start(row, row, sums[row]);
      defect.values[row] -= net;
      defect.flows[row] += gross;
    } else {
      const std::size_t carrier = unit.carriers[row];
      const double own = unit.coefficients[carrier];
      for (std::size_t i = row * size; i < (row + 1) * size; ++i) start(i, carrier, sums[i] / own);
      // A cell's own terms count as one, since those of a transfer coefficient cancel among its modes. What
      // only passes through a cell then shows in its load, or in its terms if it has no neighbour.
      const double load_share = sums[carrier] == 0 ? 1 : 0;
      bool has_neighbour = false;
      for (const bool within : {true, false}) {
        for_each_column(matrix, row, [&](std::size_t unknown, const double* entries) {
          const bool is_own = unknown < load.size() && unit.carriers[unknown / size] == carrier;
          has_neighbour |= !is_own;
          if (within != is_own) return;
          const double difference = u.difference(unknown, carrier, unit.coefficients[unknown] / own);
          for (std::size_t i = 0; i < size; ++i) defect.subtract(row * size + i, entries[i] * difference);
          strength += std::abs(entries[0]);
        });
        for (std::size_t i = row * size; i < (row + 1) * size && within && has_neighbour; ++i)
          defect.flows[i] = std::max(std::abs(defect.values[i]), load_share * std::abs(load[i]));
      }
    }
    strengths[row] = strength;
  });
  double weakest = std::numeric_limits<double>::infinity();
#pragma omp parallel for reduction(min : weakest) if (strengths.size() >= least_shared)
  for (const double strength : strengths) weakest = std::min(weakest, strength);
  defect.weakest = weakest;
  return defect;
}

Array<double> defect_of(const partition::IndexMap& map, std::span<const double> scalar_matrix,
                        std::span<const double> load, std::span<const double> u) {
  Array<double> defect(map.rows());
  map.for_each_row([&](Index row) {
    double sum = 0;
    double sizes = 0;
    double net = 0;
    map.pattern.for_each_entry(row, [&](Index column, std::size_t place) {
      sum += scalar_matrix[place];
      sizes += std::abs(scalar_matrix[place]);
      net += scalar_matrix[place] * (u[column] - u[row]);
    });
    defect[row] = std::fma(-without_noise(sum, sizes), u[row], load[row]) - net;
  });
  return defect;
}

}  // namespace weft::solve
