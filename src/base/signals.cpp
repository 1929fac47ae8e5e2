#include "base/signals.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "base/timer.hpp"

namespace weft::inline base {
namespace {

constexpr std::array numbers{SIGINT, SIGUSR1, SIGTERM};
constexpr std::array<std::string_view, 3> names{"SIGINT", "SIGUSR1", "SIGTERM"};

std::atomic<int> last_signal = 0;

bool is_listening = false;
Stopwatch since_poll;
double silence = 0;

std::array<struct sigaction, 3> earlier_actions{};

void remember(int number) {
  last_signal = number;
  if (number == SIGINT) sigaction(SIGINT, &earlier_actions.front(), nullptr);
}

void listen() {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    // A shell has its background jobs ignore SIGINT.
    if (numbers[i] == SIGINT && earlier_actions[i].sa_handler == SIG_IGN) continue;
    struct sigaction action{};
    action.sa_handler = remember;
    action.sa_flags = SA_RESTART;
    sigaction(numbers[i], &action, nullptr);
  }
}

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
  for (std::size_t i = 0; i < numbers.size(); ++i) sigaction(numbers[i], nullptr, &earlier_actions[i]);
  listen();
}

StopSignals::~StopSignals() {
  is_listening = false;
  for (std::size_t i = 0; i < numbers.size(); ++i) sigaction(numbers[i], &earlier_actions[i], nullptr);
}

int StopSignals::received() { return last_signal; }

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
