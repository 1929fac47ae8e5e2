#include "expression/parser.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numbers>

#include "base/error.hpp"
#include "base/text.hpp"

namespace weft::expression {
namespace {

// Formulas are walked recursively, so both limits guard the stack.
constexpr std::size_t longest_formula = 10000;
constexpr int deepest_nesting = 100;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Bytes past ASCII count as letters, so that a parameter may have a Greek name.
bool in_name(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return byte >= 0x80 || std::isalnum(byte) != 0 || letter == '_';
}

std::vector<std::string> function_names() {
  std::vector<std::string> names{"min", "max", "mod", "ceil", "sign"};
  for (const OperationInfo& operation : operations()) {
    if (!operation.name.empty()) names.emplace_back(operation.name);
  }
  return names;
}

bool is_function(std::string_view word) { return std::ranges::count(function_names(), word) > 0; }

/// A parameter may have the name of one of these, and is told from it by the bracket that a call has.
bool may_name_parameter(std::string_view function) {
  constexpr std::array<std::string_view, 7> shared{"mod", "floor", "ceil", "sign", "erf", "erfc", "log10"};
  return std::ranges::count(shared, function) > 0;
}

bool takes_field(std::string_view word) {
  return word == "dx" || word == "dy" || word == "dz" || word == "dissipation";
}

/// What to write for a word that other programs know.
std::string_view translation(std::string_view word) {
  static const std::map<std::string_view, std::string_view> known{{"T", "The unknown is u, and time is t."},
                                                                  {"ln", "Write log."},
                                                                  {"pow", "Write ^ for a power."},
                                                                  {"and", "Write &&."},
                                                                  {"or", "Write ||."},
                                                                  {"if", "Write condition ? yes : no."}};
  const auto found = known.find(word);
  return found == known.end() ? "" : found->second;
}

Expression truth(const Expression& value) { return select(value, 1.0, 0.0); }

/// Recursive descent, with a function for each level of precedence from the loosest down.
class Parser {
 public:
  Parser(std::string_view text, const Names& names, std::string_view place, std::set<std::string>* used)
      : text_(text), names_(names), place_(place), used_(used) {}

  Expression whole() {
    Expression result = conditional();
    skip_space();
    if (position_ < text_.size()) unexpected();
    return result;
  }

 private:
  Expression conditional() {
    descend();
    Expression result = either();
    if (take("?")) {
      const Expression yes = conditional();
      expect(":");
      result = select(result, yes, conditional());
    }
    --depth_;
    return result;
  }

  Expression either() {
    Expression result = both();
    while (take("||")) result = select(result, 1.0, truth(both()));
    return result;
  }

  Expression both() {
    Expression result = comparison();
    while (take("&&")) result = select(result, truth(comparison()), 0.0);
    return result;
  }

  Expression comparison() {
    Expression left = sum();
    const std::string_view sign = take_comparison();
    if (sign.empty()) return left;
    const Expression right = sum();
    if (!take_comparison().empty()) fail("comparisons cannot be chained", "Write a < x && x < b.");
    if (sign[0] == '<') return sign == "<" ? less(left, right) : less_equal(left, right);
    if (sign[0] == '>') return sign == ">" ? less(right, left) : less_equal(right, left);
    const Expression same(Operation::equal, {left, right});
    return sign == "==" ? same : 1.0 - same;
  }

  Expression sum() {
    Expression result = product();
    while (true) {
      if (take("+")) {
        result = result + product();
      } else if (take("-")) {
        result = result - product();
      } else {
        return result;
      }
    }
  }

  Expression product() {
    Expression result = signed_power();
    while (true) {
      if (take("**")) fail("\"**\" is not an operator", "Write ^ for a power.");
      if (take("*")) {
        result = result * signed_power();
      } else if (take("/")) {
        result = result / signed_power();
      } else {
        return result;
      }
    }
  }

  Expression signed_power() {
    descend();
    Expression result;
    if (take("-")) {
      result = -signed_power();
    } else if (take("+")) {
      result = signed_power();
    } else {
      result = operand();
      if (take("^")) result = Expression(Operation::power, {result, signed_power()});
    }
    --depth_;
    return result;
  }

  Expression operand() {
    if (take("(")) {
      Expression inner = conditional();
      expect(")");
      return inner;
    }
    if (position_ == text_.size()) fail("the formula ends too soon");
    if (is_digit(text_[position_]) || text_[position_] == '.') return number();
    const std::string_view word = next_name();
    if (word.empty()) unexpected();
    const std::size_t after = text_.find_first_not_of(" \t\r\n", position_ + word.size());
    const bool is_call = after != std::string_view::npos && text_[after] == '(';
    if (is_function(word) && (is_call || !names_.contains(word))) return call(word);

    if (is_call && takes_field(word) && !names_.contains(word)) return of_field(word);
    const auto named = names_.find(word);
    if (named == names_.end()) {
      if (names_.contains(fmt::format("{}.x", word)))
        fail(fmt::format("\"{}\" is a vector", word), fmt::format("Name a component, as in {}.x.", word));
      if (!translation(word).empty()) fail(fmt::format("unknown name \"{}\"", word), translation(word));
      std::vector<std::string> known = function_names();
      for (const auto& [name, meaning] : names_) known.push_back(name);
      const std::string hint = suggestion(word, known);
      fail(fmt::format("unknown name \"{}\"", word),
           hint.empty() ? "Define it under [parameters]." : hint.substr(1));
    }
    position_ += word.size();
    if (used_ != nullptr) used_->emplace(word);
    return named->second;
  }

