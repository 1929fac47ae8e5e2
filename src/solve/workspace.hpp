#pragma once

#include <memory>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "solve/sparse_rows.hpp"

namespace weft::solve {

/// A triangular matrix that couples rows only within the blocks of its workspace.
struct TriangleRows {
  SparseRows off_diagonal;
  Array<double> inverse_diagonal;
  bool upper = false;
};

/// Where the vectors and matrices of an iteration lie and are worked on: a rank's threads, or its device.
/// Nothing here communicates.
class Workspace {
 public:
  struct Vector {
    device::Buffer memory;
    Index size = 0;
  };

  class Matrix {
   public:
    virtual ~Matrix() = default;
    /// y = addend + factor M x. The addend may be y, or absent.
    virtual void multiply(double factor, const Vector& x, const Vector* addend, const Vector& y) const = 0;
    /// They have the pattern that it was made with.
    virtual void set_values(const RowsView& rows) = 0;
  };

  class Triangle {
   public:
    virtual ~Triangle() = default;
    /// x may be b.
    virtual void solve(const Vector& b, const Vector& x) const = 0;
  };

  struct Term {
    double factor;
    const Vector* vector;
  };

  virtual ~Workspace() = default;

  virtual bool is_device() const = 0;

  /// Zeros.
  virtual Vector vector(Index size) = 0;
  virtual std::unique_ptr<Matrix> matrix(SparseRows rows) = 0;
  /// It has a copy of its own.
  virtual std::unique_ptr<Matrix> matrix(const RowsView& rows) = 0;
  virtual std::unique_ptr<Triangle> triangle(TriangleRows rows) = 0;
  /// Into how many equal blocks a triangle of so many rows must fall.
  virtual int blocks(Index rows) const = 0;

  virtual void write(const Vector& to, std::span<const double> values) = 0;
  virtual void read(const Vector& from, std::span<double> values) = 0;

  /// y = keep y + constant + the terms. With `keep` 0, y may hold anything.
  virtual void combine(const Vector& y, double keep, std::span<const Term> terms, double constant) = 0;
  virtual void dots(const Vector& x, std::span<const Vector* const> others, std::span<double> results) = 0;
};

std::unique_ptr<Workspace> make_thread_workspace();

/// Of a vector in the threads' workspace.
inline double* numbers_of(const Workspace::Vector& vector) {
  return static_cast<Array<double>*>(vector.memory.handle.get())->data();
}

/// Its triangles are one block, which it solves approximately: by a fixed number of Jacobi sweeps.
std::unique_ptr<Workspace> make_device_workspace(device::Device& device);

}  // namespace weft::solve
