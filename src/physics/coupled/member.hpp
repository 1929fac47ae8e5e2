#pragma once

#include <nlohmann/json.hpp>

#include "fem/shared_field.hpp"
#include "io/write_results.hpp"
#include "physics/lines.hpp"
#include "physics/patches.hpp"
#include "physics/scalar/joined_mesh.hpp"
#include "solve/coupled.hpp"
#include "solve/linear_solver.hpp"

namespace weft::physics {

class OutputMesh;

/// One field of a coupled case, on its own mesh. It knows the others only through its formulas, which see
/// them as they stand. Every call is collective.
class Member : public solve::Subsystem {
 public:
  /// The case must outlive it.
  explicit Member(const casefile::Case& the_input) : input(the_input) {}
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;

  const casefile::Case& input;
  std::vector<Member*> producers;  ///< those that its formulas use, which may include itself
  assembly::Effort effort;         ///< of the last assembly

  virtual const JoinedMesh& joined() const = 0;
  const partition::DofMap& dofs() const { return joined().geometry(); }
  virtual const std::vector<LabelSettings>& labels() const = 0;
  /// Those of its labels, those that belong to no element, and where it starts.
  std::vector<const casefile::Setting*> settings() const;
  bool uses_time() const;

  // What the others see of it.

  /// Makes some symbols stand for it, within some boxes.
  void share(std::span<const casefile::Symbol* const> symbols, std::span<const mesh::Bounds> regions);
  /// Brings those up to its present state.
  void publish();
  /// Has its producers do so.
  void look();
  /// Promises that it will not change again, which spares its users the work of following it.
  void freeze();
  bool is_near(const Point& place) const { return shared_ && shared_->is_near(place); }

  // Its own equations.

  virtual void set_time(double time) { time_ = time; }
  double time() const { return time_; }
  /// Takes a first state from its data, unless it has one.
  void start();
  /// Puts the given values of its present time into its state.
  void impose_given();
  /// Solves them for the other fields as they stand or, without `looks`, as they were last published. Throws
  /// `NotConverged`.
  void solve(int max_iterations, bool looks = true);
  /// Whether neither its data nor its producers have changed since `mark_solved`.
  bool is_solved() const { return solved_for_ == circumstances(); }
  void mark_solved() { solved_for_ = circumstances(); }
  /// Warns of what is doubtful in a steady solution.
  virtual void judge() = 0;
  /// Assembles once, which refuses bad coefficients.
  virtual void check() = 0;
  /// If it `has_strength`: a cause and a remedy, where the equations were solved only up to that.
  virtual std::string why_unsolved(double /*strength*/) const { return ""; }
  /// Likewise, it is told of an iteration that has solved it with others.
  virtual void record(const solve::CoupledSystem::Outcome& /*outcome*/) {}

  std::span<const double> state() const final { return state_; }
  void set_state(Array<double> values) final;
  Array<double> defect() final;
  void linearise() final;
  Array<double> correction(std::span<const double> defect, double reduction) final;
  /// A given value that follows another field is one more equation. This adds its part to a correction.
  void add_given(std::span<const double> defect, Array<double>& correction) const;
  /// 1 for each unknown that is given, ghosts too.
  virtual const Array<std::uint8_t>& given() const = 0;

  // Its results.

  virtual solve::Convergence convergence() const = 0;
  /// What the summary of a case of this one field would have, from "unknowns" on. `probes` are on its own
  /// mesh.
  virtual nlohmann::ordered_json summary(const mesh::Probes& probes) = 0;
  virtual std::vector<io::Field> fields(OutputMesh& output) = 0;
  /// Its values at some points of its mesh.
  virtual Columns columns(const mesh::Probes& probes) = 0;
  /// For each label of cells, a number that differs where its results may jump; or nothing.
  virtual std::vector<int> seams() const { return {}; }

 protected:
  /// "T_flux" for a field T, and "flux" for a lone `[equation]`.
  std::string named(const std::string& what, char separator = '_') const {
    return input.name.empty() ? what : input.name + separator + what;
  }
  bool has_live(std::initializer_list<std::string_view> keys) const;
  /// Rises with every change of its state or, if it `derives` something from them, of its producers.
  GlobalIndex version(bool derives) const;

 private:
  std::pair<double, GlobalIndex> circumstances() const;

  virtual void take_first_state() = 0;
  virtual void solve_own(int max_iterations) = 0;
  virtual Array<double> own_defect() = 0;
  virtual void linearise_own() = 0;
  virtual Array<double> own_correction(std::span<const double> defect, double reduction) = 0;
  /// A state with the given values in place.
  virtual Array<double> with_given(Array<double> state) const = 0;
  /// Whether those follow another field.
  virtual bool has_live_given() const = 0;
  /// Sets the components of `casefile::Symbol` up to `components`.
  virtual void show(fem::SharedField& shared, int components) = 0;
  /// The first component that depends on its coefficients too.
  virtual int first_derived() const = 0;

  Array<double> state_;
  double time_ = 0;
  bool is_started_ = false;
  GlobalIndex version_ = 0, published_ = -1;
  std::optional<std::pair<double, GlobalIndex>> solved_for_;
  std::optional<fem::SharedField> shared_;
  std::vector<const casefile::Symbol*> symbols_;
  int shared_components_ = 0;
};

/// Warns if Newton's method has ended far above its tolerance, because no step made it better.
void warn_if_stalled(double change, double tolerance);

/// Why Newton's method has failed, if the cause is not in the equations.
inline constexpr std::string_view linear_failure =
    "A linear solve failed. Try solver.method = \"direct\", or raise solver.max_iterations.";

}  // namespace weft::physics
