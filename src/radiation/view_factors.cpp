#include "radiation/view_factors.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/router.hpp"
#include "radiation/scene.hpp"

namespace weft::radiation {
namespace {

constexpr int closing_rounds = 24;

double all_rays(double faces) { return std::max(8e6, 400 * faces); }

/// Half go evenly to the faces, and half evenly to their groups, so that a small heater is seen well.
std::vector<Index> rays_for(std::span<const Face> faces) {
  std::map<Index, double> sizes;
  for (const Face& face : faces) ++sizes[face.group];
  const double count = count_of(faces);
  std::vector<Index> rays(faces.size());
  std::ranges::transform(faces, rays.begin(), [&](const Face& face) {
    const double share = (1 / count + 1 / (count_of(sizes) * sizes[face.group])) / 2;
    return static_cast<Index>(std::min(share * all_rays(count), std::max(8192.0, 4 * count)));
  });
  return rays;
}

/// A point of a lattice that fills the unit cube of four dimensions evenly. Each face has it shifted.
std::array<double, 4> lattice_point(Index ray, Index rays, Index face) {
  constexpr std::array steps{0.6180339887498949, 0.7548776662466927, 0.5698402909980532};
  constexpr std::array shifts{0.4142135623730951, 0.7320508075688772, 0.2360679774997897, 0.6457513110645907};
  const auto fraction = [](double value) { return value - std::floor(value); };
  std::array<double, 4> point{(ray + fraction(0.5 + face * shifts[0])) / rays};
  for (int d = 1; d < 4; ++d) point[d] = fraction(0.5 + ray * steps[d - 1] + face * shifts[d]);
  return point;
}

struct Hits {
  Index from, to, count;
};

}  // namespace

double ViewFactors::memory_mb(double faces) {
  return 32 * std::min(all_rays(faces), faces * faces) / (1 << 20);
}

// The rays of both faces estimate their exchange area. Weighting them by their densities makes it symmetric,
// with the least variance.
ViewFactors::ViewFactors(const Comm& comm, std::span<const Face> faces,
                         std::span<const mesh::Polygon> obstacles, std::span<const mesh::Polygon> seams,
                         bool axisymmetric)
    : comm_(comm) {
  const Index count = count_of(faces);
  std::vector<mesh::Polygon> polygons(faces.size());
  std::ranges::transform(faces, polygons.begin(), &Face::polygon);
  polygons.insert(polygons.end(), obstacles.begin(), obstacles.end());
  const Index first_seam = count_of(polygons);
  polygons.insert(polygons.end(), seams.begin(), seams.end());
  const Scene scene(std::move(polygons), axisymmetric);
  const std::vector<Index> rays = rays_for(faces);
  const Share share = even_share(comm, count);
  first_row_ = static_cast<Index>(share.first);
  const auto rows = static_cast<Index>(share.count);

  std::vector<Array<Hits>> of_thread(thread_count());
  std::vector<double> densities(rows), open(rows), blocked(rows), lost(rows);
  parallel_for_each(thread_count(), [&](int thread) {
    std::vector<Index> targets;
    for (Index row = thread; row < rows; row += count_of(of_thread)) {
      const Index face = first_row_ + row;
      targets.clear();
      for (Index ray = 0; ray < rays[face]; ++ray) {
        const Index target = scene.trace(face, lattice_point(ray, rays[face], face));
        if (target == Scene::lost) lost[row] += faces[face].area / rays[face];
        if (target != Scene::lost && target < first_seam) targets.push_back(target);
      }
      std::ranges::sort(targets);
      densities[row] = std::max(1, count_of(targets)) / faces[face].area;
      for (auto first = targets.begin(), last = first; first != targets.end(); first = last) {
        last = std::upper_bound(first, targets.end(), *first);
        const auto hits = static_cast<Index>(last - first);
        if (*first >= count) blocked[row] += hits / densities[row];
        if (*first == Scene::sky || *first >= count) {
          open[row] += hits / densities[row];
        } else {
          of_thread[thread].push_back({face, *first, hits});
        }
      }
    }
  });
  densities = comm.all_gather(densities);
  to_outside = comm.all_gather(open);
  to_obstacles = reproducible_sum(comm, blocked);
  to_backs = reproducible_sum(comm, lost);

  const Array<Hits> sent = concatenated(std::move(of_thread));
  const auto holder = [&](std::size_t i) { return even_holder(comm, count, sent[i].to); };
  const Array<Hits> others =
      comm.size() == 1 ? Array<Hits>() : Router(comm, tabulated(sent.size(), holder)).send(sent);
  const Array<Hits>& received = comm.size() == 1 ? sent : others;
  rows_ = bucket_sort<Entry>(
      checked_count(sent.size() + received.size(), "view factors"), rows, [&](Index i, auto&& put) {
        const bool is_sent = i < count_of(sent);
        const auto [from, to, hits] = is_sent ? sent[i] : received[i - sent.size()];
        put((is_sent ? from : to) - first_row_, Entry{is_sent ? to : from, static_cast<float>(hits)});
      });
  parallel_for(rows, [&](Index row) { std::ranges::sort(rows_[row], {}, &Entry::face); });

  // Areas are kept over the largest, which leaves them within the range of a float in any unit.
  unit_ = std::ranges::max(faces, {}, &Face::area).area;
  Index kept = 0;
  for (Index row = 0, next = 0; row < rows; rows_.starts[++row] = kept) {
    for (const Index end = rows_.starts[row + 1]; next < end;) {
      Entry entry = rows_.items[next++];
      if (next < end && rows_.items[next].face == entry.face) entry.area += rows_.items[next++].area;
      entry.area =
          static_cast<float>(entry.area / (densities[first_row_ + row] + densities[entry.face]) / unit_);
      rows_.items[kept++] = entry;
    }
  }
  rows_.items.resize(kept);
  close(faces);
}

template <class Term>
std::vector<double> ViewFactors::sums(Term&& term) const {
  std::vector<double> own(rows_.size());
#pragma omp parallel for schedule(dynamic, 32) if (rows_.items.size() >= least_shared)
  for (Index row = 0; row < rows_.size(); ++row) {
    double sum = 0;
    for (const auto [face, area] : rows_[row]) sum += area * term(first_row_ + row, face);
    own[row] = unit_ * sum;
  }
  return comm_.all_gather(own);
}

// Sinkhorn's scaling, which keeps the symmetry. What it leaves over, a face exchanges with itself.
void ViewFactors::close(std::span<const Face> faces) {
  std::vector<double> scales(faces.size(), 1.0);
  for (int round = 0; round < closing_rounds; ++round) {
    const std::vector<double> seen = sums([&](Index /*i*/, Index j) { return scales[j]; });
    for (std::size_t i = 0; i < faces.size(); ++i) {
      if (seen[i] + to_outside[i] > 0)
        scales[i] = std::sqrt(scales[i] * faces[i].area / (seen[i] + to_outside[i]));
    }
  }
  parallel_for(rows_.size(), [&](Index row) {
    for (Entry& entry : rows_[row])
      entry.area = static_cast<float>(entry.area * (scales[first_row_ + row] * scales[entry.face]));
  });
  for (std::size_t i = 0; i < faces.size(); ++i) to_outside[i] *= scales[i];
  to_others = sums([](Index i, Index j) { return i == j ? 0.0 : 1.0; });
  std::vector<double> squares(rows_.size(), 0.0);
  parallel_for(rows_.size(), [&](Index row) {
    for (const Entry& entry : rows_[row])
      squares[row] += std::pow(unit_ * entry.area / faces[first_row_ + row].area, 2);
  });
  narrowness = comm_.all_gather(squares);
}

std::vector<double> ViewFactors::differences(std::span<const double> x) const {
  return sums([x](Index i, Index j) { return x[i] - x[j]; });
}

}  // namespace weft::radiation
