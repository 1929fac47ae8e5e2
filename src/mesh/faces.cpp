#include "mesh/faces.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/sort.hpp"
#include "base/text.hpp"
#include "mesh/element.hpp"
#include "mesh/ordering.hpp"
#include "mesh/validity.hpp"

namespace weft {
namespace {

/// A side of a cell, or a listed facet, filed under its lowest vertex. That vertex's two neighbours on the
/// rim tell it from all others there.
struct Face {
  Index near, far;
  Index element;
  Shape shape;  ///< of the element
  std::uint8_t side;
  bool clockwise;  ///< two cells that lie on either side of a face see it turn opposite ways
  bool four_sided;

  bool matches(const Face& other) const {
    return near == other.near && far == other.far && four_sided == other.four_sided;
  }
};

template <int Corners, class Put>
void file_face(const std::array<Index, Corners>& rim, Index owned, Face face, Put& put) {
  Index lowest = rim[0];
  Index next = rim[1];
  Index previous = rim[Corners - 1];
#pragma GCC unroll 4
  for (int r = 1; r < Corners; ++r) {
    const Index lower =
        -static_cast<Index>(rim[r] < lowest);  // A mask: a branch would be missed half the time.
    next ^= (next ^ rim[(r + 1) % Corners]) & lower;
    previous ^= (previous ^ rim[r - 1]) & lower;
    lowest = std::min(lowest, rim[r]);
  }
  // Owned vertices come first, so any other face has none, and its second cell may be missing here.
  if (lowest >= owned) return;
  face.near = std::min(next, previous);
  face.far = next ^ previous ^ face.near;
  face.clockwise ^= Corners == 2 ? lowest != rim[0] : previous < next;
  face.four_sided = Corners == 4;
  put(lowest, face);
}

template <Shape S>
Lists<Face> file_faces(const Mesh& mesh) {
  constexpr int corners = corners_of(S);
  const Block<Index>& block = mesh.blocks[S];
  const bool are_cells = dimension_of(S) == mesh.dimension;
  const Array<std::uint8_t> mirrored = are_cells ? check_cells(mesh, block) : Array<std::uint8_t>();
  return dealt<Face>(block.size(), mesh.owned, [&](Index element, auto&& put) {
    const Index* vertices = &block.vertices[static_cast<std::size_t>(element) * corners];
    const auto file = [&]<int Corners>(const std::array<int, 4>& which, int side, bool flipped) {
      std::array<Index, Corners> rim;
      for (int r = 0; r < Corners; ++r) rim[r] = vertices[which[r]];
      file_face<Corners>(rim, mesh.owned, {0, 0, element, S, static_cast<std::uint8_t>(side), flipped, false},
                         put);
    };
    if constexpr (dimension_of(S) < 3) {
      if (!are_cells) return file.template operator()<corners>({0, 1, 2, 3}, 0, false);
    }
    [&]<int... K>(std::integer_sequence<int, K...>) {
      (file.template operator()<corners_of(info(S).sides[K].shape)>(info(S).sides[K].corners, K,
                                                                    mirrored[element] != 0),
       ...);
    }(std::make_integer_sequence<int, info(S).side_count>{});
  });
}

/// A side that becomes a facet, once for each listing of it.
struct Found {
  Face side;
  bool outer;
  Index listed_label;  ///< -1 if the file does not list it
};

/// Matches the faces that are filed under one vertex.
class Matcher {
 public:
  explicit Matcher(const Mesh& mesh) : mesh_(mesh) {}

  std::vector<Found> found;
  GlobalIndex strays = 0;

  void match(const std::vector<Lists<Face>>& sides, const std::vector<Lists<Face>>& listed, Index vertex) {
    std::size_t count = 1;
    for (const Lists<Face>& lists : sides) count += lists.length(vertex);
    table_.assign(std::bit_ceil(2 * count), Pair{});
    unpaired_ = 0;
    for (const Lists<Face>& lists : sides) {
      for (const Face& side : lists[vertex]) add(side);
    }
    for (const Lists<Face>& lists : listed) {
      for (const Face& facet : lists[vertex]) tag(facet);
    }
    if (unpaired_ == 0) return;
    for (const Pair& pair : table_) {
      if (pair.first != nullptr && pair.second == nullptr) found.push_back({*pair.first, true, -1});
    }
  }

 private:
  struct Pair {
    const Face* first = nullptr;
    const Face* second = nullptr;
  };

  Pair& pair_for(const Face& face) {
    const std::uint64_t key =
        static_cast<std::uint64_t>(face.near) << 32 | static_cast<std::uint32_t>(face.far);
    std::size_t place = (key * 0x9e3779b97f4a7c15) >> (std::countl_zero(table_.size()) + 1);
    while (table_[place].first != nullptr && !table_[place].first->matches(face))
      place = (place + 1) & (table_.size() - 1);
    return table_[place];
  }

