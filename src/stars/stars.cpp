#include "stars/stars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "partition/ghosts.hpp"
#include "stars/loops.hpp"

namespace weft::stars {
namespace {

/// Finds the nodes round a vertex. An `Arm` that is stored here has a position, not an offset.
class Surroundings {
 public:
  explicit Surroundings(const partition::Domain& domain)
      : domain_(domain), first_row_(domain.comm.offset(domain.mesh.owned)) {
    const mesh::Mesh& mesh = domain.mesh;
    const mesh::Block<Index>& segments = mesh.facets().front();
    for (Index facet = 0; facet < segments.size(); ++facet) {
      for (int end = 0; end < 2 && mesh.labels[segments.labels[facet]].outer; ++end)
        along_boundary_[segments[facet][end]].push_back(segments[facet][1 - end]);
    }
    const Array<Index>& shared = domain.halo.shared();
    const Index ghosts = count_of(mesh.points) - mesh.owned;
    Array<char> outgoing(shared.size() * sizeof(Ring));
    std::ranges::transform(shared, reinterpret_cast<Ring*>(outgoing.data()),
                           [&](Index vertex) { return ring_of(vertex); });
    ghost_rings_.resize(ghosts);
    domain.halo.start_delivery(std::move(outgoing), ghost_rings_.data(), sizeof(Ring)).wait();
  }

  void find_arms(Index vertex, std::vector<Arm>& arms) const {
    arms.clear();
    for_each_neighbour(vertex, [&](Index other) { arms.push_back(from(vertex, node(other))); });
    const auto edges = along_boundary_.find(vertex);
    const std::vector<Arm> around = edges == along_boundary_.end() ? std::vector<Arm>() : arms;
    const auto mirror = [&] {
      if (edges == along_boundary_.end()) return;
      std::vector<Arm> ends;
      for (const Index end : edges->second) ends.push_back(from(vertex, node(end)));
      sort_arms(ends);
      add_mirror_images(arms, {ends[0], ends[1]}, around);
    };
    mirror();
    if (arms.size() == star_size) return sort_arms(arms);

    arms.clear();
    const auto add = [&](const Arm& other) {
      if (other.id != domain_.mesh.vertex_ids[vertex] && std::ranges::count(arms, other.id, &Arm::id) == 0)
        arms.push_back(from(vertex, other));
    };
    for_each_neighbour(vertex, [&](Index other) {
      add(node(other));
      const Index owned = domain_.mesh.owned;
      for (const Arm& further : other < owned ? ring_of(other) : ghost_rings_[other - owned]) add(further);
    });
    mirror();
    keep_nearest_by_quadrant(arms);
  }

 private:
  /// A vertex's nearest neighbours, filled up with itself.
  using Ring = std::array<Arm, 12>;

  template <class Visit>
  void for_each_neighbour(Index vertex, Visit&& visit) const {
    domain_.pattern.for_each_entry(vertex, [&](Index other, std::size_t /*place*/) {
      if (other != vertex) visit(other);
    });
  }

  Arm node(Index vertex) const {
    const mesh::Mesh& mesh = domain_.mesh;
    return {mesh.points[vertex][0], mesh.points[vertex][1], mesh.vertex_ids[vertex],
            vertex < mesh.owned ? first_row_ + vertex : domain_.ghost_rows[vertex - mesh.owned]};
  }

  Arm from(Index vertex, Arm other) const {
    other.x -= domain_.mesh.points[vertex][0];
    other.y -= domain_.mesh.points[vertex][1];
    return other;
  }

  Ring ring_of(Index vertex) const {
    Ring ring;
    ring.fill(node(vertex));
    std::size_t count = 0;
    const auto distance = [&](const Arm& other) { return std::pair(from(vertex, other).square(), other.id); };
    for_each_neighbour(vertex, [&](Index other) {
      Arm& slot = count < ring.size() ? ring[count] : *std::ranges::max_element(ring, {}, distance);
      if (count++ < ring.size() || distance(node(other)) < distance(slot)) slot = node(other);
    });
    return ring;
  }

