#include "mesh/box_tree.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace weft::mesh {

BoxTree::BoxTree(std::span<const Bounds> boxes) {
  Array<Item> items =
      tabulated(count_of(boxes), [&](Index i) { return Item{boxes[i].low + boxes[i].high, i}; });
  nodes_.reserve(2 * boxes.size());
  if (!boxes.empty()) add(boxes, items);
}

void BoxTree::add(std::span<const Bounds> boxes, std::span<Item> items) {
  const Index self = count_of(nodes_);
  nodes_.push_back({boxes[items[0].box], self + 1, items[0].box});
  if (items.size() == 1) return;

  Bounds centres{items[0].centre, items[0].centre};
  for (const Item& item : items) centres.include(item.centre);
  const int axis = std::ranges::max({0, 1, 2}, {}, [&](int d) { return centres.high[d] - centres.low[d]; });
  const Index half = count_of(items) / 2;
  std::ranges::nth_element(items, items.begin() + half, {},
                           [&](const Item& item) { return item.centre[axis]; });
  add(boxes, items.first(half));
  add(boxes, items.subspan(half));

  Bounds both = nodes_[self + 1].bounds;
  const Bounds& second = nodes_[nodes_[self + 1].end].bounds;
  both.include(second.low);
  both.include(second.high);
  nodes_[self] = {both, count_of(nodes_), -1};
}

Recipients::Recipients(const Comm& comm, std::span<const Bounds> the_boxes, std::span<const Bounds> regions) {
  std::vector<Bounds> own;
  std::ranges::copy_if(regions, std::back_inserter(own), [](const Bounds& one) { return one.meets(one); });
  const BoxTree tree(comm.all_gather(own));
  const std::vector<int> wanted_by = comm.all_gather(std::vector(own.size(), comm.rank()));
  for (Index box = 0; box < count_of(the_boxes); ++box) {
    const Index first = count_of(ranks);
    tree.search(the_boxes[box], [&](Index region) {
      if (std::find(ranks.begin() + first, ranks.end(), wanted_by[region]) == ranks.end())
        ranks.push_back(wanted_by[region]);
      return true;
    });
    boxes.resize(ranks.size(), box);
  }
}

}  // namespace weft::mesh
