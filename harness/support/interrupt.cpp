#include "harness/support/interrupt.h"

#include <atomic>
#include <csignal>

namespace kassay {
namespace {

std::atomic<bool> interrupt_flag{false};

extern "C" void raise_interrupt_flag(int /*signal*/) { interrupt_flag = true; }

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = raise_interrupt_flag;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    sigaction(number, nullptr, &before);
    const bool under_nohup = number == SIGHUP && before.sa_handler == SIG_IGN;
    if (!under_nohup) {
      sigaction(number, &action, nullptr);
    }
  }
}

bool interrupted() { return interrupt_flag; }

void throw_if_interrupted() {
  if (interrupted()) {
    throw Interrupted{};
  }
}

}  // namespace kassay
