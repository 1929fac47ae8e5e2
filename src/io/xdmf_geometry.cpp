#include "io/xdmf_geometry.hpp"

#include <cmath>

#include "io/text.hpp"
#include "io/xdmf_array.hpp"

namespace weft::io {

PointShare read_vectors(const Comm& comm, const XdmfDocument& document, XmlNode item, int components) {
  const XdmfArray array(comm, document, item);
  const GlobalIndex total = array.rows(components);
  const Share share = even_share(comm, total);
  const Array<double> values = array.read<double>(share, components);

  Array<Point> points(share.count, Point{});
  for (GlobalIndex i = 0; i < share.count; ++i) {
    for (int axis = 0; axis < components; ++axis) {
      const double value = points[i][axis] = values[i * components + axis];
      if (!std::isfinite(value)) {
        document.fail(item,
                      "vertex or cell {} has a component that is {}. Repair the data or export them again.",
                      share.first + i, value);
      }
    }
  }
  return {total, std::move(points)};
}

PointShare read_geometry(const Comm& comm, const XdmfDocument& document, XmlNode geometry) {
  const std::string type = keyword(geometry, "GeometryType", keyword(geometry, "Type", "xyz"));
  if (type == "xyz" || type == "xy") {
    return read_vectors(comm, document, document.child(geometry, "DataItem"), count_of(type));
  }
  if (type != "x_y_z" && type != "x_y") {
    document.fail(geometry, "a geometry of type \"{}\" cannot be read. Export it as XYZ or XY.",
                  excerpt(type));
  }

  const std::vector<XmlNode> axes = document.children(geometry, "DataItem");
  if (axes.size() != (type == "x_y" ? 2 : 3)) {
    document.fail(geometry, "the geometry needs one <DataItem> for each axis. Export the file again.");
  }
  PointShare share = read_vectors(comm, document, axes[0], 1);
  for (std::size_t axis = 1; axis < axes.size(); ++axis) {
    const PointShare next = read_vectors(comm, document, axes[axis], 1);
    if (next.total != share.total)
      document.fail(axes[axis], "the axes differ in length. Export the file again.");
    for (std::size_t i = 0; i < share.points.size(); ++i) share.points[i][axis] = next.points[i][0];
  }
  return share;
}

}  // namespace weft::io
