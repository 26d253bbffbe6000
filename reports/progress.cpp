#include "reports/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::int64_t kBarWidth = 24;
// The summary groups the rest.
constexpr std::int64_t kMostAnnouncedFindings = 20;
constexpr const char* kClearLine = "\r\x1b[K";

bool shows_bar() { return isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb"; }

}  // namespace

Progress::Progress(std::int64_t total) : Progress(total, "Sweeping " + counted(total, "variant")) {}

Progress::Progress(std::int64_t total, const std::string& opening) : total_(total), on_terminal_(shows_bar()) {
  std::fputs((on_terminal_ ? status(0) : opening + "\n").c_str(), stderr);
}

std::string Progress::status(double seconds) const {
  std::string text = fmt::format("{}/{}, {}", done_, total_, counted(findings_, "finding"));
  if (done_ > 0 && done_ < total_ && seconds > 2) {
    text += fmt::format(", about {:.0f} s left",
                        seconds * static_cast<double>(total_ - done_) / static_cast<double>(done_));
  }
  const auto filled = total_ > 0 ? kBarWidth * done_ / total_ : 0;
  return on_terminal_ ? fmt::format("{}[{:<{}}] {}", kClearLine, std::string(filled, '#'), kBarWidth, text)
                      : text + "\n";
}

void Progress::add(const VariantResult& result) {
  add_finished(is_finding(result.verdict) ? fmt::format("{}: {}", name_of(result.verdict), result.id) : "");
}

void Progress::add_finished(const std::string& finding) {
  ++done_;
  const bool announced = !finding.empty() && ++findings_ <= kMostAnnouncedFindings;
  std::string text;
  if (announced) {
    text = fmt::format("{}{}\n", on_terminal_ ? kClearLine : "", printable(finding));
  }
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (seconds - shown_at_ >= (on_terminal_ ? 0.1 : 10) || (announced && on_terminal_)) {
    shown_at_ = seconds;
    text += status(seconds);
  }
  std::fputs(text.c_str(), stderr);
}

void Progress::finish() const { std::fputs(on_terminal_ ? kClearLine : "", stderr); }

void print_notice(const std::string& line) {
  std::fputs(fmt::format("{}{}\n", shows_bar() ? kClearLine : "", printable(line)).c_str(), stderr);
}

}  // namespace kassay
