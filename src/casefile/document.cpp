#include "casefile/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "casefile/quoting.hpp"

namespace weft::casefile {
namespace {

constexpr std::string_view override_prefix = "--set ";

bool is_from_file(const toml::source_region& source) {
  return source.path && !source.path->starts_with(override_prefix);
}

std::string_view line_of(std::string_view text, std::size_t number) {
  for (; number > 1 && text.find('\n') != std::string_view::npos; --number)
    text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find_first_of("#\r\n"));
}

/// A way out for the slips that people make in TOML.
std::string_view hint_for(std::string_view description, std::string_view line) {
  const auto has = [](std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  if (has(description, "utf-8")) return " Save the file as UTF-8.";
  if (has(description, "redefine")) return " Give each key and section once.";
  if (has(line, "\\")) return " Write a path with forward slashes.";
  if (has(line, "\u201c") || has(line, "\u201d")) return " Use plain quotes (\"), not typographic ones.";
  if (has(line, "\u00a0")) return " The line has a no-break space; type a plain one.";
  if (has(description, "table header") || has(description, "parsing key:"))
    return " A name with spaces or other signs needs quotes, as in [boundary.\"left side\"].";
  if (has(description, "','")) return " Decimals are written with a point.";
  return has(line, "=") ? " Text and formulas need quotes, and a number a digit on each side of its point."
                        : "";
}

void merge(toml::table& from, toml::table& into) {
  for (auto&& [key, node] : from) {
    toml::table* nested = node.as_table();
    toml::table* existing = into[key].as_table();
    if (nested != nullptr && !nested->is_inline() && existing != nullptr) {
      merge(*nested, *existing);
    } else {
      node.visit([&, name = key](auto& value) {
        into.insert_or_assign(name, std::move(value), toml::preserve_source_value_flags);
      });
    }
  }
}

/// A value that is not TOML is taken as text, since a shell has usually eaten the quotes.
toml::table parse_override(const std::string& assignment) {
  const std::string source = std::string(override_prefix) + assignment;
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos)
    throw InputError("{}: expected KEY=VALUE, such as solver.tolerance=1e-10.", source);
  const std::string as_text =
      assignment.substr(0, equals + 1) + text_of(toml::value(assignment.substr(equals + 1)));
  std::string complaint;
  for (const std::string& attempt : {assignment, as_text}) {
    try {
      return toml::parse(attempt, std::string_view(source));
    } catch (const toml::parse_error& error) {
      complaint = error.description();
    }
  }
  throw InputError("{}: {}. A key with spaces or other signs needs quotes, as in 'boundary.\"*\".value=0'.",
                   source, complaint);
}

/// The sections within the document or within one field. Those whose order matters each get their own.
// NOLINTNEXTLINE(misc-no-recursion): once
std::string sections_of(toml::table& owner, const std::string& prefix) {
  std::string text;
  const auto add_section = [&](const std::string& title, toml::table& section, bool is_field) {
    text += fmt::format("\n[{}]\n", title);
    for (const auto& [key, node] : in_file_order(section)) {
      if (!is_field || (key != "region" && key != "boundary"))
        text += fmt::format("{} = {}\n", key_text(key), text_of(*node));
    }
    if (is_field) text += sections_of(section, title + ".");
  };
  for (const auto& [title, node] : in_file_order(owner)) {
    if (title != "region" && title != "boundary" && title != "field") {
      if (prefix.empty()) add_section(title, *node->as_table(), false);
      continue;
    }
    for (const auto& [name, patch] : in_file_order(*node->as_table()))
      add_section(prefix + title + "." + key_text(name), *patch->as_table(), title == "field");
  }
  return text;
}

}  // namespace

std::string string_text(std::string_view text) { return text_of(toml::value(std::string(text))); }

std::string key_text(std::string_view key) {
  const auto is_bare = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  return !key.empty() && std::ranges::all_of(key, is_bare) ? std::string(key) : string_text(key);
}

toml::table parse_document(std::string_view text, const std::string& file,
                           const std::vector<std::string>& overrides) {
  toml::table document;
  try {
    document = toml::parse(text, std::string_view(file));
  } catch (const toml::parse_error& error) {
    const std::size_t line = std::max(1U, error.source().begin.line);
    throw InputError("{}:{}: {}.{}", file, line, error.description(),
                     hint_for(error.description(), line_of(text, line)));
  }
  for (const std::string& assignment : overrides) {
    toml::table changes = parse_override(assignment);
    merge(changes, document);
  }
  return document;
}

std::string place_of(const toml::node& node) {
  const toml::source_region& source = node.source();
  if (is_from_file(source)) return fmt::format("{}:{}", *source.path, source.begin.line);
  return source.path ? *source.path : "";
}

std::vector<std::pair<std::string, toml::node*>> in_file_order(toml::table& table) {
  std::vector<std::pair<std::string, toml::node*>> entries;
  for (auto&& [key, node] : table) entries.emplace_back(key.str(), &node);
  std::ranges::stable_sort(entries, {}, [&](const auto& entry) {
    const toml::source_region& source =
        table.find(entry.first)->first.source();  // An override keeps the key.
    return is_from_file(source) ? std::tuple(0, source.begin.line, source.begin.column)
                                : std::tuple(1, 0U, 0U);
  });
  return entries;
}

std::string text_of(const toml::node& node) {
  std::vector<std::string> items;
  if (const toml::array* array = node.as_array()) {
    for (const toml::node& item : *array) items.push_back(text_of(item));
    return fmt::format("[{}]", fmt::join(items, ", "));
  }
  if (const toml::table* table = node.as_table()) {
    for (auto&& [key, item] : *table) items.push_back(key_text(key) + " = " + text_of(item));
    return fmt::format("{{ {} }}", fmt::join(items, ", "));
  }
  // The shortest digits that read back the same; toml++ would print 0.1 with seventeen.
  if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return text.str();
}

std::string document_text(toml::table& document) { return sections_of(document, "").substr(1); }

}  // namespace weft::casefile
