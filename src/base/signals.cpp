#include "base/signals.hpp"

#include <algorithm>
#include <atomic>

#include "base/timer.hpp"

namespace weft::inline base {
namespace {

constexpr std::array numbers{SIGINT, SIGUSR1, SIGTERM};
constexpr std::array<std::string_view, 3> names{"SIGINT", "SIGUSR1", "SIGTERM"};

std::atomic<int> last_signal = 0;

bool is_listening = false;
Stopwatch since_poll;
double silence = 0;

void remember(int number) { last_signal = number; }

int look_for_signal() {
  silence = std::max(silence, std::exchange(since_poll, {}).seconds());
  return last_signal;
}

}  // namespace

Interrupted::Interrupted(int signal)
    : RunError("stopped by {}", names.at(std::ranges::find(numbers, signal) - numbers.begin())) {}

StopSignals::StopSignals() {
  last_signal = 0;
  is_listening = true;
  for (std::size_t i = 0; i < numbers.size(); ++i) sigaction(numbers[i], nullptr, &before_[i]);
  listen();
}

StopSignals::~StopSignals() {
  is_listening = false;
  for (std::size_t i = 0; i < numbers.size(); ++i) sigaction(numbers[i], &before_[i], nullptr);
}

void StopSignals::listen() const {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    // A shell has its background jobs ignore SIGINT.
    if (numbers[i] == SIGINT && before_[i].sa_handler == SIG_IGN) continue;
    struct sigaction action{};
    action.sa_handler = remember;
    action.sa_flags = static_cast<int>(SA_RESTART | (numbers[i] == SIGINT ? SA_RESETHAND : 0));
    sigaction(numbers[i], &action, nullptr);
  }
}

void StopSignals::poll(const Comm& comm) const {
  listen();  // An OpenCL driver's compiler may have put its own handlers in.
  const Interruptible here(comm);
  comm.sync();
}

double take_longest_silence() {
  look_for_signal();
  return std::exchange(silence, 0);
}

Interruptible::Interruptible(const Comm& comm)
    : channel_(comm.channel()),
      before_(std::exchange(channel_.poll_signal, is_listening ? look_for_signal : nullptr)) {}

}  // namespace weft::inline base
