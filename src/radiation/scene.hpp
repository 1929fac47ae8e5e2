#pragma once

#include <array>
#include <memory>
#include <vector>

#include "mesh/overlap.hpp"

struct RTCSceneTy;

namespace weft::radiation {

/// Faces among which Embree traces rays. Any thread may do so.
class Scene {
 public:
  /// Segments stand for walls that are endless along z, or swept about the y axis.
  Scene(std::vector<mesh::Polygon> faces, bool axisymmetric);

  static constexpr Index sky = -1;
  static constexpr Index lost =
      -2;  ///< in the back of a face, which only rounding or a warped face lets a ray reach

  /// The face that a ray meets. It leaves `from` as diffuse radiation does, if the four numbers are uniform
  /// in [0, 1).
  Index trace(Index from, const std::array<double, 4>& numbers) const;

 private:
  struct Ray {
    Point origin, direction;
  };

  /// The corners of one of the quadrilaterals that Embree has for a face.
  std::array<Point, 4> quadrilateral(const mesh::Polygon& face, int sector) const;
  Ray ray_from(const mesh::Polygon& face, const std::array<double, 4>& numbers) const;

  std::vector<mesh::Polygon>
      faces_;  ///< moved and scaled into the unit cube, since Embree has single precision
  int sectors_ = 1;
  std::shared_ptr<RTCSceneTy> scene_;
};

}  // namespace weft::radiation
