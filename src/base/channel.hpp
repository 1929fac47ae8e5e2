#pragma once

#include <mpi.h>

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <list>
#include <vector>

#include "base/array.hpp"
#include "base/error.hpp"

// How an error on one rank ends all, at no cost while there is none.
//
// Every short reduction is the same MPI call on a `Meeting`, so a rank that has thrown can join the next one
// without knowing what it is for, and there the others learn of its error. They may be waiting for one of its
// messages instead, so it also sends an alarm round the ring of ranks, which calls them to that meeting.
namespace weft::inline base {

/// What a rank brings to a reduction, and takes from it.
struct Meeting {
  /// Enough for the inner products of an iteration of GMRES.
  static constexpr int capacity = 104;

  enum class Operation : std::int8_t { sum, min, max, bitwise_xor };

  int failed_rank = 0;  ///< the lowest, or the number of ranks
  std::int8_t signal = 0;
  Operation operation = Operation::sum;
  bool is_real = false;
  std::uint8_t count = 0;
  std::array<GlobalIndex, capacity> numbers{};  ///< or the bits of doubles

  void set(std::size_t i, double value) { numbers[i] = std::bit_cast<GlobalIndex>(value); }
  void set(std::size_t i, std::integral auto value) { numbers[i] = value; }
  template <class T>
  T get(std::size_t i) const {
    if constexpr (std::integral<T>) {
      return static_cast<T>(numbers[i]);
    } else {
      return std::bit_cast<T>(numbers[i]);
    }
  }
};

/// An error that every rank of a communicator is throwing.
class AgreedError : public Error {
 public:
  AgreedError(MPI_Comm comm, Status status, const std::string& message)
      : Error(status, message), comm_(comm) {}
  MPI_Comm comm() const { return comm_; }

 private:
  MPI_Comm comm_;
};

/// The meetings and the messages in flight on one communicator. It lives as long as that does.
class Channel {
 public:
  static constexpr int data_tag = 0;

  /// The messages of one exchange.
  struct Transfer {
    std::vector<MPI_Request> requests;  ///< the receives first
    int receives = 0;
    Array<char> outgoing;  ///< what the sends read, unless the caller waits for them at once
  };
  using Ticket = std::list<Transfer>::iterator;

  static Channel& of(MPI_Comm comm);

  /// Combines all ranks' meetings. If any rank comes with an error, all throw the lowest one's.
  void meet(Meeting& meeting, const Error* error = nullptr);

  /// Room for the requests of so many messages, which the caller must post.
  Ticket open(int receives, int sends, Array<char> outgoing);
  /// Waits for them. Returns false if an alarm has come instead, and then the caller must go to a meeting.
  bool finish(Ticket ticket);
  /// How many errors have ended a meeting. Each voids the tickets that were open.
  int failures() const { return failures_; }

  /// While this is set, a meeting asks it for this rank's signal, and throws `Interrupted` if any has one.
  int (*poll_signal)() = nullptr;

 private:
  explicit Channel(MPI_Comm comm);

  bool hears_alarm();
  void raise_alarm();
  void cancel_receives(Transfer& transfer);
  void discard_messages();
  [[noreturn]] void throw_together(int failed_rank, const Error* error);

  MPI_Comm comm_;
  int rank_ = 0, size_ = 1;
  std::list<Transfer> transfers_;
  GlobalIndex unreceived_ = 0;  ///< messages sent less those received, which adds up to 0 when none is left
  MPI_Request alarm_ = MPI_REQUEST_NULL;
  int failures_ = 0;
};

}  // namespace weft::inline base
