#include "assembly/device/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "assembly/device/variant.hpp"
#include "kernels/reference.hpp"

namespace weft {
namespace {

// clang-format off
constexpr std::string_view kernel_text =
#include "forms.text"
#include "scalars.text"
#include "prelude.text"
#include "geometry.text"
#include "material.text"
#include "integrate.text"
    ;
// clang-format on

/// For each point: its weight, then the shape functions' values, then their slopes along each axis.
std::string rule_table(Shape shape) {
  const Rule& rule = rule_of(shape);
  std::vector<double> numbers;
  for (int q = 0; q <= rule.size; ++q) {
    const Basis& basis = rule.basis[q];
    numbers.push_back(rule.weight[q]);
    for (const auto& row : {basis.value, basis.slope[0], basis.slope[1], basis.slope[2]})
      numbers.insert(numbers.end(), row.begin(), row.begin() + corners_of(shape));
  }
  return fmt::format("__constant double RULE[] = {{{:a}}};\n", fmt::join(numbers, ", "));
}

}  // namespace

std::string integration_source(const KernelInstance& instance, Definitions more) {
  const auto [form, shape, order, options, samples, local, single] = instance;
  std::string source = single ? "#define double float\n" : "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  source += "#pragma OPENCL FP_CONTRACT OFF\n";
  const Definitions own{{"FORM", form},
                        {"ORDER", order},
                        {"OPTIONS", options},
                        {"CORNERS", corners_of(shape)},
                        {"POINTS", rule_of(shape).size},
                        {"AXES", dimension_of(shape)},
                        {"DIMENSION", dimension_of(shape) + (form == SURFACE ? 1 : 0)},
                        {"AFFINE", is_affine(shape)},
                        {"SAMPLES", samples},
                        {"LOCAL_CORNERS", local & Variant::geometry},
                        {"LOCAL_COEFFICIENTS", local & Variant::coefficients},
                        {"LOCAL_RULE", local & Variant::shape_functions},
                        {"LOCAL_ELEMENT", local & Variant::matrix}};
  for (const Definitions& list : {own, more}) {
    for (const auto& [name, value] : list) source += fmt::format("#define {} {}\n", name, value);
  }
  return fmt::format("{}{}{}", source, rule_table(shape), kernel_text);
}

}  // namespace weft
