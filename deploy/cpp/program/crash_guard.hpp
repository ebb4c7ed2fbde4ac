// Paddle's loader follows a damaged graph's references unchecked, and no exception comes of that.
#pragma once

#include <unistd.h>

#include <csignal>
#include <string>

namespace ppsuite::infer {

// While it lives, a crash ends the program with this message and the status of bad input.
class CrashGuard {
 public:
  explicit CrashGuard(const std::string& message) {
    line_ = "Error: " + message + "\n";
    handle(leave);
  }
  ~CrashGuard() { handle(SIG_DFL); }

 private:
  static void handle(void (*handler)(int)) {
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) std::signal(signal, handler);
  }

  static void leave(int) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, line_.data(), line_.size());
    _exit(2);
  }

  static inline std::string line_;
};

}  // namespace ppsuite::infer
