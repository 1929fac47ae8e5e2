#include "physics/fluid/pressure_inlets.hpp"

#include "physics/fluid/developed_profile.hpp"

namespace weft::physics {
namespace {

/// Each costs a solve in every step of Newton's method.
constexpr std::size_t most_pieces = 16;
constexpr GlobalIndex in_no_piece = std::numeric_limits<GlobalIndex>::max();

template <class Test>
bool any_formula(const std::vector<LabelSettings>& labels, const std::vector<bool>& wanted, const char* key,
                 Test&& test) {
  return std::ranges::any_of(std::views::iota(std::size_t{0}, labels.size()), [&](std::size_t label) {
    const auto setting = labels[label].settings.find(key);
    return wanted[label] && setting != labels[label].settings.end() &&
           std::ranges::any_of(setting->second.values, test);
  });
}

/// One of them, by the labels of its faces.
class PressureInlet {
 public:
  PressureInlet(const JoinedMesh& joined, std::vector<bool> has_label, std::span<const std::uint8_t> given)
      : joined_(joined),
        dofs_(joined.geometry()),
        has_label_(std::move(has_label)),
        faces_(mesh::outer_faces(dofs_.mesh, [&](Index label) { return has_label_[label]; })),
        piece_of_(filled(dofs_.mesh.points.size(), in_no_piece)) {
    for (const mesh::CellSide& face : faces_) {
      for (const std::size_t node : face.nodes(dofs_.mesh)) {
        if (given[node * (dofs_.mesh.dimension + 1) + 1] == 0) piece_of_[node] = dofs_.mesh.vertex_ids[node];
      }
    }
    while (dofs_.comm.any(join_pieces())) {
    }
  }

  /// Why the flow through it need not be developed, or nothing.
  std::string obstacle(const std::vector<LabelSettings>& labels, std::span<const Opening> openings) const {
    const auto in_space = [](const expression::Expression& formula) {
      return formula.varies_in_space() && !formula.uses_live_field();
    };
    const std::vector<bool> all(labels.size(), true);
    if (any_formula(labels, has_label_, "pressure", in_space) &&
        !any_formula(labels, all, "body_force",
                     [](const expression::Expression& force) { return !force.is(0); }))
      return "its pressure varies across it";
    if (touches([&](Index label) {
          return openings[label] == Opening::wall
                     ? wall_moves(labels[label])
                     : openings[label] != Opening::symmetry && openings[label] != Opening::none;
        }))
      return "it touches a moving wall or another opening";
    return leads_to_outlet(openings) ? "" : "its fluid has no outlet";
  }

  /// Of each piece. There are none if one is not flat, or if they are too many.
  std::vector<Array<double>> profiles(const std::vector<LabelSettings>& labels,
                                      const std::string& place) const {
    const mesh::Mesh& mesh = dofs_.mesh;
    const std::size_t size = mesh.dimension + 1;
    Array<Index> nodes;
    for (Index node = 0; node < mesh.owned; ++node) {
      if (piece_of_[node] != in_no_piece) nodes.push_back(node);
    }
    const Array<Point> velocities = developed_profile(dofs_, labels, has_label_, nodes, place);
    std::vector<Array<double>> all;
    for (GlobalIndex piece = piece_after(-1); piece != in_no_piece; piece = piece_after(piece)) {
      Array<double>& profile = all.emplace_back(filled(mesh.points.size() * size, 0.0));
      std::array<double, 4> sums{};  // of the velocities, and of the speeds
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        if (piece_of_[nodes[i]] != piece) continue;
        for (int d = 0; d < mesh.dimension; ++d) sums[d] += profile[nodes[i] * size + d] = velocities[i][d];
        sums[3] += length(velocities[i]);
      }
      dofs_.comm.reduce(sums, MPI_SUM);
      if (length(Point{sums[0], sums[1], sums[2]}) < 0.999 * sums[3] || all.size() > most_pieces) return {};
      dofs_.halo.start(profile, size).wait();
    }
    return all;
  }

