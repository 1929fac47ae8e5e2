#pragma once

#include <map>
#include <string>
#include <string_view>

#include <set>
#include "expression/expression.hpp"

namespace weft::expression {

/// What the names in a formula stand for. Components such as "water.x" may be among them, and calls such as
/// "dx(u)".
using Names = std::map<std::string, Expression, std::less<>>;

/// x, y, z, t, u and pi.
Names built_in_names();

/// Whether a word could name a parameter: it has the form of a name, and is not a function.
bool is_name(std::string_view word);

/// Throws an `InputError` that starts with `place` and gives the column.
/// Adds the names that it meets to `used`.
Expression parse_expression(std::string_view text, const Names& names, std::string_view place,
                            std::set<std::string>* used = nullptr);

}  // namespace weft::expression
