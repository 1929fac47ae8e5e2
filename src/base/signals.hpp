#pragma once

#include "base/comm.hpp"

namespace weft::inline base {

/// A signal has come, and every rank is throwing this from the same reduction.
class Interrupted : public RunError {
 public:
  explicit Interrupted(int signal);
};

/// While it lives, SIGTERM, SIGUSR1 and SIGINT ask the run to stop instead of ending the process. A second
/// SIGINT has its earlier effect, for a user who will not wait.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  /// Throws `Interrupted` if any rank has had one. Collective.
  void poll(const Comm& comm) const;

  /// The last that this process has had since one of these was made, or 0.
  static int received();
};

/// The longest that this rank has gone without looking for a signal since the last call, in seconds.
double take_longest_silence();

/// Marks work that can be abandoned: while it lives, every reduction on the communicator also looks for a
/// signal to the `StopSignals`, if there are any, and throws `Interrupted`. All ranks must have one.
class Interruptible {
 public:
  explicit Interruptible(const Comm& comm);
  ~Interruptible() { channel_.poll_signal = before_; }
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;

 private:
  Channel& channel_;
  int (*before_)();
};

}  // namespace weft::inline base
