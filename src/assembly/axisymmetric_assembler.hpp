#pragma once

#include <memory>

#include "assembly/assembler.hpp"
#include "mesh/mesh.hpp"

namespace weft::assembly {

/// Integrates over the body that a 2D mesh sweeps out, by giving another assembler every coefficient times 2
/// pi x.
class AxisymmetricAssembler final : public Assembler {
 public:
  AxisymmetricAssembler(std::unique_ptr<Assembler> planar, const mesh::Mesh& mesh);

  Effort assemble(const WeakForm& form, const State& state, std::span<double> matrix,
                  std::span<double> load) override;

 private:
  std::unique_ptr<Assembler> planar_;
  expression::Expression girth_;
};

}  // namespace weft::assembly
