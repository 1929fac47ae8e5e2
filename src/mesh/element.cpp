#include "mesh/element.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace weft {

std::string describe(const Mesh& mesh, Shape shape, Index element) {
  const Point centre = with_shape(shape, [&](auto tag) {
    const Element<tag()> cell(mesh, element);
    return cell.position(cell.centroid());
  });
  return fmt::format("{} {} at {}", info(shape).name, mesh.blocks[shape].numbers[element],
                     position_text(centre, mesh.dimension));
}

}  // namespace weft
