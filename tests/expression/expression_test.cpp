#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "base/error.hpp"
#include "expression/evaluator.hpp"
#include "expression/parser.hpp"
#include "support/layers.hpp"

namespace weft {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Expression parsed(std::string_view text) { return parse_expression(text, built_in_names(), "case.toml:7"); }

double value_at(const Expression& formula, const Point& point, Simd simd = Simd::baseline, double time = 0) {
  return evaluate(formula, {&point, 1}, time, simd)[0];
}

/// Ordinary arguments of all sizes, with the awkward ones among them so that they share vectors.
std::vector<Point> arguments() {
  const std::vector<double> awkward{0,   1,   0.5, 5e-324, 1e-310, 1e-200, 20,    40,       699.9,
                                    705, 710, 746, 39001,  1e9,    1e22,   1e305, infinity, not_a_number};
  std::vector<Point> points;
  std::mt19937 random(7);
  const auto ordinary = [&] {
    const double fraction = static_cast<double>(random() % 2'000'001) / 1e6 - 1;
    return std::ldexp(fraction, static_cast<int>(random() % 22) - 8);
  };
  for (const double x : awkward) {
    for (const double y : awkward) {
      points.insert(points.end(),
                    {{x, y, 0}, {ordinary(), ordinary(), 0}, {-x, y, 0}, {ordinary(), -y, 0}, {x, -y, 0}});
    }
  }
  return points;
}

bool agrees(double value, double expected) {
  if (std::isnan(expected)) return std::isnan(value);
  return value == expected ||
         (std::isfinite(expected) && std::abs(value - expected) <= 2e-15 * std::abs(expected));
}

TEST(Expression, OperatorsBindAsInMathematics) {
  // Each is tried on constants, which are folded, and on variables of the same values, which are not.
  const std::vector<std::pair<const char*, double>> formulas{
      {"a + b*c", 14},
      {"(a + b)*c", 20},
      {"c - b - a", -1},
      {"c/a/a", 1},
      {"c/a*b", 6},
      {"-a^2", -4},
      {"(-a)^b", -8},
      {"a^b^a", 512},
      {"a^-a", 0.25},
      {"a*b^a", 18},
      {"a - -b", 5},
      {"+a*-b", -6},
      {"a + a == c", 1},
      {"a != a", 0},
      {"a >= a", 1},
      {"a > a", 0},
      {"a <= b - 1", 1},
      {"a && b", 1},
      {"a || b && 0", 1},
      {"a > b || b > c", 0},
      {"a < b && c < b", 0},
      {"a ? b : c + 1", 3},
      {"a > b ? a : b > c ? b : c", 4},
      {"min(b, a) - max(b, c)", -2},
      {".5*a + 1.e1 + 25E-2*c", 12},
  };
  const Names constants{{"a", 2.0}, {"b", 3.0}, {"c", 4.0}};
  const Names variables{{"a", Variable::x}, {"b", Variable::y}, {"c", Variable::z}};
  for (const auto& [text, expected] : formulas) {
    EXPECT_EQ(parse_expression(text, constants, "").constant(), expected) << text;
    for (const Simd simd : available_simd()) {
      EXPECT_EQ(value_at(parse_expression(text, variables, ""), {2, 3, 4}, simd), expected) << text;
    }
  }
}

struct Function {
  const char* text;
  double (*reference)(double, double);
};

template <double (*Unary)(double)>
double of_x(double x, double /*y*/) {
  return Unary(x);
}

template <int Numerator, int Denominator = 1>
double power_of_x(double x, double /*y*/) {
  if (Denominator > 1 && x < 0) return not_a_number;  // C makes an exception of minus infinity.
  return std::pow(x, static_cast<double>(Numerator) / Denominator);
}

const std::vector<Function> functions{
    {"sin(x)", of_x<std::sin>},
    {"cos(x)", of_x<std::cos>},
    {"tan(x)", of_x<std::tan>},
    {"asin(x)", of_x<std::asin>},
    {"acos(x)", of_x<std::acos>},
    {"atan(x)", of_x<std::atan>},
    {"sinh(x)", of_x<std::sinh>},
    {"cosh(x)", of_x<std::cosh>},
    {"tanh(x)", of_x<std::tanh>},
    {"exp(x)", of_x<std::exp>},
    {"log(x)", of_x<std::log>},
    {"sqrt(x)", of_x<std::sqrt>},
    {"abs(x)", of_x<std::fabs>},
    {"atan2(x, y)", std::atan2},
    {"x^y", std::pow},
    {"x^2", power_of_x<2>},
    {"x^3", power_of_x<3>},
    {"x^4", power_of_x<4>},
    {"x^-1", power_of_x<-1>},
    {"x^1.5", power_of_x<3, 2>},
    {"min(x, y)", [](double x, double y) { return std::isunordered(x, y) ? not_a_number : std::min(x, y); }},
    {"max(x, y)", [](double x, double y) { return std::isunordered(x, y) ? not_a_number : std::max(x, y); }},
};

TEST(Expression, FunctionsAgreeWithTheCLibraryOnEveryInstructionSet) {
  const std::vector<Point> points = arguments();
  for (const Simd simd : available_simd()) {
    for (const auto& [text, reference] : functions) {
      const Array<double> values = evaluate(parsed(text), points, 0, simd);
      for (std::size_t i = 0; i < points.size(); ++i) {
        const auto [x, y, z] = points[i];
        if (agrees(values[i], reference(x, y))) continue;
        ADD_FAILURE() << fmt::format("{} at ({}, {}) on {} is {}, not {}", text, x, y, name_of(simd),
                                     values[i], reference(x, y));
        break;
      }
    }
  }
}

TEST(Expression, ValueDoesNotDependOnTheRestOfTheBatch) {
  const std::vector<Point> points = arguments();
  for (const Simd simd : available_simd()) {
    for (const char* text : {"sin(x)", "cos(x)", "exp(x)", "log(x)", "tanh(x)", "x*y + x/y"}) {
      const Expression formula = parsed(text);
      const Array<double> together = evaluate(formula, points, 0, simd);
      int differences = 0;
      for (std::size_t i = 0; i < points.size(); ++i) {
        const double alone = value_at(formula, points[i], simd);
        differences +=
            std::bit_cast<std::uint64_t>(alone) == std::bit_cast<std::uint64_t>(together[i]) ? 0 : 1;
      }
      EXPECT_EQ(differences, 0) << text << " on " << name_of(simd);
    }
  }
}

TEST(Expression, BranchNotTakenMayBeUndefined) {
  for (const Simd simd : available_simd()) {
    EXPECT_EQ(value_at(parsed("x > 0 ? log(x) : 7"), {-1, 0, 0}, simd), 7);
    EXPECT_EQ(value_at(parsed("x == 0 ? 1 : sin(x)/x"), {0, 0, 0}, simd), 1);
  }
}

TEST(Expression, KnowsWhetherItMayJump) {
  for (const char* text : {"x < 0.1", "2 * (x > y ? 1 : z)", "max(x, y == 1)"})
    EXPECT_TRUE(parsed(text).may_jump()) << text;
  for (const char* text : {"abs(x)", "min(min(x, y), 1) + max(z, 0)", "1 < 2 ? x : y"})
    EXPECT_FALSE(parsed(text).may_jump()) << text;
}

TEST(Expression, SharedPartsAndTimeSurviveCompilation) {
  const double s = std::sin(0.3 * 0.7);
  const Expression formula = parsed("sin(x*y)*(sin(x*y) + t) - (x*y - z)/(z - x*y + t^2) + sin(x*y)");
  for (const Simd simd : available_simd()) {
    EXPECT_NEAR(value_at(formula, {0.3, 0.7, 2}, simd, 3), s * (s + 3) + 1.79 / 10.79 + s, 1e-14);
  }
}

TEST(Expression, DerivativesAgreeWithDifferences) {
  Names names = built_in_names();
  names["x"] = parsed("0.2 + x^2");
  names["y"] = parsed("0.9 - x/2");
  std::vector<Expression> formulas;
  formulas.reserve(functions.size());
  for (const Function& function : functions) formulas.push_back(parse_expression(function.text, names, ""));
  for (const char* text :
       {"abs(x - 0.5)", "x*y/(x - 3)", "2^x", "(x - 2)^3", "x < 0.5 ? x^2 : -x", "(x < 0.5)*x"}) {
    formulas.push_back(parsed(text));
  }
  formulas.emplace_back(Operation::table, std::vector{parsed("3*x")},
                        std::make_shared<Table>(Table{{0, 1, 2}, {5, 7, 4}}));

  constexpr double h = 1e-6;
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    for (const double x : {-0.1, 0.3, 0.6, 0.8}) {
      const double difference =
          (value_at(formulas[i], {x + h, 2, 0}) - value_at(formulas[i], {x - h, 2, 0})) / (2 * h);
      EXPECT_NEAR(value_at(formulas[i].derivative(Variable::x), {x, 2, 0}), difference, 1e-7)
          << "formula " << i;
    }
    EXPECT_TRUE(formulas[i].derivative(Variable::u).is(0)) << "formula " << i;
  }
}

