#include "radiation/view_factors.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "radiation/radiosity.hpp"
#include "support/scratch.hpp"

namespace weft::radiation {
namespace {

Face face_with(Shape shape, const std::array<Point, 4>& corners, Index group) {
  const mesh::Polygon polygon{shape, corners};
  return {polygon, length(polygon.area()), group};
}

/// A_i F_ij
double exchange_area(const ViewFactors& views, int i, int j) {
  std::vector<double> x(views.to_others.size(), 0.0);
  x[j] = 1;
  return -views.differences(x)[i];
}

TEST(ViewFactors, SquaresSeeEachOtherAsTheCataloguesSay) {
  const std::array faces{face_with(Shape::quadrilateral, {{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}}, 0),
                         face_with(Shape::quadrilateral, {{{0, 0, 1}, {0, 1, 1}, {1, 1, 1}, {1, 0, 1}}}, 1),
                         face_with(Shape::quadrilateral, {{{0, 0, 0}, {0, 1, 0}, {0, 1, 1}, {0, 0, 1}}}, 2)};
  const ViewFactors views(world(), faces, {}, {}, false);
  EXPECT_NEAR(exchange_area(views, 0, 1), 0.19982, 2e-3);
  EXPECT_NEAR(exchange_area(views, 0, 2), 0.20004, 2e-3);
  EXPECT_EQ(exchange_area(views, 0, 2), exchange_area(views, 2, 0));
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(views.to_others[i] + views.to_outside[i], 1, 1e-5);
}

TEST(ViewFactors, AScreenCastsTheShadowOfHottelsStrings) {
  const std::array faces{face_with(Shape::segment, {{{1, 0, 0}, {0, 0, 0}}}, 0),
                         face_with(Shape::segment, {{{0, 1, 0}, {1, 1, 0}}}, 1)};
  const std::array screen{mesh::Polygon{Shape::segment, {{{-1, 0.5, 0}, {0.5, 0.5, 0}}}},
                          mesh::Polygon{Shape::segment, {{{0.5, 0.5001, 0}, {-1, 0.5001, 0}}}}};
  EXPECT_NEAR(exchange_area(ViewFactors(world(), faces, {}, {}, false), 0, 1), std::numbers::sqrt2 - 1, 1e-3);
  const ViewFactors shaded(world(), faces, screen, {}, false);
  EXPECT_NEAR(exchange_area(shaded, 0, 1), (std::numbers::sqrt2 - 1) / 2, 1e-3);
  EXPECT_GT(shaded.to_obstacles, 0.5);
}

TEST(ViewFactors, SweptSegmentsAreDiscsInMicrometres) {
  std::array faces{face_with(Shape::segment, {{{1e-6, 0, 0}, {0, 0, 0}}}, 0),
                   face_with(Shape::segment, {{{0, 1e-6, 0}, {1e-6, 1e-6, 0}}}, 1)};
  for (Face& face : faces) face.area = 1e-12 * std::numbers::pi;
  EXPECT_NEAR(exchange_area(ViewFactors(world(), faces, {}, {}, true), 0, 1) / faces[0].area,
              (3 - std::sqrt(5)) / 2, 2e-3);
}

TEST(Radiosity, LossesAddUpToNothingInAClosedCavity) {
  const std::array faces{face_with(Shape::segment, {{{4, 0, 0}, {0, 0, 0}}}, 0),
                         face_with(Shape::segment, {{{0, 0, 0}, {0, 3, 0}}}, 1),
                         face_with(Shape::segment, {{{0, 3, 0}, {4, 0, 0}}}, 2)};
  const ViewFactors views(world(), faces, {}, {}, false);
  std::vector<double> memory;
  const std::vector<double> losses = net_losses(views, std::array{4.0, 3.0, 5.0}, std::array{1.0, 0.5, 0.0},
                                                std::array{7.0, 2.0, 100.0}, memory);
  // The exchange areas are 1, 3 and 2, and the mirror only passes radiation on.
  EXPECT_NEAR(losses[0], 5 / (1 / (1 + 1.2) + 1.0 / 3), 1e-3);
  EXPECT_NEAR(std::reduce(losses.begin(), losses.end()), 0, 1e-12);
}

}  // namespace
}  // namespace weft::radiation
