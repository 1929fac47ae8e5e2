#include "io/collapsed_cells.hpp"

#include <algorithm>
#include <optional>

#include "base/parallel.hpp"

namespace weft::io {
namespace {

using Rim = std::vector<GlobalIndex>;

/// Without the corners that repeat the one before.
Rim without_repeats(Rim rim) {
  rim.erase(std::ranges::unique(rim).begin(), rim.end());
  if (rim.size() > 1 && rim.front() == rim.back()) rim.pop_back();
  return rim;
}

/// A base, and then the one apex or, over each corner, the other end of its edge.
std::optional<std::pair<Shape, Rim>> true_solid(Shape stored, std::span<const GlobalIndex> corners) {
  std::array<std::vector<Rim>, 5> faces;  // by their corners
  for (const Side& side : std::span(info(stored).sides).first(info(stored).side_count)) {
    Rim rim(corners_of(side.shape));
    for (std::size_t r = 0; r < rim.size(); ++r) rim[r] = corners[side.corners[r]];
    rim = without_repeats(std::move(rim));
    faces[rim.size()].push_back(std::move(rim));
  }
  const std::pair counts(faces[3].size(), faces[4].size());
  const bool is_prism = counts.first == 2 && counts.second == 3;
  if (!is_prism && (counts.first != 4 || counts.second > 1)) return {};
  const Rim base = is_prism || faces[4].empty() ? faces[3][0] : faces[4][0];
  const auto is_above = [&](GlobalIndex corner) { return std::ranges::count(base, corner) == 0; };
  Rim all = base;
  if (!is_prism) {
    const auto apex = std::ranges::find_if(corners, is_above);
    if (apex == corners.end()) return {};
    all.push_back(*apex);
    return std::pair(base.size() == 3 ? Shape::tetrahedron : Shape::pyramid, all);
  }
  all.insert(all.end(), base.begin(), base.end());
  for (const Rim& face : faces[4]) {
    for (int r = 0; r < 4; ++r) {
      for (const int next : {(r + 1) % 4, (r + 3) % 4}) {
        if (!is_above(face[r]) && is_above(face[next]))
          all[3 + (std::ranges::find(base, face[r]) - base.begin())] = face[next];
      }
    }
  }
  return std::pair(Shape::prism, all);
}

/// Moves the element to its true block, or drops it, or returns false to leave it for the check of the cells.
bool restore(mesh::MeshSlice& mesh, const mesh::Block<GlobalIndex>& block, Index element) {
  const std::span<const GlobalIndex> corners = block[element];
  std::optional<std::pair<Shape, Rim>> found;
  if (dimension_of(block.shape) == 3) {
    found = true_solid(block.shape, corners);
  } else {
    const Rim rim = without_repeats({corners.begin(), corners.end()});
    if (dimension_of(block.shape) < mesh.dimension && count_of(rim) < mesh.dimension) return true;
    if (rim.size() == 3) found.emplace(Shape::triangle, rim);
  }
  if (!found || found->first == block.shape) return false;
  mesh.blocks[found->first].add(found->second, block.numbers[element], block.labels[element]);
  return true;
}

}  // namespace

void restore_collapsed_cells(mesh::MeshSlice& mesh) {
  for (mesh::Block<GlobalIndex>& block : mesh.blocks) {
    if (is_simplex(block.shape) && dimension_of(block.shape) == mesh.dimension) continue;
    const Array<Index> collapsed = selected(block.size(), [&](Index element) {
      const std::span<const GlobalIndex> corners = block[element];
      for (std::size_t r = 1; r < corners.size(); ++r) {
        if (std::ranges::count(corners.first(r), corners[r]) > 0) return true;
      }
      return false;
    });
    if (collapsed.empty()) continue;
    mesh::Block<GlobalIndex> kept{.shape = block.shape, .vertices = {}, .numbers = {}, .labels = {}};
    for (Index element = 0; element < block.size(); ++element) {
      if (!std::ranges::binary_search(collapsed, element) || !restore(mesh, block, element))
        kept.add(block[element], block.numbers[element], block.labels[element]);
    }
    block = std::move(kept);
  }
}

}  // namespace weft::io
