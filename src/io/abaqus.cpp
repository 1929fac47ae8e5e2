#include "io/abaqus.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/point.hpp"
#include "io/abaqus_model.hpp"
#include "io/deck.hpp"

namespace weft::io {
namespace abaqus {
namespace {

/// Of nodes, elements and members of sets, which instances and ranges multiply.
constexpr std::size_t most_copies_per_line = 2000;

std::string_view unquoted(std::string_view text) {
  return text.size() >= 2 && text.front() == '"' && text.back() == '"' ? text.substr(1, text.size() - 2)
                                                                       : text;
}

/// Abaqus minds neither the case of a keyword nor its blanks.
std::string squeezed(std::string_view text) {
  std::string result = lower_case(text);
  std::erase_if(result, is_space);
  return result;
}

struct Keyword {
  std::string_view spelling;
  std::string name;
  std::map<std::string, std::string_view> options{};

  bool has(const std::string& option) const { return options.contains(option); }
  std::string_view operator[](const std::string& option) const {
    return has(option) ? options.at(option) : "";
  }
};

class Reader {
 public:
  explicit Reader(const std::filesystem::path& file)
      : file_(file.string()), deck_(file, "**"), instances_(1) {}

  mesh::MeshSlice read() && {
    if (next_row())
      deck_.fail("this is no Abaqus input, whose first line is a keyword such as *Heading or *Node.");
    while (keyword_) {
      const Keyword keyword = std::move(*keyword_);
      keyword_.reset();
      read_card(keyword);
      while (next_row()) continue;
    }
    if (part_ != nullptr)
      deck_.fail("\"{}\" has no end, so the file is cut short. Copy or export it again.",
                 excerpt(part_->name));
    mesh::MeshSlice mesh = mesh_of(file_, instances_);
    mesh.axisymmetric = is_axisymmetric_ && mesh.dimension == 2;
    deck_.notice_unused();
    return mesh;
  }

 private:
  Part& current() { return part_ != nullptr ? *part_ : instances_[0]; }

  Keyword parse_keyword(std::string_view line) {
    split_at_commas(line.substr(1), fields_);
    Keyword keyword{fields_[0], squeezed(fields_[0])};
    fields_.erase(fields_.begin());
    for (;;) {
      for (const std::string_view field : fields_) {
        const std::size_t equals = std::min(field.find('='), field.size());
        keyword.options[squeezed(field.substr(0, equals))] =
            unquoted(trimmed(field.substr(std::min(equals + 1, field.size()))));
      }
      // Some writers end a keyword's line with a comma, although its data follow.
      if (!line.ends_with(',') || keyword.has("input") || deck_.peek().find('=') == std::string_view::npos ||
          trimmed(deck_.peek()).starts_with('*'))
        return keyword;
      split_at_commas(line = deck_.take(), fields_);
    }
  }

  /// Splits the next line of data into `fields_`, or returns false at a keyword or the end.
  bool next_row() {
    while (!keyword_) {
      const std::string_view line = trimmed(deck_.take());
      if (line.empty()) return false;
      ++lines_;
      if (line.front() != '*') {
        split_at_commas(line, fields_);
        while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
        if (!fields_.empty()) return true;
        continue;
      }
      Keyword keyword = parse_keyword(line);
      constexpr std::array with_input{"include", "node", "element", "nset", "elset"};
      if (keyword.has("input") && std::ranges::count(with_input, keyword.name) > 0)
        deck_.include(keyword["input"]);
      if (keyword.name != "include") keyword_ = std::move(keyword);
    }
    return false;
  }

  /// Takes the next line into `numbers_` if it is a plain row of data, of `count` numbers unless that is 0.
  bool next_plain_row(std::size_t count) {
    numbers_.clear();
    if (keyword_ || !append_plain_row(deck_.peek(), numbers_) || (count != 0 && numbers_.size() != count))
      return false;
    deck_.take();
    ++lines_;
    return true;
  }

