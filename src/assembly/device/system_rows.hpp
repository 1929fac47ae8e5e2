#pragma once

#include "assembly/resources.hpp"
#include "assembly/system_form.hpp"
#include "partition/dof_map.hpp"

namespace weft::assembly {

/// Sets the matrix of a linear law's cells on the rank's device. Coefficients are evaluated on the host, so
/// they may use any field. The rows go in pieces that fit the device's memory.
void assemble_system_rows(const partition::DofMap& dofs, const SystemForm& form, double time,
                          const Resources& resources, const BlockValues& matrix);

}  // namespace weft::assembly