  void add(const Face& side) {
    Pair& pair = pair_for(side);
    if (pair.first == nullptr) {
      pair.first = &side;
      ++unpaired_;
      return;
    }
    if (pair.first->clockwise == side.clockwise) refuse(*pair.first, side);
    if (pair.second != nullptr) refuse(*pair.second, side);
    pair.second = &side;
    --unpaired_;
  }

  void tag(const Face& facet) {
    const Block<Index>& block = mesh_.blocks[facet.shape];
    const Pair& pair = pair_for(facet);
    if (pair.first == nullptr) {
      strays += mesh_.owns(block[facet.element]) ? 1 : 0;
      return;
    }
    const bool take_second = pair.second != nullptr && number_of(*pair.second) < number_of(*pair.first);
    found.push_back(
        {take_second ? *pair.second : *pair.first, pair.second == nullptr, block.labels[facet.element]});
  }

  GlobalIndex number_of(const Face& side) const { return mesh_.blocks[side.shape].numbers[side.element]; }

  [[noreturn]] void refuse(const Face& one, const Face& other) const {
    throw InputError(
        "{}: {} and {} overlap: they lie on the same side of a face that they share. The mesh is "
        "tangled there, or lists a cell twice.",
        mesh_.name, describe(mesh_, one.shape, one.element), describe(mesh_, other.shape, other.element));
  }

  const Mesh& mesh_;
  std::vector<Pair> table_;
  Index unpaired_ = 0;
};

std::vector<Lists<Face>> file_faces(const Mesh& mesh, std::span<const Block<Index>> blocks) {
  std::vector<Lists<Face>> filed;
  for (const Block<Index>& block : blocks) {
    if (block.size() > 0)
      filed.push_back(with_shape(block.shape, [&](auto shape) { return file_faces<shape()>(mesh); }));
  }
  return filed;
}

void replace_facets(Mesh& mesh, std::vector<Found>& found) {
  const auto identity = [](const Found& f) { return std::tuple(f.side.shape, f.side.element, f.side.side); };
  std::ranges::sort(found, {}, identity);
  for (Block<Index>& block : mesh.facets()) block = {block.shape, {}, {}, {}};

  std::map<Label, Index> new_labels;
  for (auto entry = found.begin(); entry != found.end();) {
    const Found& first = *entry;
    Label label{{}, first.outer};
    for (; entry != found.end() && identity(*entry) == identity(first); ++entry) {
      if (entry->listed_label < 0) continue;
      for (const Index group : mesh.labels[entry->listed_label].groups) label.add(group);
    }
    const auto [known, is_new] = new_labels.try_emplace(label, count_of(mesh.labels));
    if (is_new) mesh.labels.push_back(label);

    const Block<Index>& cells = mesh.blocks[first.side.shape];
    const Side& side = info(cells.shape).sides[first.side.side];
    std::array<Index, 4> rim{};
    for (int r = 0; r < 4; ++r) rim[r] = cells[first.side.element][side.corners[r]];
    const auto number = static_cast<std::uint64_t>(cells.numbers[first.side.element]) * 8 + first.side.side;
    mesh.blocks[side.shape].add(std::span(rim).first(corners_of(side.shape)),
                                static_cast<GlobalIndex>(number), known->second);
  }
}

}  // namespace

void find_facets(const Comm& comm, Mesh& mesh) {
  std::vector<Matcher> matchers(thread_count(), Matcher(mesh));
  {
    const std::vector<Lists<Face>> sides = file_faces(mesh, mesh.cells());
    const std::vector<Lists<Face>> listed = file_faces(mesh, mesh.facets());
    parallel_ranges(mesh.owned, [&](int thread, Index begin, Index end) {
      Matcher matcher(mesh);
      for (Index vertex = begin; vertex < end; ++vertex) matcher.match(sides, listed, vertex);
      matchers[thread].found = std::move(matcher.found);
      matchers[thread].strays = matcher.strays;
    });
  }
  std::vector<Found> found;
  GlobalIndex strays = 0;
  for (const Matcher& matcher : matchers) {
    found.insert(found.end(), matcher.found.begin(), matcher.found.end());
    strays += matcher.strays;
  }
  if (strays = comm.sum(strays); strays > 0) {
    notice("{}: ignoring {} that no cell has as a side.", mesh.name, counted(strays, "tagged facet"));
  }

  replace_facets(mesh, found);
  unify_labels(comm, mesh);
  for (Block<Index>& block : mesh.facets()) {
    order_corners(mesh, block);
    order_elements(mesh, block);
  }
}

}  // namespace weft