  void read_card(const Keyword& keyword) {
    const std::string& name = keyword.name;
    constexpr std::array generators{"ngen", "nfill", "ncopy", "nmap", "elgen", "elcopy", "import"};
    constexpr std::array frames{"heading", "preprint", "assembly", "endassembly", "system", "endstep"};
    if (std::ranges::count(generators, name) > 0 || (name == "system" && next_row()) ||
        (name == "node" && keyword.has("system") && squeezed(keyword["system"]) != "r")) {
      deck_.fail(
          "this *{} makes or moves nodes or elements, which Weft does not follow. Export them one by one, in "
          "Cartesian coordinates.",
          excerpt(keyword.spelling));
    }
    if (name == "node") return read_nodes(keyword);
    if (name == "element") return read_elements(keyword);
    if (name == "nset") return read_set(keyword, SetKind::nodes);
    if (name == "elset") return read_set(keyword, SetKind::elements);
    if (name == "surface") return read_surface(keyword);
    if (name == "instance") return begin_instance(keyword);
    if (name == "part") {
      part_ = &(parts_[lower_case(keyword["name"])] = Part{std::string(keyword["name"])});
    } else if (name == "endpart" || name == "endinstance") {
      if (name == "endinstance" && part_ != nullptr) move_points();
      part_ = nullptr;
    } else if (std::ranges::count(frames, name) == 0) {
      if (name.ends_with("section") && keyword.has("elset"))
        set_called(keyword["elset"], SetKind::elements).has_section = true;
      deck_.skip_card("*" + lower_case(keyword.spelling));
    }
  }

  Set& set_called(std::string_view name, SetKind kind) {
    if (name.empty()) deck_.fail("the set has no name. Give it one.");
    return current().sets.try_emplace({lower_case(name), kind}, Set{std::string(name)}).first->second;
  }

  void count_copies(std::size_t count) {
    copies_ += count;
    if (copies_ > most_copies_per_line * (lines_ + 1000))
      deck_.fail("instances and sets make over {} entries for each line of the file. Export a flat file.",
                 most_copies_per_line);
  }

  void read_nodes(const Keyword& keyword) {
    Part& part = current();
    Set* set = keyword.has("nset") ? &set_called(keyword["nset"], SetKind::nodes) : nullptr;
    while (next_row()) {
      part.node_numbers.push_back(deck_.whole(fields_[0], "a node number"));
      fields_.resize(4);
      part.points.push_back({deck_.real(fields_[1]), deck_.real(fields_[2]), deck_.real(fields_[3])});
      if (set != nullptr) append(set->members, {Member::own, part.node_numbers.back()});
    }
  }

  void read_elements(const Keyword& keyword) {
    const std::string type = squeezed(keyword["type"]);
    Set* set = keyword.has("elset") ? &set_called(keyword["elset"], SetKind::elements) : nullptr;
    const std::optional<ElementKind> kind = kind_of(type);
    if (!kind) return deck_.skip_card("elements of type " + std::string(keyword["type"]));
    is_axisymmetric_ |= type.find("ax") != std::string::npos;
    Part& part = current();
    Part::Run& run = part.runs.emplace_back(Part::Run{*kind});
    if (part_ == nullptr && part.element_nodes.empty())
      part.element_nodes.reserve(deck_.bytes() / sizeof(std::uint64_t));
    const std::size_t first = part.element_numbers.size();
    for (;; ++run.count) {
      if (next_plain_row(1 + kind->order.size)) {
        part.element_numbers.push_back(numbers_.front());
        for (const std::uint64_t node : std::span(numbers_).subspan(1)) part.element_nodes.push_back(node);
      } else if (next_row()) {
        read_element(*kind, part);
      } else {
        break;
      }
    }
    for (const std::uint64_t number :
         std::span(part.element_numbers).subspan(first, set != nullptr ? run.count : 0))
      append(set->members, {Member::own, number});
  }

