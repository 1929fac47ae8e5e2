#include "assembly/device/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "assembly/device/variant.hpp"
#include "kernels/element.hpp"

namespace weft::assembly {
namespace {

// clang-format off
constexpr std::string_view kernel_text =
#include "forms.text"
#include "scalars.text"
#include "prelude.text"
#include "jacobian.text"
#include "transport.text"
#include "stabilisation.text"
#include "geometry.text"
#include "integrate.text"
    ;
constexpr std::string_view quadratic_text =
#include "quadratic.text"
#include "quadratic_simplex.text"
    ;
// clang-format on

std::string constant_table(std::string_view name, const std::vector<double>& numbers) {
  return fmt::format("__constant double {}[] = {{{:a}}};\n", name, fmt::join(numbers, ", "));
}

/// Only TRANSPORT reads them. With a hexahedron's, the tables nearly fill the 64 kB that OpenCL promises.
std::string quadratic_tables(Shape shape, Form form) {
  std::vector<double> hessians;
  for (int q = 0; q < (form == TRANSPORT ? rule_of(shape, 2).size : 1); ++q) {
    for (const auto& hessian : std::span(hessians_of(shape)[q]).first(nodes_of(shape, 2)))
      hessians.insert(hessians.end(), hessian.begin(), hessian.end());
  }
  const Rule& linear = rule_of(shape, 1);
  std::vector<double> gradients;
  for (const NodeWeights& row : linear.basis[linear.size].gradient)
    gradients.insert(gradients.end(), row.begin(), row.begin() + corners_of(shape));
  return constant_table("HESSIANS", hessians) + constant_table("CORNER_GRADIENTS", gradients);
}

}  // namespace

std::string rule_table(Shape shape, int degree) {
  const Rule& rule = rule_of(shape, degree);
  std::vector<double> numbers;
  for (int q = 0; q <= rule.size; ++q) {
    const Basis& basis = rule.basis[q];
    numbers.push_back(rule.weight[q]);
    for (const auto& row : {basis.value, basis.gradient[0], basis.gradient[1], basis.gradient[2]})
      numbers.insert(numbers.end(), row.begin(), row.begin() + nodes_of(shape, degree));
  }
  return constant_table("RULE", numbers);
}

std::string integration_source(const KernelInstance& instance, Definitions more) {
  const auto [form, shape, order, options, samples, local, single, degree] = instance;
  std::string source = single ? "#define double float\n" : "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
  source += "#pragma OPENCL FP_CONTRACT OFF\n";
  const Definitions own{{"FORM", form},
                        {"ORDER", order},
                        {"OPTIONS", options},
                        {"CORNERS", corners_of(shape)},
                        {"NODES", nodes_of(shape, degree)},
                        {"DEGREE", degree},
                        {"POINTS", rule_of(shape, degree).size},
                        {"COEFFICIENTS", coefficient_count(degree)},
                        {"AXES", dimension_of(shape)},
                        {"DIMENSION", dimension_of(shape) + (form == SURFACE ? 1 : 0)},
                        {"AFFINE", is_affine(shape) && (degree == 1 || order == CLOSED_FORM)},
                        {"SAMPLES", samples},
                        {"LOCAL_NODES", local & Variant::geometry},
                        {"LOCAL_COEFFICIENTS", local & Variant::coefficients},
                        {"LOCAL_RULE", local & Variant::shape_functions},
                        {"LOCAL_ELEMENT", local & Variant::matrix}};
  for (const Definitions& list : {own, more}) {
    for (const auto& [name, value] : list) source += fmt::format("#define {} {}\n", name, value);
  }
  source += rule_table(shape, degree);
  if (degree == 1) return source.append(kernel_text);
  return source.append(quadratic_tables(shape, form)).append(kernel_text).append(quadratic_text);
}

}  // namespace weft::assembly
