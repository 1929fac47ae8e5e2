#include "expression/expression.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <unordered_map>
#include <unordered_set>

namespace weft::expression {
namespace {

using Op = Operation;

template <double (*Function)(double)>
double unary(double a, double /*b*/, double /*c*/) {
  return Function(a);
}

// clang-format off
constexpr auto operation_table = std::to_array<OperationInfo>({
    {Op::negate, "", 1, "-{0}", [](double a, double, double) { return -a; }},
    {Op::add, "", 2, "{0} + {1}", [](double a, double b, double) { return a + b; }},
    {Op::subtract, "", 2, "{0} - {1}", [](double a, double b, double) { return a - b; }},
    {Op::multiply, "", 2, "{0} * {1}", [](double a, double b, double) { return a * b; }},
    {Op::divide, "", 2, "{0} / {1}", [](double a, double b, double) { return a / b; }},
    {Op::power, "", 2, "pow({0}, {1})", [](double a, double b, double) { return std::pow(a, b); }},
    {Op::less, "", 2, "{0} < {1}", [](double a, double b, double) { return a < b ? 1.0 : 0.0; }},
    {Op::less_equal, "", 2, "{0} <= {1}", [](double a, double b, double) { return a <= b ? 1.0 : 0.0; }},
    {Op::equal, "", 2, "{0} == {1}", [](double a, double b, double) { return a == b ? 1.0 : 0.0; }},
    {Op::select, "", 3, "{0} != 0 ? {1} : {2}", [](double a, double b, double c) { return a != 0 ? b : c; }},
    {Op::sin, "sin", 1, "sin({0})", unary<std::sin>},
    {Op::cos, "cos", 1, "cos({0})", unary<std::cos>},
    {Op::tan, "tan", 1, "tan({0})", unary<std::tan>},
    {Op::asin, "asin", 1, "asin({0})", unary<std::asin>},
    {Op::acos, "acos", 1, "acos({0})", unary<std::acos>},
    {Op::atan, "atan", 1, "atan({0})", unary<std::atan>},
    {Op::atan2, "atan2", 2, "atan2({0}, {1})", [](double a, double b, double) { return std::atan2(a, b); }},
    {Op::sinh, "sinh", 1, "sinh({0})", unary<std::sinh>},
    {Op::cosh, "cosh", 1, "cosh({0})", unary<std::cosh>},
    {Op::tanh, "tanh", 1, "tanh({0})", unary<std::tanh>},
    {Op::exp, "exp", 1, "exp({0})", unary<std::exp>},
    {Op::log, "log", 1, "log({0})", unary<std::log>},
    {Op::sqrt, "sqrt", 1, "sqrt({0})", unary<std::sqrt>},
    {Op::abs, "abs", 1, "fabs({0})", unary<std::fabs>},
    {Op::floor, "floor", 1, "floor({0})", unary<std::floor>},
    {Op::erf, "erf", 1, "erf({0})", unary<std::erf>},
    {Op::erfc, "erfc", 1, "erfc({0})", unary<std::erfc>},
    {Op::log10, "log10", 1, "log10({0})", unary<std::log10>},
});
// clang-format on

/// A simpler formula that means the same, if there is one.
std::optional<Expression> simplified(Op operation, const std::vector<Expression>& arguments,
                                     const Table* table, const Field* field) {
  if (std::ranges::all_of(arguments,
                          [](const Expression& argument) { return argument.constant().has_value(); })) {
    std::array<double, 3> values{};
    std::ranges::transform(arguments, values.begin(),
                           [](const Expression& known) { return known.node().constant; });
    if (table != nullptr) return table->look_up(operation, values[0]);
    if (field != nullptr) return field->range(values, values)[0];
    return info(operation).apply(values[0], values[1], values[2]);
  }
  const Expression& a = arguments.front();
  const Expression& b = arguments.back();
  if (operation == Op::select && a.constant()) return arguments[a.is(0) ? 2 : 1];
  if (operation == Op::select && b.constant() && b.constant() == arguments[1].constant()) return b;
  if ((operation == Op::add || operation == Op::subtract) && b.is(0)) return a;
  if (operation == Op::add && a.is(0)) return b;
  if (operation == Op::multiply && (a.is(1) || b.is(0))) return b;
  if ((operation == Op::multiply || operation == Op::divide) && (a.is(0) || b.is(1))) return a;
  if (operation == Op::power && b.is(0)) return 1.0;
  if (operation == Op::power && b.is(1)) return a;
  return std::nullopt;
}

/// The derivative of `whole`, given those of its arguments.
Expression chain_rule(const Expression& whole, const std::vector<Expression>& slopes) {
  const Expression::Node& node = whole.node();
  const Expression& a = node.arguments.front();
  const Expression& b = node.arguments.back();
  const Expression& da = slopes.front();
  const Expression& db = slopes.back();
  const auto of = [](Op function, const Expression& argument) { return Expression(function, {argument}); };
  switch (node.operation) {
    case Op::table: return Expression(Op::table_slope, {a}, node.table) * da;
    case Op::negate: return -da;
    case Op::add: return da + db;
    case Op::subtract: return da - db;
    case Op::multiply: return da * b + a * db;
    case Op::divide: return (da - whole * db) / b;
    case Op::power: return b * Expression(Op::power, {a, b - 1.0}) * da + whole * of(Op::log, a) * db;
    case Op::select: return select(a, slopes[1], slopes[2]);
    case Op::sin: return of(Op::cos, a) * da;
    case Op::cos: return -of(Op::sin, a) * da;
    case Op::tan: return (1.0 + whole * whole) * da;
    case Op::asin: return da / of(Op::sqrt, 1.0 - a * a);
    case Op::acos: return -da / of(Op::sqrt, 1.0 - a * a);
    case Op::atan: return da / (1.0 + a * a);
    case Op::atan2: return (da * b - a * db) / (a * a + b * b);
    case Op::sinh: return of(Op::cosh, a) * da;
    case Op::cosh: return of(Op::sinh, a) * da;
    case Op::tanh: return (1.0 - whole * whole) * da;
    case Op::exp: return whole * da;
    case Op::log: return da / a;
    case Op::sqrt: return da / (2.0 * whole);
    case Op::abs: return select(less(a, 0.0), -da, da);
    case Op::erf: return 2 * std::numbers::inv_sqrtpi * of(Op::exp, -(a * a)) * da;
    case Op::erfc: return -2 * std::numbers::inv_sqrtpi * of(Op::exp, -(a * a)) * da;
    case Op::log10: return std::numbers::log10e * da / a;
    default: return 0.0;  // steps
  }
}

/// Rebuilds a formula from its leaves up, visiting a shared node once. Parts that do not use `variable` count
/// as leaves.
Expression rebuilt(
    const Expression& root, Variable variable, const std::function<Expression(const Expression&)>& leaf,
    const std::function<Expression(const Expression&, const std::vector<Expression>&)>& branch) {
  std::unordered_map<const Expression::Node*, Expression> done;
  const std::function<Expression(const Expression&)> visit = [&](const Expression& part) {
    if (!part.uses(variable) || part.node().arguments.empty()) return leaf(part);
    if (const auto known = done.find(&part.node()); known != done.end()) return known->second;
    std::vector<Expression> arguments(part.node().arguments.size());
    std::ranges::transform(part.node().arguments, arguments.begin(), std::cref(visit));
    return done[&part.node()] = branch(part, arguments);
  };
  return visit(root);
}

unsigned bit(Variable variable) { return 1U << static_cast<unsigned>(variable); }

}  // namespace

std::span<const OperationInfo> operations() { return operation_table; }

const OperationInfo& info(Operation operation) {
  return *std::ranges::find(operation_table, operation, &OperationInfo::operation);
}

double Table::value(double argument) const {
  const double inside = std::clamp(argument, arguments.front(), arguments.back());
  const auto row = std::ranges::upper_bound(arguments, inside) - arguments.begin() - 1;
  return values[row] + slope(inside) * (inside - arguments[row]);
}

double Table::slope(double argument) const {
  const auto next = std::ranges::upper_bound(arguments, argument) - arguments.begin();
  if (next == 0 || next == std::ssize(arguments)) return 0;
  return (values[next] - values[next - 1]) / (arguments[next] - arguments[next - 1]);
}

double Table::row(double argument) const {
  return values[std::upper_bound(arguments.begin() + 1, arguments.end(), argument) - arguments.begin() - 1];
}

double Table::look_up(Operation operation, double argument) const {
  return operation == Op::table         ? value(argument)
         : operation == Op::table_slope ? slope(argument)
                                        : row(argument);
}

Expression::Expression(double constant) {
  auto node = std::make_shared<Node>();
  node->constant = constant;
  node_ = node;
}

Expression::Expression(Variable variable)
    : node_(std::make_shared<Node>(Node{Op::variable, 0, variable, bit(variable), {}, {}, {}})) {}

Expression::Expression(Operation operation, std::vector<Expression> arguments,
                       std::shared_ptr<const Table> table, std::shared_ptr<const Field> field) {
  if (const std::optional<Expression> simpler = simplified(operation, arguments, table.get(), field.get())) {
    node_ = simpler->node_;
    return;
  }
  unsigned variables = 0;
  for (const Expression& argument : arguments) variables |= argument.node().variables;
  node_ = std::make_shared<Node>(
      Node{operation, 0, {}, variables, std::move(arguments), std::move(table), std::move(field)});
}

Expression::Expression(std::shared_ptr<const Field> field)
    : Expression(Op::field, {Variable::x, Variable::y, Variable::z}, {}, std::move(field)) {}

bool Expression::uses_field(const Field* field) const {
  bool found = false;
  for_each_part([&](const Expression& part) {
    found |= part.node().field && (field == nullptr || part.node().field.get() == field);
    return part.varies_in_space();
  });
  return found;
}

bool Expression::uses_live_field() const {
  bool found = false;
  if (!varies_in_space()) return found;
  for_each_part([&](const Expression& part) {
    found |= part.node().field && part.node().field->is_live;
    return part.varies_in_space();
  });
  return found;
}

Expression Expression::with_fields(
    const std::function<std::optional<Expression>(const Field&)>& replacement) const {
  return rebuilt(*this, Variable::x, std::identity(),
                 [&](const Expression& old, const std::vector<Expression>& arguments) {
                   const Node& node = old.node();
                   return node.field ? replacement(*node.field).value_or(old)
                                     : Expression(node.operation, arguments, node.table);
                 });
}

bool Expression::uses_only(Variable variable) const { return node_->variables == bit(variable); }

bool Expression::uses(Variable variable) const { return (node_->variables & bit(variable)) != 0; }

std::optional<double> Expression::constant() const {
  return node_->operation == Op::constant ? std::optional(node_->constant) : std::nullopt;
}

bool Expression::may_jump_with(std::optional<Variable> variable) const {
  if (variable && !uses(*variable)) return false;
  const auto jumps = [&](const Expression& part) { return part.may_jump_with(variable); };
  const auto same = [](const Expression& a, const Expression& b) { return a.node_ == b.node_; };
  const auto compares = [](const Node& node) {
    return node.operation >= Operation::less && node.operation <= Operation::equal;
  };
  const std::vector<Expression>& arguments = node().arguments;
  if (node().operation == Operation::select && compares(arguments[0].node())) {
    const std::vector<Expression>& sides = arguments[0].node().arguments;
    // The parser's min and max have a second choice, which only lets a NaN through.
    const Node& otherwise = arguments[2].node();
    const bool guarded =
        otherwise.operation == Operation::select && same(otherwise.arguments[2], arguments[1]);
    const std::array branches{arguments[1], guarded ? otherwise.arguments[1] : arguments[2]};
    if (std::ranges::is_permutation(sides, branches, same)) return std::ranges::any_of(sides, jumps);
  }
  return compares(node()) || node().operation == Operation::floor || std::ranges::any_of(arguments, jumps);
}

Expression Expression::substituted(Variable variable, const Expression& replacement) const {
  return rebuilt(
      *this, variable, [&](const Expression& leaf) { return leaf.uses(variable) ? replacement : leaf; },
      [](const Expression& old, const std::vector<Expression>& arguments) {
        return Expression(old.node().operation, arguments, old.node().table, old.node().field);
      });
}

Expression Expression::derivative(Variable variable) const {
  return rebuilt(
      *this, variable, [&](const Expression& leaf) { return Expression(leaf.uses(variable) ? 1.0 : 0.0); },
      chain_rule);
}

void Expression::for_each_part(const std::function<bool(const Expression&)>& visit) const {
  std::unordered_set<const Node*> seen;
  for (std::vector<Expression> open{*this}; !open.empty();) {
    const Expression part = open.back();
    open.pop_back();
    if (seen.insert(&part.node()).second && visit(part))
      open.insert(open.end(), part.node().arguments.begin(), part.node().arguments.end());
  }
}

Expression operator-(const Expression& a) { return {Op::negate, {a}}; }
Expression operator+(const Expression& a, const Expression& b) { return {Op::add, {a, b}}; }
Expression operator-(const Expression& a, const Expression& b) { return {Op::subtract, {a, b}}; }
Expression operator*(const Expression& a, const Expression& b) { return {Op::multiply, {a, b}}; }
Expression operator/(const Expression& a, const Expression& b) { return {Op::divide, {a, b}}; }
Expression less(const Expression& a, const Expression& b) { return {Op::less, {a, b}}; }
Expression less_equal(const Expression& a, const Expression& b) { return {Op::less_equal, {a, b}}; }
Expression clamp(const Expression& a, double low, double high) {
  return select(less(a, low), low, select(less(high, a), high, a));
}
Expression select(const Expression& condition, const Expression& yes, const Expression& no) {
  return {Op::select, {condition, yes, no}};
}

}  // namespace weft::expression