  /// It begins in `fields_`, and may go on over further lines.
  void read_element(const ElementKind& kind, Part& part) {
    const std::uint64_t number =
        part.element_numbers.emplace_back(deck_.whole(fields_[0], "an element number"));
    std::size_t field = 1;
    for (int k = 0; k < kind.order.size; ++k, ++field) {
      if (field == fields_.size()) {
        if (!next_row())
          deck_.fail("element {} has too few nodes for its type. Correct it, or export the file again.",
                     number);
        field = 0;
      }
      part.element_nodes.push_back(fields_[field].empty() ? 0 : deck_.whole(fields_[field], "a node number"));
    }
    // A beam may have a node that orients it.
    if (field < fields_.size() && kind.shape != Shape::segment)
      deck_.fail("element {} has too many nodes for its type. Correct it, or export the file again.", number);
  }

  Index instance_called(std::string_view name) const {
    const auto found = instance_of_.find(lower_case(unquoted(name)));
    return found != instance_of_.end() ? found->second : Member::own;
  }

  /// Appends a number, or the members of a set. Either may have an instance's name and a point before it.
  void add_members(std::string_view field, Index instance, SetKind kind, int face,
                   std::vector<Member>& members) {
    if (field.empty()) return;
    if (const std::size_t point = field.find('.');
        point != std::string_view::npos && instance_called(field.substr(0, point)) != Member::own) {
      instance = instance_called(field.substr(0, point));
      field.remove_prefix(point + 1);
    }
    if (field.find_first_not_of("0123456789") == std::string_view::npos)
      return members.push_back({instance, deck_.whole(field, "a number"), face});
    const Part& part = instance == Member::own ? current() : instances_[instance];
    const auto set = part.sets.find({lower_case(unquoted(field)), kind});
    if (set == part.sets.end())
      deck_.fail("there is no set \"{}\" before this line. Define it first.", excerpt(field));
    count_copies(set->second.size());
    for (const Member& member : std::vector(set->second.members))
      members.push_back({member.instance == Member::own ? instance : member.instance, member.number,
                         kind == SetKind::surface ? member.face : face, member.count});
  }

  void add_range(Index instance, SetKind kind, std::vector<Member>& members) {
    fields_.resize(3);
    const std::uint64_t first = deck_.whole(fields_[0], "the first of a range");
    const std::uint64_t last = deck_.whole(fields_[1], "the last of a range");
    const std::uint64_t step = fields_[2].empty() ? 1 : deck_.whole(fields_[2], "the step of a range");
    if (step == 0 || last < first) deck_.fail("this range does not rise. Correct it.");
    const Part& part = instance == Member::own ? current() : instances_[instance];
    const Array<std::uint64_t>& defined = kind == SetKind::nodes ? part.node_numbers : part.element_numbers;
    const std::uint64_t count = (last - first) / step + 1;
    const bool is_sparse = !defined.empty() && count > 4 * defined.size() + 1'000'000;
    count_copies(is_sparse ? defined.size() : count);
    for (std::uint64_t i = 0; i < (is_sparse ? defined.size() : count); ++i) {
      const std::uint64_t number = is_sparse ? defined[i] : first + i * step;
      if (number >= first && number <= last && (number - first) % step == 0)
        append(members, {instance, number});
    }
  }

  void read_set(const Keyword& keyword, SetKind kind) {
    Set& set = set_called(keyword[keyword.name], kind);
    set.is_internal = keyword.has("internal");
    const Index instance = instance_called(keyword["instance"]);
    if (keyword.has("instance") && instance == Member::own)
      deck_.fail("there is no instance \"{}\" before this line. Define it first.",
                 excerpt(keyword["instance"]));
    if (kind == SetKind::nodes && keyword.has("elset")) return deck_.skip_card("*nset from an elset");
    for (const bool has_ranges = keyword.has("generate");;) {
      if (!has_ranges && next_plain_row(0)) {
        for (const std::uint64_t number : numbers_) append(set.members, {instance, number});
      } else if (!next_row()) {
        return;
      } else if (has_ranges) {
        add_range(instance, kind, set.members);
      } else {
        for (const std::string_view field : fields_)
          add_members(field, instance, kind, Member::whole, set.members);
      }
    }
  }

