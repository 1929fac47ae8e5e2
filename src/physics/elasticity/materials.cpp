#include "physics/elasticity/materials.hpp"

#include "expression/evaluator.hpp"
#include "mesh/sides.hpp"

namespace weft::physics {
namespace {

/// The parts of a material's formulas that jump: comparisons, floors, and data on cells.
std::vector<expression::Expression> jumping_parts(const casefile::Settings& material) {
  using expression::Operation;
  std::vector<expression::Expression> parts;
  for (const auto& [key, setting] : material) {
    if (key == "body_force") continue;
    const bool may_jump = setting.scalar().may_jump();
    setting.scalar().for_each_part([&](const expression::Expression& part) {
      const Operation operation = part.node().operation;
      const bool is_switch =
          operation == Operation::floor || (operation >= Operation::less && operation <= Operation::equal);
      if ((may_jump && is_switch) || (part.node().field && part.node().field->is_on_cells))
        parts.push_back(part);
      return true;
    });
  }
  return parts;
}

}  // namespace

std::vector<int> number_materials(const mesh::Mesh& mesh, const std::vector<LabelSettings>& labels) {
  std::map<std::string, int> known;
  std::vector<int> numbers(labels.size(), -1);
  for (Index label = 0; label < count_of(labels); ++label) {
    if (!mesh.is_cell_label(label) || !jumping_parts(labels[label].settings).empty()) continue;
    std::string signature;
    for (const auto& [key, setting] : labels[label].settings) {
      if (key == "body_force") continue;
      // A field may jump between two regions, as a temperature does at a contact.
      signature += fmt::format("{}={} {}\n", key, setting.text, setting.scalar().uses_field() ? label : -1);
    }
    numbers[label] = known.try_emplace(signature, count_of(known)).first->second;
  }
  return numbers;
}

Array<int> materials_of_cells(const mesh::Mesh& mesh, std::span<const int> of_label) {
  Array<int> numbers;
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (const Index label : block.labels) numbers.push_back(of_label[label]);
  }
  return numbers;
}

Array<int> pieces_of_cells(const mesh::Mesh& mesh, const std::vector<LabelSettings>& labels,
                           std::span<const int> of_label, double time, Simd simd) {
  Array<int> numbers;
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index first = 0, end = 0; first < block.size(); first = end) {
      end = block.end_of_run(first);
      const Index label = block.labels[first];
      if (of_label[label] >= 0) {
        numbers.insert(numbers.end(), end - first, of_label[label]);
        continue;
      }
      const Array<Point> centres =
          tabulated(end - first, [&](Index i) { return mesh::mean_over(mesh.points, block[first + i]); });
      Array<std::size_t> hashes(centres.size(), label);
      for (const expression::Expression& part : jumping_parts(labels[label].settings)) {
        const Array<double> values = expression::evaluate(part, centres, time, simd);
        for (std::size_t i = 0; i < values.size(); ++i)
          hashes[i] =
              31 * hashes[i] + std::hash<double>()(part.node().field ? std::logb(values[i]) : values[i]);
      }
      for (const std::size_t hash : hashes)
        numbers.push_back(count_of(labels) + static_cast<int>(hash % (1U << 30)));
    }
  }
  return numbers;
}

bool jumps_within_cells(const mesh::Mesh& mesh, const std::vector<LabelSettings>& labels, double time,
                        Simd simd) {
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index first = 0, end = 0; first < block.size(); first = end) {
      end = block.end_of_run(first);
      for (const expression::Expression& part : jumping_parts(labels[block.labels[first]].settings)) {
        if (part.uses_field()) continue;
        Array<Point> points;  // each cell's centre, and then a point just inside each node
        for (Index cell = first; cell < end; ++cell) {
          const Point centre = mesh::mean_over(mesh.points, block[cell]);
          points.push_back(centre);
          for (const Index node : block[cell])
            points.push_back(mesh.points[node] + 0.05 * (centre - mesh.points[node]));
        }
        const Array<double> values = expression::evaluate(part, points, time, simd);
        for (std::size_t i = 0; i < values.size(); ++i) {
          if (values[i] != values[i - i % (block.nodes() + 1)]) return true;
        }
      }
    }
  }
  return false;
}

}  // namespace weft::physics
