#include "harness/releases/pip.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/support/process.h"
#include "harness/support/removal.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr double kPipQuestionSeconds = 120;
constexpr double kPipInstallSeconds = 3600;

Command pip_command(const std::string& python, const std::vector<std::string>& arguments) {
  Command command{{python, "-m", "pip", "--no-input", "--no-color", "--disable-pip-version-check"}};
  command.words.insert(command.words.end(), arguments.begin(), arguments.end());
  return command;
}

std::runtime_error failure_of(const std::string& what, const CommandResult& result) {
  return std::runtime_error(fmt::format("{} failed ({}): {}", what, result.ending.describe(),
                                        abridged(printable(trimmed(result.output)), 2000)));
}

// pip passes over an index that it cannot read, and says so only in its log. One that lacks the package answers 404,
// or 403 if it is a storage bucket.
void require_reachable_indexes(const std::string& log) {
  static const RE2 kSkipped("Could not fetch URL (\\S+): (.*) - skipping");
  re2::StringPiece rest(log);
  std::string address;
  std::string reason;
  while (RE2::FindAndConsume(&rest, kSkipped, &address, &reason)) {
    if (!reason.starts_with("404") && !reason.starts_with("403")) {
      throw std::runtime_error(fmt::format("pip cannot reach the index at {}: {}", address, printable(reason)));
    }
  }
}

}  // namespace

std::string python_tag(const std::string& python) {
  const auto result = run_command({{python, "-c", "import sysconfig; print('tag', sysconfig.get_config_var('SOABI'))"}},
                                  kPipQuestionSeconds);
  std::string tag;
  if (!RE2::PartialMatch(result.output, R"((?m)^tag ([\w-]+)$)", &tag)) {
    throw failure_of("asking " + python + " for its version", result);
  }
  return tag;
}

std::vector<std::string> pip_versions(const std::string& python, const std::string& package) {
  const TemporaryFolder folder;
  const fs::path log = folder.path() / "pip.log";
  const auto result = run_command(pip_command(python, {"index", "versions", "--only-binary=:all:", "--retries=1",
                                                       "--timeout=10", "--log", log, package}),
                                  kPipQuestionSeconds);
  const std::string logged = read_file_if_present(log).value_or("");
  require_reachable_indexes(logged);
  std::string versions;
  if (RE2::PartialMatch(logged, "Available versions: (.*)", &versions)) {
    return split(replace_all(versions, " ", ""), ',');
  }
  if (!contains(logged, "No matching distribution")) {
    throw failure_of(python + " -m pip index versions " + package, result);
  }
  return {};
}

void pip_install(const std::string& python, const std::vector<std::string>& requirements, const fs::path& target) {
  Command command = pip_command(python, {"install", "--quiet", "--no-deps", "--no-compile", "--no-user",
                                         "--only-binary=:all:", "--target", target});
  command.words.insert(command.words.end(), requirements.begin(), requirements.end());
  // pip unpacks there first, and a gigabyte may not fit into /tmp.
  const fs::path unpacked = target.parent_path() / "unpacked";
  fs::create_directories(unpacked);
  command.environment = {{"TMPDIR", unpacked}, {"PIP_ROOT_USER_ACTION", "ignore"}};
  const auto result = run_command(command, kPipInstallSeconds);
  remove_own(unpacked);
  if (!result.ending.succeeded()) {
    throw failure_of("pip install " + shell_join(requirements), result);
  }
}

void pip_install_as_present(const std::string& python, std::vector<std::string> requirements, const fs::path& target) {
  const TemporaryFolder folder;
  const fs::path present = folder.path() / "present.txt";
  write_file(present, run_command(pip_command(python, {"list", "--format=freeze"}), kPipQuestionSeconds).output);
  try {
    requirements.push_back("--constraint=" + present.string());
    pip_install(python, requirements, target);
  } catch (const std::runtime_error&) {
    requirements.pop_back();
    pip_install(python, requirements, target);
  }
}

}  // namespace kassay