 private:
  /// Gives the free nodes of each face the least of their numbers, and returns whether that changed any.
  bool join_pieces() {
    dofs_.halo.update(piece_of_);
    bool has_changed = false;
    for (const mesh::CellSide& face : faces_) {
      GlobalIndex least = in_no_piece;
      for (const Index node : face.nodes(dofs_.mesh)) least = std::min(least, piece_of_[node]);
      for (const Index node : face.nodes(dofs_.mesh)) {
        if (node < dofs_.mesh.owned && piece_of_[node] != in_no_piece)
          has_changed |= std::exchange(piece_of_[node], least) != least;
      }
    }
    return has_changed;
  }

  GlobalIndex piece_after(GlobalIndex earlier) const {
    GlobalIndex least = in_no_piece;
    for (const GlobalIndex piece : piece_of_) least = piece > earlier ? std::min(least, piece) : least;
    return dofs_.comm.min(least);
  }

  bool touches(const std::function<bool(Index label)>& wanted) const {
    Array<std::uint8_t> is_own = filled<std::uint8_t>(dofs_.mesh.points.size(), 0);
    for (const mesh::CellSide& face : faces_) {
      for (const Index node : face.nodes(dofs_.mesh)) is_own[node] = 1;
    }
    return dofs_.comm.any(std::ranges::any_of(
        mesh::outer_faces(dofs_.mesh, [&](Index label) { return !has_label_[label] && wanted(label); }),
        [&](const mesh::CellSide& face) {
          return std::ranges::any_of(face.nodes(dofs_.mesh), [&](Index node) { return is_own[node] != 0; });
        }));
  }

  bool leads_to_outlet(std::span<const Opening> openings) const {
    std::vector<int> has_inlet(joined_.bodies.count, 0);
    std::vector<int> has_outlet = has_inlet;
    for (const mesh::Block<Index>& block : joined_.domain.mesh.facets()) {
      for (Index facet = 0; facet < block.size(); ++facet) {
        const Index body = joined_.bodies.of_vertex[block[facet][0]];
        if (has_label_[block.labels[facet]]) has_inlet[body] = 1;
        if (openings[block.labels[facet]] == Opening::outlet) has_outlet[body] = 1;
      }
    }
    dofs_.comm.reduce(has_inlet, MPI_MAX);
    dofs_.comm.reduce(has_outlet, MPI_MAX);
    return std::ranges::equal(has_inlet, has_outlet, std::less_equal());
  }

  const JoinedMesh& joined_;
  const partition::DofMap& dofs_;
  std::vector<bool> has_label_;
  std::vector<mesh::CellSide> faces_;
  Array<GlobalIndex> piece_of_;  ///< for each free node of the faces, the least number in its piece
};

}  // namespace

PressureInlets pressure_inlets_of(const casefile::Case& input, const JoinedMesh& joined,
                                  const std::vector<LabelSettings>& labels, std::span<const Opening> openings,
                                  std::span<const std::uint8_t> given) {
  PressureInlets inlets;
  for (int i = 0; i < count_of(input.boundaries); ++i) {
    std::vector<bool> has_label(labels.size());
    for (std::size_t label = 0; label < labels.size(); ++label)
      has_label[label] = openings[label] == Opening::pressure_inlet && labels[label].boundaries.back() == i;
    if (std::ranges::count(has_label, true) == 0) continue;
    const PressureInlet inlet(joined, std::move(has_label), given);
    std::string obstacle = inlet.obstacle(labels, openings);
    if (obstacle.empty()) {
      std::vector<Array<double>> profiles = inlet.profiles(labels, input.boundaries[i].place);
      if (profiles.empty()) obstacle = fmt::format("it is not flat, or is in over {} pieces", most_pieces);
      std::ranges::move(profiles, std::back_inserter(inlets.profiles));
    }
    if (!obstacle.empty()) inlets.free.emplace_back(&input.boundaries[i], obstacle);
  }
  return inlets;
}

}  // namespace weft::physics
