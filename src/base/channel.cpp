#include "base/channel.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <thread>

#include "base/comm.hpp"
#include "base/signals.hpp"
#include "base/timer.hpp"

namespace weft::inline base {
namespace {

constexpr int alarm_tag = 1;

/// A shorter wait is an ordinary one. Letting it end lets the rank go on to any error of its own, so that the
/// message does not depend on which rank was the faster.
constexpr double seconds_before_alarm = 0.02;

/// The rank that is waited for may share this core. Yielding sooner would lose a time slice to any other
/// program.
constexpr double seconds_before_yield = 5e-4;

constexpr double seconds_before_abort = 60;

/// All ranks must get the same result whichever operand is theirs, so NaN wins from either side.
template <class T>
T combined(Meeting::Operation operation, T a, T b) {
  if (operation == Meeting::Operation::sum || std::isnan(a) || std::isnan(b)) return a + b;
  return operation == Meeting::Operation::min ? std::min(a, b) : std::max(a, b);
}

void combine(const Meeting& from, Meeting& to) {
  to.failed_rank = std::min(to.failed_rank, from.failed_rank);
  to.signal = std::max(to.signal, from.signal);
  for (int i = 0; i < std::min(from.count, to.count); ++i) {
    if (to.is_real) {
      to.set(i, combined(to.operation, from.get<double>(i), to.get<double>(i)));
    } else if (to.operation == Meeting::Operation::bitwise_xor) {
      to.numbers[i] ^= from.numbers[i];
    } else {
      to.set(i, combined(to.operation, from.numbers[i], to.numbers[i]));
    }
  }
}

struct MeetingInMpi {
  MeetingInMpi() {
    MPI_Type_contiguous(sizeof(Meeting), MPI_BYTE, &type);
    MPI_Type_commit(&type);
    // MPI's own buffers need not be aligned for a type of bytes.
    MPI_Op_create(
        [](void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {  // NOLINT(*-non-const-parameter)
          if (*count == 0) return;
          std::array<Meeting, 2> both;
          std::memcpy(both.data(), in, sizeof(Meeting));
          std::memcpy(&both[1], in_out, sizeof(Meeting));
          combine(both[0], both[1]);
          std::memcpy(in_out, &both[1], sizeof(Meeting));
        },
        1, &operation);
  }

  MPI_Datatype type{};
  MPI_Op operation{};
};

/// Waits for requests. Once that has become long, it gives up when `gives_up(seconds)`, and returns false.
template <class GivesUp>
bool wait_for(std::span<MPI_Request> requests, GivesUp&& gives_up) {
  const Stopwatch watch;
  for (unsigned polls = 1;; ++polls) {
    int done = 0;
    MPI_Testall(count_of(requests), requests.data(), &done, MPI_STATUSES_IGNORE);
    if (done != 0) return true;
    if (polls % 16 != 0) continue;
    const double seconds = watch.seconds();
    if (seconds > seconds_before_alarm && gives_up(seconds)) return false;
    if (seconds > seconds_before_yield) std::this_thread::yield();
  }
}

}  // namespace

Channel::Channel(MPI_Comm comm) : comm_(comm) {
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
}

Channel& Channel::of(MPI_Comm comm) {
  static const int key = [] {
    int made = 0;
    const auto destroy = [](MPI_Comm /*comm*/, int /*key*/, void* channel, void* /*extra*/) -> int {
      delete static_cast<Channel*>(channel);
      return MPI_SUCCESS;
    };
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, destroy, &made, nullptr);
    return made;
  }();
  void* channel = nullptr;
  int found = 0;
  MPI_Comm_get_attr(comm, key, static_cast<void*>(&channel), &found);
  if (found == 0) MPI_Comm_set_attr(comm, key, channel = new Channel(comm));
  return *static_cast<Channel*>(channel);
}

// Bad input is found between collective calls, so the others will come. Any other failure may have struck
// inside a library where they are waiting for this rank, and then ending the job is the only way out.
void Channel::meet(Meeting& meeting, const Error* error) {
  meeting.failed_rank = error != nullptr ? rank_ : size_;
  meeting.signal = static_cast<std::int8_t>(poll_signal != nullptr ? poll_signal() : 0);
  if (size_ > 1) {
    static const MeetingInMpi in_mpi;
    if (error != nullptr) raise_alarm();
    const Meeting mine = meeting;
    std::array<MPI_Request, 1> request{};
    MPI_Iallreduce(&mine, &meeting, 1, in_mpi.type, in_mpi.operation, comm_, request.data());
    wait_for(request, [&](double seconds) {
      if (error != nullptr && error->status() != Status::bad_input && seconds > seconds_before_abort) {
        fmt::print(stderr, "weft: rank {}: {}\n", rank_, error->what());
        MPI_Abort(comm_, static_cast<int>(error->status()));
      }
      hears_alarm();
      return false;
    });
  }
  if (meeting.failed_rank < size_) throw_together(meeting.failed_rank, error);
  if (meeting.signal != 0) throw Interrupted(meeting.signal);
}

Channel::Ticket Channel::open(int receives, int sends, Array<char> outgoing) {
  transfers_.push_back({std::vector<MPI_Request>(receives + sends), receives, std::move(outgoing)});
  unreceived_ += sends - receives;
  return std::prev(transfers_.end());
}

bool Channel::finish(Ticket ticket) {
  if (wait_for(ticket->requests, [&](double /*seconds*/) { return hears_alarm(); })) {
    transfers_.erase(ticket);
    return true;
  }
  cancel_receives(*ticket);
  return false;
}

bool Channel::hears_alarm() {
  int has_come = 0;
  MPI_Iprobe((rank_ + size_ - 1) % size_, alarm_tag, comm_, &has_come, MPI_STATUS_IGNORE);
  if (has_come != 0) raise_alarm();
  return has_come != 0;
}

void Channel::raise_alarm() {
  if (alarm_ != MPI_REQUEST_NULL) return;
  MPI_Isend(nullptr, 0, MPI_BYTE, (rank_ + 1) % size_, alarm_tag, comm_, &alarm_);
  ++unreceived_;
}

void Channel::cancel_receives(Transfer& transfer) {
  for (MPI_Request& request : std::span(transfer.requests).first(std::exchange(transfer.receives, 0))) {
    MPI_Status status{};
    int cancelled = 0;
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    unreceived_ += cancelled != 0 ? 1 : 0;
  }
}

// A send cannot be cancelled, and its message would be taken for one of the next exchange.
void Channel::discard_messages() {
  for (Transfer& transfer : transfers_) cancel_receives(transfer);
  for (GlobalIndex left = 1; left != 0;) {
    MPI_Status status{};
    for (int found = 0; MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm_, &found, &status), found != 0;) {
      MPI_Count bytes = 0;
      MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
      // In pages, since there may be more bytes than an int can count.
      constexpr int page = 4096;
      const ItemType item(page);
      Array<std::array<char, page>> ignored(bytes / page + 1);
      MPI_Recv(ignored.data(), count_of(ignored), item.get(), status.MPI_SOURCE, status.MPI_TAG, comm_,
               MPI_STATUS_IGNORE);
      --unreceived_;
    }
    MPI_Allreduce(&unreceived_, &left, 1, MPI_INT64_T, MPI_SUM, comm_);
  }
  for (Transfer& transfer : transfers_)
    MPI_Waitall(count_of(transfer.requests), transfer.requests.data(), MPI_STATUSES_IGNORE);
  MPI_Wait(&alarm_, MPI_STATUS_IGNORE);
  transfers_.clear();
}

void Channel::throw_together(int failed_rank, const Error* error) {
  ++failures_;
  discard_messages();
  std::string message = error != nullptr ? error->what() : "";
  std::array<int, 2> header{error != nullptr ? static_cast<int>(error->status()) : 0, count_of(message)};
  MPI_Bcast(header.data(), 2, MPI_INT, failed_rank, comm_);
  message.resize(header[1]);
  MPI_Bcast(message.data(), header[1], MPI_CHAR, failed_rank, comm_);
  throw AgreedError(comm_, static_cast<Status>(header[0]), message);
}

}  // namespace weft::inline base
