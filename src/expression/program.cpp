#include "expression/program.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>

#include "base/array.hpp"
#include "base/error.hpp"

namespace weft::expression {
namespace {

/// Turns formulas into a list of distinct values, each after those that it is computed from.
class Flattener {
 public:
  struct Value {
    Operation operation = Operation::variable;
    std::array<int, 3> arguments{};
    std::uint64_t constant_bits = 0;
    std::shared_ptr<const Table> table;
    std::shared_ptr<const Field> field{};

    auto operator<=>(const Value&) const = default;
  };

  std::vector<Value> values = std::vector<Value>(field_variables);

  int add(const Expression& formula) {
    const Expression::Node& node = formula.node();
    if (node.operation == Operation::variable) return static_cast<int>(node.variable);
    if (node.operation == Operation::constant) return constant(node.constant);
    if (const auto known = visited_.find(&node); known != visited_.end()) return known->second;

    if (node.operation == Operation::power && is_easy_exponent(node.arguments[1])) {
      return visited_[&node] = power(add(node.arguments[0]), node.arguments[1].node().constant);
    }
    Value value{node.operation, {}, 0, node.table, node.field};
    for (std::size_t i = 0; i < node.arguments.size(); ++i) value.arguments[i] = add(node.arguments[i]);
    return visited_[&node] = intern(value);
  }

 private:
  static bool is_easy_exponent(const Expression& exponent) {
    const double quarters = 4 * exponent.constant().value_or(0.1);
    return quarters == std::round(quarters) && std::abs(quarters) <= 64;
  }

  /// By products and square roots, which are many times faster than pow.
  int power(int base, double exponent) {
    if (exponent == 1) return base;
    if (exponent < 0) return apply(Operation::divide, constant(1), power(base, -exponent));
    if (exponent != std::floor(exponent)) return power(apply(Operation::sqrt, base, 0), 2 * exponent);
    if (std::fmod(exponent, 2) == 1) return apply(Operation::multiply, power(base, exponent - 1), base);
    return power(apply(Operation::multiply, base, base), exponent / 2);
  }

  int apply(Operation operation, int a, int b) { return intern({operation, {a, b, 0}, 0, {}}); }
  int constant(double number) {
    return intern({Operation::constant, {}, std::bit_cast<std::uint64_t>(number), {}});
  }

  int intern(const Value& value) {
    const auto [entry, is_new] = distinct_.try_emplace(value, count_of(values));
    if (is_new) values.push_back(value);
    return entry->second;
  }

  std::unordered_map<const Expression::Node*, int> visited_;
  std::map<Value, int> distinct_;
};

/// Gives each value a register, and reuses those of dead values so that a batch stays in the nearest cache.
void allocate(const std::vector<Flattener::Value>& values, Program& program) {
  const int count = count_of(values);
  std::vector<int> last_use(count, 0);
  for (int i = 0; i < count; ++i) {
    for (const int argument : values[i].arguments) last_use[argument] = i;
  }
  for (const int output : program.outputs) last_use[output] = count;

  std::vector<int> home(count);
  for (int i = 0; i < count; ++i) {
    if (values[i].operation == Operation::variable) home[i] = i;
    if (values[i].operation != Operation::constant) continue;
    home[i] = program.registers++;
    program.constants.push_back(std::bit_cast<double>(values[i].constant_bits));
  }

  const int first_temporary = program.registers;
  std::vector<int> free;
  for (int i = field_variables; i < count; ++i) {
    if (values[i].operation == Operation::constant) continue;
    if (free.empty()) free.push_back(program.registers++);
    home[i] = free.back();
    free.pop_back();
    const auto [a, b, c] = values[i].arguments;
    program.instructions.push_back(
        {values[i].operation, home[i], {home[a], home[b], home[c]}, values[i].table, values[i].field});
    for (const int argument : values[i].arguments) {
      if (home[argument] < first_temporary || last_use[argument] != i) continue;
      free.push_back(home[argument]);
      last_use[argument] = count;
    }
  }
  for (int& output : program.outputs) output = home[output];
}

// The arguments of a table, then its values. `wanted` counts from `Operation::table`.
constexpr std::string_view table_lookup = R"(
double look_up(__global const double* table, int rows, double argument, int wanted) {
  int row = 0;
  for (int step = 1 << (31 - clz(rows)); step > 0; step /= 2) {
    if (row + step < rows && table[row + step] <= argument) row += step;
  }
  if (wanted == 2) return table[rows + row];
  const int inside = table[0] <= argument && row + 1 < rows;
  const double slope = inside ? (table[rows + row + 1] - table[rows + row]) / (table[row + 1] - table[row]) : 0;
  return wanted == 1 ? slope : table[rows + row] + slope * (argument - table[row]);
}
)";

}  // namespace

Program compile(std::span<const Expression> formulas, double time) {
  // The flattener knows nodes by their addresses, so they must all outlive it.
  std::vector<Expression> now;
  Flattener flattener;
  Program program;
  for (const Expression& formula : formulas) {
    now.push_back(formula.substituted(Variable::t, time));
    program.outputs.push_back(flattener.add(now.back()));
    program.variables |= now.back().node().variables;
  }
  allocate(flattener.values, program);
  return program;
}

DeviceText print_for_device(const Program& program) {
  DeviceText text{std::string(table_lookup), program.constants};
  auto out = std::back_inserter(text.source);
  fmt::format_to(
      out, "void evaluate(__global const double* numbers, const double* variables, double* outputs) {{\n");
  for (int i = 0; i < program.registers; ++i) {
    const int constant = i - field_variables;
    if (constant >= count_of(program.constants)) {
      fmt::format_to(out, "  double r{};\n", i);
    } else {
      fmt::format_to(out, "  const double r{} = {}[{}];\n", i, constant < 0 ? "variables" : "numbers",
                     constant < 0 ? i : constant);
    }
  }
  for (const auto& [operation, result, arguments, table, field] : program.instructions) {
    if (field)
      throw InputError("{} is interpolated from a file, which a device cannot do. Use --device cpu.",
                       field->place);
    const auto name = [](int place) { return fmt::format("r{}", place); };
    fmt::format_to(out, "  r{} = ", result);
    if (table) {
      fmt::format_to(out, "look_up(numbers + {}, {}, r{}, {:d})", text.numbers.size(), table->values.size(),
                     arguments[0], static_cast<int>(operation) - static_cast<int>(Operation::table));
      text.numbers.insert(text.numbers.end(), table->arguments.begin(), table->arguments.end());
      text.numbers.insert(text.numbers.end(), table->values.begin(), table->values.end());
    } else {
      fmt::format_to(out, fmt::runtime(info(operation).c_text), name(arguments[0]), name(arguments[1]),
                     name(arguments[2]));
    }
    text.source += ";\n";
  }
  for (std::size_t i = 0; i < program.outputs.size(); ++i)
    fmt::format_to(out, "  outputs[{}] = r{};\n", i, program.outputs[i]);
  text.source += "}\n";
  return text;
}

}  // namespace weft::expression
