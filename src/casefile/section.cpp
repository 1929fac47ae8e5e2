#include "casefile/section.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "casefile/keys.hpp"

namespace weft::casefile {
namespace {

toml::table& table_of(const Entry& entry) {
  toml::table* table = entry.node().as_table();
  if (table == nullptr)
    entry.refuse(entry.node().is_array_of_tables() ? "must be a section in single brackets"
                                                   : "must be a table of keys");
  return *table;
}

Entry child(const Entry& parent, toml::node& node, std::string_view title) {
  const std::string place = place_of(node);
  return {node, fmt::format("{}: {}", place.empty() ? parent.context().file.string() : place, title),
          parent.context()};
}

[[noreturn]] void refuse_key(const Entry& entry, std::string_view name, std::string_view kind,
                             std::optional<std::string_view> also) {
  const std::string_view meant = name == "temperature"    ? "value"
                                 : name == "conductivity" ? "diffusivity"
                                                          : name;
  std::vector<std::string> known;
  std::vector<std::string> homes;
  std::vector<std::string> other_types;
  const std::string_view own = also.value_or(kind);
  const std::string_view type = type_of_section(own);
  for (const Key& key : case_keys()) {
    if (key.section == kind || key.section == also) known.emplace_back(key.name);
    if (key.name != name || key.section.empty() || key.section.starts_with("a ")) continue;
    const std::string_view its_type = type_of_section(key.section);
    if (its_type == type) {
      homes.push_back(fmt::format("[{}]", title_of_section(key.section)));
    } else if (title_of_section(key.section) == title_of_section(own)) {
      other_types.emplace_back(its_type.empty() ? "poisson, convection-diffusion" : its_type);
    }
  }
  const std::string hint = !homes.empty() ? fmt::format(" It belongs in {}.", listed(homes))
                           : !other_types.empty()
                               ? fmt::format(" It is for another type of equation: {}.", listed(other_types))
                               : suggestion(meant, known);
  throw InputError("{} \"{}\".{} The {} here are: {}.", entry.place(), name, hint,
                   kind.empty() ? "sections" : "keys", listed(known));
}

}  // namespace

void Entry::refuse(std::string_view requirement) const {
  const std::string given = text_of(*node_);
  throw InputError("{} {}{}.", place_, requirement, given.size() <= 60 ? ", not " + given : "");
}

bool Entry::flag() const {
  if (!node_->is_boolean()) refuse("must be true or false, without quotes");
  return node_->ref<bool>();
}

std::string Entry::text() const {
  if (!node_->is_string()) refuse("must be text in quotes");
  return node_->ref<std::string>();
}

int Entry::choice(const std::vector<std::string>& choices) const {
  const auto chosen = std::ranges::find(choices, text());
  if (chosen == choices.end()) {
    throw InputError("{} cannot be \"{}\".{} The choices are: {}.", place_, text(),
                     suggestion(text(), choices), listed(choices));
  }
  return static_cast<int>(chosen - choices.begin());
}

std::filesystem::path Entry::path(bool must_exist) const {
  if (text().empty()) refuse("must name a file");
  std::filesystem::path result = context_->folder / text();
  std::error_code error;
  if (must_exist && !std::filesystem::exists(result, error)) {
    throw InputError("{}: {} does not exist. Paths are relative to the case file.", place_, result.string());
  }
  node_->ref<std::string>() = std::filesystem::absolute(result).string();
  return result;
}

std::vector<Entry> Entry::list() const {
  if (!node_->is_array()) refuse("must be a list in square brackets");
  std::vector<Entry> items;
  for (toml::node& item : *node_->as_array()) items.emplace_back(item, place_, *context_);
  return items;
}

expression::Expression Entry::formula() const {
  if (node_->is_string())
    return expression::parse_expression(text(), context_->names, place_, &context_->used_names);
  if (!node_->is_number()) refuse("must be a number, or a formula in quotes");
  return node_->is_integer() ? static_cast<double>(node_->ref<std::int64_t>()) : node_->ref<double>();
}

double Entry::number() const {
  const double value = formula().constant().value_or(NAN);
  if (!std::isfinite(value)) refuse("must be a finite constant");
  return value;
}

std::vector<double> Entry::numbers() const {
  const std::vector<Entry> items = list();
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(), &Entry::number);
  return values;
}

double Entry::positive() const {
  const double value = number();
  if (value <= 0) refuse("must be positive");
  return value;
}

double Entry::within(double least, double most) const {
  if (number() < least || number() > most) refuse(fmt::format("must be from {:g} to {:g}", least, most));
  return number();
}

GlobalIndex Entry::integer(GlobalIndex least, GlobalIndex most) const {
  const double value = number();
  if (value != std::floor(value) || value < static_cast<double>(least) || value > static_cast<double>(most)) {
    refuse(fmt::format("must be a whole number from {} to {}", least, most));
  }
  return static_cast<GlobalIndex>(value);
}

Section::Section(const Entry& entry, std::string_view kind, std::optional<std::string_view> also)
    : entry_(entry), table_(&table_of(entry)), kind_(kind) {
  for (const auto& [name, node] : in_file_order(*table_)) {
    const auto matches = [&, &wanted = name](const Key& key) {
      return (key.section == kind || key.section == also) && key.name == wanted;
    };
    if (std::ranges::any_of(case_keys(), matches)) continue;
    refuse_key(child(entry, *node, kind.empty() && node->is_table() ? "unknown section" : "unknown key"),
               name, kind, also);
  }
  for (const Key& key : case_keys()) {
    if ((key.section != kind && key.section != also) || key.fallback.empty()) continue;
    const toml::table holder = toml::parse(fmt::format("value = {}", key.fallback));
    table_->insert(key.name, holder["value"]);
  }
}

Entry Section::operator[](std::string_view key) const {
  if (!has(key)) throw InputError("{} needs \"{}\".", place(), key);
  toml::node& node = *table_->get(key);
  return child(
      entry_, node,
      node.is_table() && !node.as_table()->is_inline() ? fmt::format("[{}]", key) : std::string(key));
}

Section Section::section(std::string_view key, std::string_view type) const {
  table_->insert(key, toml::table{});
  const std::string title = kind_.empty() || kind_ == "field.NAME"
                                ? std::string(key)
                                : fmt::format("{}.{}", title_of_section(kind_), key);
  return {(*this)[key], type.empty() ? title : fmt::format("{}/{}", title, type)};
}

void Section::exclude(std::string_view one, std::string_view other) const {
  if (has(one) && has(other))
    throw InputError("{} cannot go with {}. Keep one of them.", (*this)[other].place(), one);
}

std::vector<std::pair<std::string, Entry>> named_entries(const Entry& table, std::string_view prefix) {
  std::vector<std::pair<std::string, Entry>> entries;
  for (const auto& [name, node] : in_file_order(table_of(table))) {
    entries.emplace_back(name,
                         child(table, *node, prefix.empty() ? name : fmt::format("[{}.{}]", prefix, name)));
  }
  return entries;
}

}  // namespace weft::casefile
