#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <set>
#include "base/array.hpp"
#include "casefile/case.hpp"
#include "casefile/document.hpp"
#include "expression/parser.hpp"

namespace weft::casefile {

/// What all sections of a case file share.
struct Context {
  std::filesystem::path file;
  std::filesystem::path folder;  ///< that paths are relative to
  expression::Names names = expression::built_in_names();
  mutable std::set<std::string> used_names{};  ///< by the formulas that have been read
  mutable std::vector<FieldSource> fields{};
  mutable std::vector<std::filesystem::path> tables{};
  std::string varied{};  ///< a parameter that is to be shifted
  double shift = 0;
};

/// One value of a case file. Each accessor refuses a value of the wrong kind, with its place.
class Entry {
 public:
  Entry(toml::node& node, std::string place, const Context& context)
      : node_(&node), place_(std::move(place)), context_(&context) {}

  toml::node& node() const { return *node_; }
  const Context& context() const { return *context_; }
  /// "case.toml:7: source"
  const std::string& place() const { return place_; }
  [[noreturn]] void refuse(std::string_view requirement) const;

  bool flag() const;
  std::string text() const;
  /// The index of the word among the choices.
  int choice(const std::vector<std::string>& choices) const;
  /// Relative to the case file. The document is given the absolute path.
  std::filesystem::path path(bool must_exist = true) const;
  std::vector<Entry> list() const;

  /// A number, or a formula in quotes.
  expression::Expression formula() const;
  /// A finite number, or a formula that does not vary.
  double number() const;
  std::vector<double> numbers() const;
  double positive() const;
  double within(double least, double most) const;
  GlobalIndex integer(GlobalIndex least, GlobalIndex most) const;

 private:
  toml::node* node_;
  std::string place_;
  const Context* context_;
};

/// A table of a case file. Making one refuses unknown keys, and writes the defaults into the document.
class Section {
 public:
  /// `kind` is a section of `case_keys`. It may have the keys of another too.
  Section(const Entry& entry, std::string_view kind, std::optional<std::string_view> also = {});

  const std::string& place() const { return entry_.place(); }
  bool has(std::string_view key) const { return table_->contains(key); }
  const Entry& entry() const { return entry_; }
  /// Refuses a missing key.
  Entry operator[](std::string_view key) const;
  /// A section within this one, which is added if the file has none. Some types of equation have keys of
  /// their own.
  Section section(std::string_view key, std::string_view type = {}) const;
  /// Refuses a section that has both keys.
  void exclude(std::string_view one, std::string_view other) const;

 private:
  Entry entry_;
  toml::table* table_;
  std::string kind_;
};

/// The entries of a table whose keys are the user's own, in the file's order. `prefix` starts their titles.
std::vector<std::pair<std::string, Entry>> named_entries(const Entry& table, std::string_view prefix);

}  // namespace weft::casefile