  const partition::Domain& domain_;
  GlobalIndex first_row_;
  std::map<Index, std::vector<Index>> along_boundary_;
  Array<Ring> ghost_rings_;
};

}  // namespace

Stars::Stars(const partition::Domain& domain, const std::function<void(Index, std::span<const Arm>)>& look)
    : Stencil(domain.comm) {
  const mesh::Mesh& mesh = domain.mesh;
  owned = mesh.owned;
  band = band_size;
  const Index filled = bands() * band_size;
  const GlobalIndex first_row = domain.comm.offset(owned);
  const Surroundings surroundings(domain);
  Array<GlobalIndex> rows(static_cast<std::size_t>(filled) * star_size);
  weights.resize(5 * rows.size());
  ids.resize(filled);
  std::vector<double> stiffest(thread_count());
  parallel_ranges(bands(), [&](int thread, Index begin, Index end) {
    std::vector<Arm> arms;
    double largest = 0;
    for (Index node = begin * band_size; node < end * band_size; ++node) {
      const Index vertex = std::min(node, owned - 1);
      surroundings.find_arms(vertex, arms);
      const auto found = star_weights(arms);
      if (!found) {
        throw InputError(
            "{}: the star of the node at {} is singular: its {} lie on one line or conic, and give no second "
            "derivatives. Mesh more evenly there.",
            mesh.name, position_text(mesh.points[vertex], 2), counted(count_of(arms), "neighbour"));
      }
      arms.resize(star_size, {0, 0, mesh.vertex_ids[vertex], first_row + vertex});
      if (look && node < owned) look(node, arms);
      ids[node] = mesh.vertex_ids[vertex];
      double sum = 0;
      for (int j = 0; j < star_size; ++j) {
        rows[place(node, star_size, j)] = arms[j].row;
        for (int k = 0; k < 5; ++k)
          weights[place(node, 5 * star_size, 5 * j + k)] = node < owned ? (*found)[j][k] : 0;
        sum += std::abs((*found)[j][2]);
      }
      largest = std::max(largest, sum);
    }
    stiffest[thread] = largest;
  });
  stiffness = domain.comm.max(std::ranges::max(stiffest));
  number_neighbours(domain.comm, rows);
}

// A star may reach beyond the mesh's own ghosts.
void Stars::number_neighbours(const Comm& comm, const Array<GlobalIndex>& rows) {
  const std::vector<GlobalIndex> firsts = comm.all_gather(std::array{comm.offset(owned)});
  const GlobalIndex first = firsts[comm.rank()];
  const auto is_foreign = [&](GlobalIndex row) { return row < first || row >= first + owned; };
  const auto address_of = [&](GlobalIndex row) {
    const auto owner = static_cast<int>(std::ranges::upper_bound(firsts, row) - firsts.begin()) - 1;
    return partition::Ghosts::Address(owner, static_cast<Index>(row - firsts[owner]));
  };
  std::vector<partition::Ghosts::Address> foreign;
  for (const GlobalIndex row : rows) {
    if (is_foreign(row)) foreign.push_back(address_of(row));
  }
  const partition::Ghosts ghosts(owned, std::move(foreign));
  nodes = owned + ghosts.size();
  halo = ghosts.halo(comm);

  neighbours.resize(rows.size());
  reach_.resize(bands());
#pragma omp parallel for
  for (Index which = 0; which < bands(); ++which) {
    const std::size_t start = place(which * band_size, star_size, 0);
    const auto own = std::span(neighbours).subspan(start, std::size_t{star_size} * band_size);
    std::ranges::transform(std::span(rows).subspan(start, own.size()), own.begin(), [&](GlobalIndex row) {
      return is_foreign(row) ? ghosts.number_of(address_of(row)) : static_cast<Index>(row - first);
    });
    reach_[which] = {std::ranges::min(own), std::ranges::max(own)};
  }
}

void Stars::step(const StepPass& pass, Index first, Index last, Array<double>& /*scratch*/) const {
  step_stars(*this, pass, first_node(first), first_node(last));
}

void Stars::add_reads_beyond(Index which, Index first, Index last, Array<Index>& reads) const {
  if (reach_[which].first >= first && reach_[which].second < last) return;
  std::copy_if(&neighbours[place(which * band_size, star_size, 0)],
               neighbours.data() + place((which + 1) * band_size, star_size, 0), std::back_inserter(reads),
               [&](Index node) { return node < first || node >= last; });
}

Stencil::OnDevice Stars::send_to(device::Device& device) const {
  return {fmt::format("#define OWNED {}\n#define BAND {}\n#define ARMS {}\n", owned, band_size, star_size),
          band_size, device.upload(neighbours), device.upload(weights), device.upload(ids)};
}

}  // namespace weft::stars
