#pragma once

#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "io/mesh_builder.hpp"

// What an Abaqus file defines, by its own numbers, and the mesh that follows from that.
namespace weft::io::abaqus {

/// Some nodes or elements whose numbers follow each other.
struct Member {
  static constexpr Index own = -1;
  static constexpr int whole = 0, skin = -1, node = -2;

  Index instance;  ///< or `own`: that of the set
  std::uint64_t number;
  int face = whole;  ///< or the n of a side's label Sn
  std::uint64_t count = 1;
};

/// Appends one node or element, as part of the last member if it follows that.
inline void append(std::vector<Member>& members, const Member& one) {
  if (!members.empty()) {
    Member& last = members.back();
    if (last.number + last.count == one.number && last.instance == one.instance && last.face == one.face) {
      ++last.count;
      return;
    }
  }
  members.push_back(one);
}

struct Set {
  std::string name;
  std::vector<Member> members{};
  bool is_internal = false;  ///< made by Abaqus/CAE, and not by the user
  bool has_section = false;

  std::size_t size() const {
    return std::transform_reduce(members.begin(), members.end(), std::size_t{0}, std::plus(),
                                 [](const Member& member) { return member.count; });
  }
};

enum class SetKind : std::uint8_t { elements, nodes, surface };

/// A part, an instance of one, or all that is outside them.
struct Part {
  struct Run {
    ElementKind kind;
    std::size_t count = 0;
  };

  std::string name;
  Array<std::uint64_t> node_numbers{}, element_numbers{}, element_nodes{};
  Array<Point> points{};
  std::vector<Run> runs{};
  /// By their names in lower case.
  std::map<std::pair<std::string, SetKind>, Set> sets{};
};

/// The first instance is what is outside the others.
mesh::MeshSlice mesh_of(const std::string& file, const std::vector<Part>& instances);

/// The kind of a type of element, as in "dc3d10", if it has a length, an area or a volume.
std::optional<ElementKind> kind_of(std::string_view type);

}  // namespace weft::io::abaqus
