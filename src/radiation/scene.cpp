#include "radiation/scene.hpp"

#if __has_include(<embree4/rtcore.h>)
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"

namespace weft::radiation {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;
/// How far in front of its face a ray starts: some units in the last place of a float.
constexpr double clearance = 3e-7;

Point unit_along(const Point& vector) { return 1 / length(vector) * vector; }

void check_embree(RTCDevice device) {
  if (const RTCError error = rtcGetDeviceError(device); error != RTC_ERROR_NONE)
    throw RunError("Embree failed with error {}{}.", static_cast<int>(error),
                   error == RTC_ERROR_OUT_OF_MEMORY ? ": out of memory" : "");
}

}  // namespace

Scene::Scene(std::vector<mesh::Polygon> faces, bool axisymmetric) : faces_(std::move(faces)) {
  mesh::Bounds bounds = mesh::bounds_of({});
  for (const mesh::Polygon& face : faces_) {
    for (const Point& corner : face.rim()) bounds.include(corner);
  }
  if (axisymmetric) {
    bounds.low[0] = -bounds.high[0];
    sectors_ = std::clamp(2'000'000 / count_of(faces_), 64, 256);
  }
  for (mesh::Polygon& face : faces_) {
    for (Point& corner : face.corners)
      corner = 1 / bounds.extent() * (corner - 0.5 * (bounds.low + bounds.high));
  }

  const std::shared_ptr<RTCDeviceTy> device(rtcNewDevice("threads=1"), rtcReleaseDevice);
  check_embree(device.get());
  const std::shared_ptr<RTCGeometryTy> geometry(rtcNewGeometry(device.get(), RTC_GEOMETRY_TYPE_QUAD),
                                                rtcReleaseGeometry);
  const std::size_t corners = 4 * faces_.size() * sectors_;
  auto* vertices = static_cast<float*>(rtcSetNewGeometryBuffer(
      geometry.get(), RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, 3 * sizeof(float), corners));
  auto* indices = static_cast<unsigned*>(rtcSetNewGeometryBuffer(
      geometry.get(), RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT4, 4 * sizeof(unsigned), corners / 4));
  check_embree(device.get());
  for (unsigned next = 0; const mesh::Polygon& face : faces_) {
    for (int sector = 0; sector < sectors_; ++sector) {
      for (const Point& corner : quadrilateral(face, sector)) {
        vertices = std::ranges::transform(corner, vertices, [](double value) {
                     return static_cast<float>(value);
                   }).out;
        *indices++ = next++;
      }
    }
  }
  rtcCommitGeometry(geometry.get());
  // With Embree 4.4, releasing a scene after its device corrupts the heap.
  scene_.reset(rtcNewScene(device.get()), [device](RTCScene scene) { rtcReleaseScene(scene); });
  rtcSetSceneFlags(scene_.get(), RTC_SCENE_FLAG_ROBUST);
  rtcAttachGeometry(scene_.get(), geometry.get());
  rtcCommitScene(scene_.get());
  check_embree(device.get());
}

// They run anticlockwise as seen from the front. A triangle has its last corner twice.
std::array<Point, 4> Scene::quadrilateral(const mesh::Polygon& face, int sector) const {
  const auto [a, b, c, d] = face.corners;
  if (face.shape != Shape::segment) return {a, b, c, face.shape == Shape::triangle ? c : d};
  const auto swept = [&](const Point& point, int edge) {
    const double angle = full_turn * ((sector + edge) % sectors_ - 0.5) / sectors_;
    return sectors_ == 1 ? Point{point[0], point[1], 2.0 * edge - 1}
                         : Point{point[0] * std::cos(angle), point[1], point[0] * std::sin(angle)};
  };
  return {swept(a, 0), swept(b, 0), swept(b, 1), swept(a, 1)};
}

// By Lambert's law, the projections of the directions onto the face fill the unit disc evenly.
Scene::Ray Scene::ray_from(const mesh::Polygon& face, const std::array<double, 4>& numbers) const {
  if (face.shape == Shape::segment && sectors_ == 1) {
    const Point along = face.corners[1] - face.corners[0];
    const Point normal = unit_along(face.area());
    const double sine = 2 * numbers[0] - 1;
    return {face.corners[0] + numbers[1] * along + clearance * normal,
            sine * unit_along(along) + std::sqrt(1 - sine * sine) * normal};
  }
  auto [a, b, c, d] = quadrilateral(face, 0);
  const double first = length(cross(b - a, d - a));
  const double share = first / (first + length(cross(d - c, b - c)));
  double depth = numbers[2] / share;
  if (numbers[2] >= share) {
    depth = (numbers[2] - share) / (1 - share);
    a = c;
    std::swap(b, d);
  }
  const Point normal = unit_along(cross(b - a, d - a));
  const Point along = unit_along(b - a);
  const Point origin = a + std::sqrt(depth) * ((1 - numbers[3]) * (b - a) + numbers[3] * (d - a));
  const double sine = std::sqrt(numbers[0]);
  return {origin + clearance * normal, sine * std::cos(full_turn * numbers[1]) * along +
                                           sine * std::sin(full_turn * numbers[1]) * cross(normal, along) +
                                           std::sqrt(1 - numbers[0]) * normal};
}

Index Scene::trace(Index from, const std::array<double, 4>& numbers) const {
  const auto [origin, direction] = ray_from(faces_[from], numbers);
  const auto single = [](double value) { return static_cast<float>(value); };
  RTCRayHit query{};
  query.ray = {single(origin[0]),
               single(origin[1]),
               single(origin[2]),
               0,
               single(direction[0]),
               single(direction[1]),
               single(direction[2]),
               0,
               HUGE_VALF,
               ~0U,
               0,
               0};
  query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
#if RTC_VERSION_MAJOR >= 4
  rtcIntersect1(scene_.get(), &query);
#else
  RTCIntersectContext context;
  rtcInitIntersectContext(&context);
  rtcIntersect1(scene_.get(), &context, &query);
#endif
  if (query.hit.geomID == RTC_INVALID_GEOMETRY_ID) return sky;
  if (dot({query.hit.Ng_x, query.hit.Ng_y, query.hit.Ng_z}, direction) > 0) return lost;
  return static_cast<Index>(query.hit.primID) / sectors_;
}

}  // namespace weft::radiation
