#include "io/gmsh_view.hpp"

#include <cmath>

#include "base/text.hpp"
#include "io/node_numbering.hpp"

namespace weft::io {

// The tags are text, even in a binary file: strings, of which the first is the name; reals; and then
// integers, which are the step, the components and the count.
bool GmshView::read_section(GmshStream& in, std::string_view section) {
  std::string_view name;
  for (std::size_t tag = 0, tags = in.count("tags"); tag < tags && !in.at_end(); ++tag) {
    const std::string_view line = in.rest_of_line();
    if (tag == 0) name = line.size() >= 2 && line.front() == '"' ? line.substr(1, line.size() - 2) : line;
  }
  if (name != name_) {
    others_.insert(excerpt(name));
    return false;
  }
  if (section == "ElementNodeData")
    in.fail("the field \"{}\" is given at the nodes of each element. Save it on nodes or on elements.",
            name_);
  in.skip_reals(static_cast<int>(in.count("tags")));
  std::vector<std::int32_t> integers(in.count("tags"));
  for (std::int32_t& integer : integers) integer = in.integer("a tag");
  if (integers.size() < 3 || integers[1] < 1 || integers[1] > 3)
    in.fail("the field \"{}\" must be a scalar, or a vector of 2 or 3 components.", name_);

  // The parts of a partitioned mesh have a section each.
  if (std::exchange(step_, integers[0]) != integers[0] || integers.size() == 3) {
    numbers_.clear();
    values_.clear();
  }
  on_cells_ = section == "ElementData";
  components_ = integers[1];
  in.begin_values();
  in.require_values(integers[2], components_, "values");
  for (std::int32_t row = 0; row < integers[2]; ++row) {
    numbers_.push_back(in.integer("the number of a node or an element"));
    Point& value = values_.emplace_back(Point{});
    for (int k = 0; k < components_; ++k) value[k] = in.real("a value");
  }
  return true;
}

mesh::FieldSlice GmshView::on(mesh::MeshSlice mesh, std::span<const std::uint64_t> node_numbers) && {
  if (!step_) {
    throw InputError("{}: there is no field \"{}\". It has: {}.", mesh.name, name_,
                     others_.empty() ? "none" : listed({others_.begin(), others_.end()}));
  }
  const NodeNumbering numbering(numbers_);
  values_.push_back({NAN, NAN, NAN});
  const auto place_of = [&](std::uint64_t number) {
    return numbering[number] == NodeNumbering::absent ? count_of(numbers_) : numbering[number];
  };
  for (mesh::Block<GlobalIndex>& block : mesh.blocks) {
    if (on_cells_) std::ranges::transform(block.numbers, block.numbers.begin(), place_of);
  }
  if (!on_cells_)
    values_ =
        tabulated(node_numbers.size(), [&](std::size_t i) { return values_[place_of(node_numbers[i])]; });
  return {std::move(mesh), on_cells_, components_, std::move(values_)};
}

}  // namespace weft::io
