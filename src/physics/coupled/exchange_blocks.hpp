#pragma once

#include "physics/coupled/scalar_member.hpp"
#include "physics/coupled/symbols.hpp"
#include "solve/block_solver.hpp"

namespace weft::physics {

/// The Jacobian of scalar fields on the same nodes that supply each other, as reacting species do: one matrix
/// with a block for each pair of nodes. However stiff their exchange is, it is solved as one. Every call is
/// collective.
class ExchangeBlocks final : public solve::CoupledSystem::Preconditioner {
 public:
  /// `values` has what stands for each field in the others' formulas. The fields must outlive it.
  ExchangeBlocks(std::vector<ScalarMember*> fields, std::span<const expression::Expression> values);

  /// Whether some fields have the same nodes and couplings, and none floats.
  static bool suits(std::span<ScalarMember* const> fields);

  void linearise() override;
  solve::FieldVectors corrections(const solve::FieldVectors& defects, double reduction) override;

 private:
  /// How fast what one field is supplied with falls as another rises.
  struct Exchange {
    std::size_t row, column;
    assembly::WeakForm form;
  };

  void put(std::size_t row, std::size_t column, std::span<const double> matrix);

  std::vector<ScalarMember*> fields_;
  std::vector<Exchange> exchanges_;
  partition::IndexMap map_;
  solve::SparseMatrix matrix_{map_};
  std::optional<solve::BlockSolver> solver_;
};

/// Whether the value of a field enters a member's source, reaction, flux or transfer.
bool is_supplied_by(const ScalarMember& member, const expression::Expression& value);

}  // namespace weft::physics