TEST(Expression, TableIsLinearBetweenRowsAndConstantOutside) {
  const Table table{{0, 1, 3}, {5, 7, 4}};
  for (const auto& [argument, expected] :
       {std::pair(-9.0, 5.0), {0, 5}, {0.25, 5.5}, {1, 7}, {2, 5.5}, {3, 4}, {infinity, 4}}) {
    EXPECT_EQ(table.value(argument), expected) << argument;
  }
  EXPECT_TRUE(std::isnan(table.value(not_a_number)));
}

std::string complaint_about(std::string_view text) {
  try {
    parsed(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Expression, ErrorsGiveThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, const char*>> mistakes{
      {"", "ends too soon"},
      {"1 +", "ends too soon"},
      {"0,5", "stray comma at column 2"},
      {"x = 1", "lone \"=\" at column 3"},
      {"x < 1 & y < 1", "Write &&"},
      {"0 < x < 1", "chained"},
      {"x**2", "Write ^"},
      {"2x", "no operator before \"x\""},
      {"20 mm", "leave units out"},
      {"(1 + x", "\")\" is missing"},
      {"1 + x)", "unexpected \")\" at column 6"},
      {"x ? 1", "\":\" is missing"},
      {"sin x", "\"(\" is missing"},
      {"sqr(x)", "Did you mean \"sqrt\""},
      {"exp(0,5)", "exp takes 1 argument, not 2"},
      {"max(x)", "max takes 2 arguments, not 1"},
      {"1e999", "double"},
      {std::string(101, '(') + "1" + std::string(101, ')'), "more than 100 levels of nesting"},
      {std::string(4000, '(') + "1", "nesting"},
      {std::string(4000, '-') + "1", "nesting"},
      {std::string(20000, '1'), "longer"},
  };
  for (const auto& [text, cause] : mistakes) {
    const std::string message = complaint_about(text);
    EXPECT_TRUE(message.starts_with("case.toml:7: ") && message.find(cause) != std::string::npos) << message;
  }
}

TEST(Expression, MayBeNestedToTheLimit) {
  std::string text = "x";
  for (int level = 0; level < 100; ++level) text = (level % 2 == 0 ? "(1 + " : "abs(1 + ") + text + ")";
  EXPECT_EQ(value_at(parsed(text), {2, 0, 0}), 102);
}

TEST(Expression, LongestFormulaCanBeEvaluatedAndDifferentiated) {
  std::string text = "x";
  for (int term = 1; term < 5000; ++term) text += "+x";
  EXPECT_EQ(value_at(parsed(text), {2, 0, 0}), 10000);
  EXPECT_TRUE(parsed(text).derivative(Variable::x).is(5000));
}

}  // namespace
}  // namespace weft