  int face_of(std::string_view field) const {
    const std::string label = squeezed(field);
    if (label.empty()) return Member::skin;
    if (label == "spos" || label == "sneg") return Member::whole;
    if (label.size() != 2 || (label[0] != 's' && label[0] != 'e') || label[1] < '1' || label[1] > '6')
      deck_.fail("expected a side, S1 to S6, but found \"{}\". Correct it.", excerpt(field));
    return label[1] - '0';
  }

  void read_surface(const Keyword& keyword) {
    const std::string type = keyword.has("type") ? squeezed(keyword["type"]) : "element";
    const bool unites = squeezed(keyword["combine"]) == "union";
    if ((type != "element" && type != "node") || keyword.has("crop") || (keyword.has("combine") && !unites))
      return deck_.skip_card("the surface " + std::string(keyword["name"]));
    std::vector<Member>& members = set_called(keyword["name"], SetKind::surface).members;
    while (next_row()) {
      if (unites) {
        for (const std::string_view field : fields_)
          add_members(field, Member::own, SetKind::surface, 0, members);
      } else if (type == "node") {
        add_members(fields_[0], Member::own, SetKind::nodes, Member::node, members);
      } else {
        add_members(fields_[0], Member::own, SetKind::elements, face_of(fields_.size() > 1 ? fields_[1] : ""),
                    members);
      }
    }
  }

  void begin_instance(const Keyword& keyword) {
    const auto part = parts_.find(lower_case(keyword["part"]));
    if (part == parts_.end())
      deck_.fail("there is no part \"{}\" before this line. Define it first.", excerpt(keyword["part"]));
    count_copies(part->second.points.size() + part->second.element_numbers.size());
    for (const auto& [key, set] : part->second.sets) count_copies(set.size());
    instance_of_[lower_case(keyword["name"])] = count_of(instances_);
    part_ = &instances_.emplace_back(part->second);
    part_->name = keyword["name"];
    placing_ = {};
    for (std::size_t row = 0; row < placing_.size() && next_row(); ++row) {
      fields_.resize(placing_[row].size());
      std::ranges::transform(fields_, placing_[row].begin(),
                             [&](std::string_view field) { return deck_.real(field); });
    }
  }

  // An instance is translated, and then turned by some degrees about the line through two points.
  void move_points() {
    const auto [shift, turn] = std::exchange(placing_, {});
    const Point centre{turn[0], turn[1], turn[2]};
    const Point line = Point{turn[3], turn[4], turn[5]} - centre;
    const double angle = turn[6] * std::numbers::pi / 180;
    for (Point& point : part_->points) {
      point = point + Point{shift[0], shift[1], shift[2]};
      if (angle == 0) continue;
      const Point axis = 1 / length(line) * line;
      const Point arm = point - centre;
      point = centre + std::cos(angle) * arm + std::sin(angle) * cross(axis, arm) +
              (1 - std::cos(angle)) * dot(axis, arm) * axis;
    }
  }

  std::string file_;
  Deck deck_;
  std::vector<std::string_view> fields_;
  Array<std::uint64_t> numbers_;
  std::optional<Keyword> keyword_;  ///< that has been read, but not its data
  std::map<std::string, Part> parts_;
  std::vector<Part> instances_;
  std::map<std::string, Index> instance_of_;
  Part* part_ = nullptr;  ///< the part or instance that has not ended
  std::array<std::array<double, 7>, 2> placing_{};
  std::size_t lines_ = 0, copies_ = 0;
  bool is_axisymmetric_ = false;
};

}  // namespace
}  // namespace abaqus

mesh::MeshSlice read_abaqus(const std::filesystem::path& file) { return abaqus::Reader(file).read(); }

}  // namespace weft::io
