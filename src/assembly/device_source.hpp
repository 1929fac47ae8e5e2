#pragma once

#include <string>

#include "assembly/weak_form.hpp"

namespace weft {

/// The OpenCL program that assembles one integrand over one shape, around the text of its coefficients.
std::string device_source(const CompiledIntegrand& integrand, Shape shape, const std::string& coefficients);

}  // namespace weft
