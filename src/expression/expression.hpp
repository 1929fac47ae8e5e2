#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft::expression {

/// What an expression can depend on. The first eight are known at the vertices, in two records of four, and
/// are interpolated in between; `rate` is du/dt, and `flow` a velocity read from a file.
enum class Variable : std::uint8_t { x, y, z, u, flow_x, flow_y, flow_z, rate, t };
inline constexpr int field_variables = 8;

// clang-format off
enum class Operation : std::uint8_t {
  constant, variable, table, table_slope, table_row, field,
  negate, add, subtract, multiply, divide, power, less, less_equal, equal, select,
  sin, cos, tan, asin, acos, atan, atan2, sinh, cosh, tanh, exp, log, sqrt, abs,
  floor, erf, erfc, log10
};
// clang-format on

struct OperationInfo {
  Operation operation;
  std::string_view name;  ///< as users call it; empty for operators
  int arity;
  std::string_view c_text;  ///< in C, with {0}, {1} and {2} for the arguments
  double (*apply)(double, double, double);
};

/// All operations but the first six, which need more than their arguments.
std::span<const OperationInfo> operations();
const OperationInfo& info(Operation operation);

/// A function that is linear between its rows and constant outside them.
struct Table {
  std::vector<double> arguments;  ///< strictly rising
  std::vector<double> values;

  double value(double argument) const;
  double slope(double argument) const;
  /// The value of the last row that is not past the argument, or else of the first.
  double row(double argument) const;

  /// Whichever of the three a table's operation asks for.
  double look_up(Operation operation, double argument) const;
};

/// A function of x, y and z that is given by data. Formulas are made before those are read, so whoever reads
/// them sets the functions. Any thread may call them.
struct Field {
  using Position = std::array<double, 3>;

  std::string place;  ///< to start a message with
  /// At so many points, whose coordinates are in three arrays.
  std::function<void(const std::array<const double*, 3>& coordinates, int count, double* values)> evaluate{};
  /// Bounds on the values between two corners of a box.
  std::function<std::array<double, 2>(const Position& low, const Position& high)> range{};
  bool is_resolved = false;  ///< whether its cells are those of the mesh, or were refined into them
  bool is_on_cells = false;  ///< whether it has one value in each of them, and so jumps
  bool is_live = false;      ///< whether it is one of the run's own unknowns, and so changes as that goes on
};

/// An immutable formula. Constants are folded as it is built, so a formula that does not vary says so.
class Expression {
 public:
  struct Node;

  Expression(double constant = 0);
  Expression(Variable variable);
  Expression(Operation operation, std::vector<Expression> arguments, std::shared_ptr<const Table> table = {},
             std::shared_ptr<const Field> field = {});
  explicit Expression(std::shared_ptr<const Field> field);

  const Node& node() const { return *node_; }
  bool uses(Variable variable) const;
  /// Whether it uses that variable and no other.
  bool uses_only(Variable variable) const;
  bool varies_in_space() const { return uses(Variable::x) || uses(Variable::y) || uses(Variable::z); }
  /// Whether it uses that field or, if none is given, any.
  bool uses_field(const Field* field = nullptr) const;
  bool uses_live_field() const;
  /// Whether its value at one place and for one u may differ from one assembly to the next.
  bool changes() const { return uses(Variable::t) || uses_live_field(); }
  std::optional<double> constant() const;
  /// Whether it has a floor, or a comparison other than one that picks the smaller or larger of its own two
  /// sides.
  bool may_jump() const { return may_jump_with({}); }
  /// The same, of those that depend on a variable.
  bool may_jump_with(std::optional<Variable> variable) const;
  bool is(double value) const { return constant() == value; }

  Expression substituted(Variable variable, const Expression& replacement) const;
  Expression derivative(Variable variable) const;
  /// With a formula in place of each field for which `replacement` gives one.
  Expression with_fields(const std::function<std::optional<Expression>(const Field&)>& replacement) const;

  /// Visits the formula and, where `visit` returns true, its arguments in the same way. A shared part is
  /// visited once.
  void for_each_part(const std::function<bool(const Expression&)>& visit) const;

 private:
  std::shared_ptr<const Node> node_;
};

struct Expression::Node {
  Operation operation = Operation::constant;
  double constant = 0;
  Variable variable = Variable::x;
  unsigned variables = 0;  ///< a bit for each that the node depends on
  std::vector<Expression> arguments;
  std::shared_ptr<const Table> table;
  std::shared_ptr<const Field> field;
};

Expression operator-(const Expression& a);
Expression operator+(const Expression& a, const Expression& b);
Expression operator-(const Expression& a, const Expression& b);
Expression operator*(const Expression& a, const Expression& b);
Expression operator/(const Expression& a, const Expression& b);

/// Comparisons give 1 or 0.
Expression less(const Expression& a, const Expression& b);
Expression less_equal(const Expression& a, const Expression& b);
Expression clamp(const Expression& a, double low, double high);
/// `yes` where the condition is not 0. What the other branch gives there does not matter, even if it is NaN.
Expression select(const Expression& condition, const Expression& yes, const Expression& no);

}  // namespace weft::expression
