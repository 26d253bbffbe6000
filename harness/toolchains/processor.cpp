#include "harness/toolchains/processor.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/utsname.h>

#include <set>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

std::string read_processor_features() {
  static const RE2 kFeature(R"((vendor_id|cpu family|model|model name|flags|Features|CPU implementer|CPU part)\s*:.*)");
  std::set<std::string> lines;
  for (const auto& line : split(read_file_if_present("/proc/cpuinfo").value_or(""), '\n')) {
    if (RE2::FullMatch(line, kFeature)) {
      lines.insert(line);
    }
  }
  std::string features;
  for (const auto& line : lines) {
    features += line + "\n";
  }
  return features;
}

}  // namespace

const std::string& processor_features() {
  static const std::string kFeatures = read_processor_features();
  return kFeatures;
}

std::string describe_system() {
  std::string system = "Linux";
  std::string processor;
  RE2::PartialMatch(read_file_if_present("/etc/os-release").value_or(""), R"re(PRETTY_NAME="([^"]*)")re", &system);
  RE2::PartialMatch(processor_features(), R"(model name\s*:( .*))", &processor);
  utsname names{};
  uname(&names);
  return fmt::format("{}, {}{}{}", system, static_cast<const char*>(names.machine), processor.empty() ? "" : ",",
                     processor);
}

}  // namespace kassay
