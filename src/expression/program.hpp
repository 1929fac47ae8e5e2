#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "expression/expression.hpp"

namespace weft::expression {

/// Several formulas as one straight list of instructions, with what they have in common computed once.
/// Registers hold the field variables, then the constants, then intermediate results.
struct Program {
  struct Instruction {
    Operation operation = Operation::add;
    int result = 0;
    std::array<int, 3> arguments{};
    std::shared_ptr<const Table> table;
    std::shared_ptr<const Field> field;
  };

  std::vector<Instruction> instructions;
  std::vector<double> constants;
  std::vector<int> outputs;  ///< the register of each formula
  int registers = field_variables;
  unsigned variables = 0;

  bool uses(int variable) const { return (variables >> variable & 1U) != 0; }
  /// Whether it uses any of the first four field variables, or of the second four.
  bool uses_record(int which) const { return (variables >> 4 * which & 15U) != 0; }
  bool is_constant(int formula) const {
    return outputs[formula] >= field_variables && outputs[formula] < field_variables + std::ssize(constants);
  }
};

/// Compiles the formulas as they stand at the given time.
Program compile(std::span<const Expression> formulas, double time);

/// A program in OpenCL C. The numbers stay out of the text, which therefore serves for any time.
/// One that uses a `Field` is refused.
struct DeviceText {
  /// Defines `void evaluate(__global const double* numbers, const double* variables, double* outputs)`.
  std::string source;
  std::vector<double> numbers;
};
DeviceText print_for_device(const Program& program);

}  // namespace weft::expression