  Expression of_field(std::string_view function) {
    position_ += function.size();
    expect("(");
    skip_space();
    const std::string_view field = next_name();
    const auto named = names_.find(fmt::format("{}({})", function, field));
    if (named == names_.end() && field == "u" && function != "dissipation")
      fail(fmt::format("{}(u) is known only in a report", function));
    if (named == names_.end())
      fail(fmt::format(
          "{} takes only {}", function,
          function == "dissipation" ? "the name of a scalar [field.NAME]" : "u or the name of a field"));
    position_ += field.size();
    if (!take(")")) fail(fmt::format("{} takes only {}", function, field));
    return named->second;
  }

  Expression number() {
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + position_, text_.data() + text_.size(), value);
    if (error != std::errc{}) fail("not a number that a double can hold");
    position_ = end - text_.data();
    return value;
  }

  Expression call(std::string_view name) {
    position_ += name.size();
    expect("(");
    std::vector<Expression> arguments{conditional()};
    while (take(",")) arguments.push_back(conditional());
    expect(")");

    const auto known = std::ranges::find(operations(), name, &OperationInfo::name);
    const int arity = known != operations().end() ? known->arity : name == "ceil" || name == "sign" ? 1 : 2;
    if (std::ssize(arguments) != arity) {
      fail(fmt::format("{} takes {}, not {}", name, counted(arity, "argument"), arguments.size()),
           "Decimals are written with a point.");
    }
    if (known != operations().end()) return {known->operation, arguments};
    const Expression& a = arguments.front();
    const Expression& b = arguments.back();
    if (name == "ceil") return -Expression(Operation::floor, {-a});
    if (name == "mod") return a - b * Expression(Operation::floor, {a / b});
    // Written so that a NaN comes through, and is reported.
    if (name == "sign") return select(less(0.0, a), 1.0, select(less(a, 0.0), -1.0, a));
    const Expression first_wins = name == "min" ? less_equal(a, b) : less_equal(b, a);
    return select(first_wins, a, select(Expression(Operation::equal, {a, a}), b, a));
  }

  std::string_view next_word() const {
    const std::string_view rest = text_.substr(position_);
    return {rest.begin(), std::ranges::find_if_not(rest, in_name)};
  }

  /// A word, with its component if it has one.
  std::string_view next_name() const {
    const std::string_view rest = text_.substr(position_);
    const std::size_t dot = next_word().size();
    if (dot == 0 || dot + 1 >= rest.size() || rest[dot] != '.' || !in_name(rest[dot + 1]) ||
        is_digit(rest[dot + 1]))
      return rest.substr(0, dot);
    return {rest.begin(), std::ranges::find_if_not(rest.substr(dot + 1), in_name)};
  }

  std::string_view take_comparison() {
    for (const std::string_view sign : {"<=", ">=", "==", "!=", "<", ">"}) {
      if (take(sign)) return sign;
    }
    return {};
  }

  void skip_space() { position_ = std::min(text_.size(), text_.find_first_not_of(" \t\r\n", position_)); }

  bool take(std::string_view sign) {
    skip_space();
    if (!text_.substr(position_).starts_with(sign)) return false;
    position_ += sign.size();
    return true;
  }

  void expect(std::string_view sign) {
    if (take(sign)) return;
    if (position_ < text_.size() && sign != "(") unexpected();
    fail(fmt::format("\"{}\" is missing", sign));
  }

  void descend() {
    // Each bracket passes through two functions that count, and so does the formula itself.
    if (++depth_ > 2 * (deepest_nesting + 1))
      fail(fmt::format("more than {} levels of nesting", deepest_nesting));
  }

  [[noreturn]] void unexpected() const {
    const char letter = text_[position_];
    if (letter == ',') fail("a stray comma", "Decimals are written with a point.");
    if (letter == '=') fail("a lone \"=\"", "Write == to compare.");
    if (letter == '&' || letter == '|')
      fail(fmt::format("a lone \"{}\"", letter), fmt::format("Write {0}{0}.", letter));
    if (next_word() == "and" || next_word() == "or")
      fail(fmt::format("\"{}\" is not an operator", next_word()), translation(next_word()));
    if (in_name(letter) || letter == '(') {
      fail(fmt::format("no operator before \"{}\"", letter == '(' ? "(" : next_word()),
           "Write * for a product, and leave units out.");
    }
    fail(fmt::format("unexpected \"{}\"", letter));
  }

  [[noreturn]] void fail(std::string_view cause, std::string_view way_out = {}) const {
    throw InputError("{}: {} at column {} of \"{}\".{}{}", place_, cause, position_ + 1, text_,
                     way_out.empty() ? "" : " ", way_out);
  }

  std::string_view text_;
  const Names& names_;
  std::string_view place_;
  std::set<std::string>* used_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

}  // namespace

Names built_in_names() {
  return {{"x", Variable::x}, {"y", Variable::y}, {"z", Variable::z},
          {"t", Variable::t}, {"u", Variable::u}, {"pi", std::numbers::pi}};
}

bool is_name(std::string_view word) {
  return !word.empty() && !is_digit(word[0]) && std::ranges::all_of(word, in_name) &&
         (!is_function(word) || may_name_parameter(word));
}

Expression parse_expression(std::string_view text, const Names& names, std::string_view place,
                            std::set<std::string>* used) {
  if (text.size() > longest_formula) {
    throw InputError("{}: the formula is longer than {} characters. Use a table.", place, longest_formula);
  }
  return Parser(text, names, place, used).whole();
}

}  // namespace weft::expression
