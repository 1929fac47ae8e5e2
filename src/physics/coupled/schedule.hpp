#pragma once

#include <functional>

#include "physics/coupled/exchange_blocks.hpp"

namespace weft::physics {

/// Members that must be solved together, because each depends on all the others, or one that can be solved
/// alone. Every call is collective.
class Group {
 public:
  /// `numbers` are their places among the case's members.
  Group(std::span<Member* const> all, std::vector<int> numbers, const Symbols& symbols);

  const std::vector<Member*>& members() const { return members_; }

  /// `solved(member)` is called while that one's solver and coefficients are those of its last solve. Throws
  /// `NotConverged`.
  void solve(int max_iterations, const std::function<void(Member&)>& solved = [](Member& /*member*/) {});
  /// Warns of what is doubtful in a steady solution.
  void judge();

  /// Whether the error of one member cannot be found apart from that of the others.
  bool is_stiff() const { return is_stiff_; }
  solve::FieldVectors corrections(const solve::FieldVectors& defects, double reduction);

  /// Of the loop, over all its solves.
  int iterations() const { return iterations_; }

 private:
  std::string names() const;
  solve::CoupledSystem system(bool with_blocks);
  bool sweep_until_settled(int max_iterations);
  void solve_by_newton(int max_iterations);
  std::string failure_of(const solve::CoupledSystem::Outcome& outcome) const;

  std::vector<Member*> members_;
  bool is_loop_;
  bool is_stiff_ = false;    ///< they supply each other
  bool is_buoyant_ = false;  ///< they drive a flow
  bool sweeps_fail_ = false;
  std::unique_ptr<ExchangeBlocks> blocks_;
  int iterations_ = 0;
  double change_ = 0;  ///< at which Newton's method last ended
};

/// The groups of the members that are wanted, each after those that it depends on. The others count as given.
std::vector<Group> schedule_of(std::span<Member* const> all, const Symbols& symbols,
                               const std::function<bool(const Member&)>& wanted);

/// Whether one member depends on another, directly or through those that are `passed`.
bool depends_on(const Member& member, const Member& other, const std::function<bool(const Member&)>& passed);

}  // namespace weft::physics
