#pragma once

#include <functional>
#include <vector>

#include "partition/index_map.hpp"

namespace weft::solve {

/// One field's equations R(u) = 0, which may use other fields. Their defect is -R, in the owned rows. Every
/// call is collective.
class Subsystem {
 public:
  virtual ~Subsystem() = default;

  virtual const partition::IndexMap& map() const = 0;
  /// Ghosts too.
  virtual std::span<const double> state() const = 0;
  /// The other fields see it at once.
  virtual void set_state(Array<double> values) = 0;
  /// For each component, what a change of these values is to be judged against.
  virtual std::vector<double> scales(std::span<const double> values) const = 0;

  /// For the present states of all fields. It is not finite where a coefficient is not valid.
  virtual Array<double> defect() = 0;
  /// Assembles a matrix near the derivative of R by the field's own state.
  virtual void linearise() = 0;
  /// That matrix's inverse times a defect, ghosts too. It is 0 where u is given.
  virtual Array<double> correction(std::span<const double> defect, double reduction) = 0;

  /// Whether continuation can make the equations easier. Their hard terms then have a strength from 0 to 1.
  virtual bool has_strength() const { return false; }
  virtual void set_strength(double /*strength*/) {}
};

/// A vector for each field.
using FieldVectors = std::vector<Array<double>>;

/// Some fields' equations as one system. Every call is collective.
class CoupledSystem {
 public:
  /// An approximate inverse of all blocks of the Jacobian at once.
  class Preconditioner {
   public:
    virtual ~Preconditioner() = default;
    /// After the fields have assembled their own.
    virtual void linearise() = 0;
    virtual FieldVectors corrections(const FieldVectors& defects, double reduction) = 0;
  };

  enum class Kind : std::uint8_t {
    exact,  ///< one field, whose matrix is its Jacobian
    coupled,
    stiff  ///< a sweep hardly changes some errors
  };

  /// Without a `preconditioner` it takes block Gauss-Seidel.
  CoupledSystem(std::vector<Subsystem*> fields, Preconditioner* preconditioner, Kind kind)
      : fields_(std::move(fields)),
        preconditioner_(preconditioner),
        is_exact_(kind == Kind::exact),
        is_stiff_(kind == Kind::stiff) {}

  struct Outcome {
    int iterations = 0;
    double change = 0;    ///< the last, over the fields' scales
    double strength = 0;  ///< the greatest for which there was a solution
    bool converged = false;
  };
  /// Damped Newton's method, with Deuflhard's test, which no choice of units changes. GMRES finds each step
  /// from differences of the defects (Knoll and Keyes, 2004). If that fails, it continues in the fields'
  /// strength.
  Outcome solve(double tolerance, int max_iterations);

  /// The Jacobian's inverse times some defects, at the present states and with the last matrices.
  FieldVectors corrections(const FieldVectors& defects, double reduction);
  /// The size of the change from some earlier states to the present ones, over the fields' scales.
  double change_since(const FieldVectors& earlier);
  /// By what factor a sweep over the fields in turn multiplies the disturbance that grows fastest, if it
  /// keeps its shape, and else 0. A solution at which that is over 1 is unstable. It needs a system with no
  /// preconditioner.
  double amplification();
  FieldVectors states() const;
  void set_states(const FieldVectors& states);

 private:
  const Comm& comm() const { return fields_[0]->map().comm; }
  double inner_reduction() const;
  void take_base();
  FieldVectors defects();
  FieldVectors moved(double distance, const FieldVectors& direction) const;
  void find_scales(const FieldVectors& step);
  Array<double> flattened(const FieldVectors& vectors) const;
  FieldVectors unflattened(std::span<const double> flat) const;
  double size_of_step(const FieldVectors& step) const;
  /// Moves the states a little along a direction, and returns by how much of it.
  double perturb(const FieldVectors& direction);
  /// The preconditioner's inverse times the sum of some defects and of the Jacobian times a direction.
  FieldVectors preconditioned(FieldVectors defects, FieldVectors direction, double reduction);
  FieldVectors newton_step(const FieldVectors& preconditioned_defects, double reduction);
  /// Up to `patience` steps of Newton's method, each damped to no less than `least_part`. Returns whether
  /// they converged.
  bool iterate(double tolerance, int patience, double least_part);
  void set_strength(double strength);

  std::vector<Subsystem*> fields_;
  Preconditioner* preconditioner_;
  bool is_exact_, is_stiff_;
  FieldVectors base_, base_defects_;  ///< where the equations are linearised
  std::vector<std::vector<double>> scales_;
  Outcome outcome_;
  int max_iterations_ = 0;
};

}  // namespace weft::solve
