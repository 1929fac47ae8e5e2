#include "assembly/device_source.hpp"

#include <fmt/format.h>

#include "kernels/reference.hpp"

namespace weft {
namespace {

constexpr std::string_view forms =
#include "forms.text"
    ;
// clang-format off
constexpr std::string_view kernel =
#include "prelude.text"
#include "geometry.text"
#include "material.text"
#include "integrate.text"
#include "rows.text"
    ;
// clang-format on

std::string rule_tables(const Rule& rule) {
  const auto row = [](const auto& numbers) { return fmt::format("{{{:a}}}", fmt::join(numbers, ", ")); };
  std::string values;
  std::string slopes;
  for (const Basis& basis : rule.basis) {
    values += row(basis.value) + ",\n";
    slopes += fmt::format("{{{}, {}, {}}},\n", row(basis.slope[0]), row(basis.slope[1]), row(basis.slope[2]));
  }
  return fmt::format(
      "__constant double WEIGHTS[] = {0};\n"
      "__constant double VALUES[][{3}] = {{{1}}};\n"
      "__constant double SLOPES[][3][{3}] = {{{2}}};\n",
      row(rule.weight), values, slopes, max_corners);
}

}  // namespace

std::string device_source(const CompiledIntegrand& integrand, Shape shape, const std::string& coefficients) {
  const Rule& rule = rule_of(shape);
  std::string source = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL FP_CONTRACT OFF\n";
  const auto define = [&](std::string_view name, int value) {
    source += fmt::format("#define {} {}\n", name, value);
  };
  define("FORM", integrand.form);
  define("ORDER", integrand.order_for(shape));
  define("CORNERS", corners_of(shape));
  define("POINTS", rule.size);
  define("AXES", dimension_of(shape));
  define("DIMENSION", dimension_of(shape) + (integrand.form == SURFACE ? 1 : 0));
  define("AFFINE", is_affine(shape) ? 1 : 0);
  define("SAMPLES", integrand.varies() ? rule.size + 1 : 1);
  define("USES_FLOWS", integrand.program.uses_record(1) ? 1 : 0);
  return fmt::format("{}{}{}{}{}", source, forms, rule_tables(rule), coefficients, kernel);
}

}  // namespace weft
