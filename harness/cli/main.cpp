#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <map>

#include "harness/bisect/step.h"
#include "harness/cli/commands.h"
#include "harness/results/verdict.h"
#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

struct CommandEntry {
  const char* name;
  const char* summary;
  Action (*declare)(CLI::App&);
};

std::multimap<int, CommandEntry>& command_table() {
  static std::multimap<int, CommandEntry> table;
  return table;
}

// A crashing kernel must not leave a core file, a closed pipe must not lose the results, and a file past
// `ulimit -f` must give a message.
void prepare_process() {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
}

int dispatch(int count, char** words) {
  CLI::App app("kassay catches GPU kernel compilers computing the wrong answer.", "kassay");
  app.set_version_flag("--version", "kassay " KASSAY_VERSION);
  app.require_subcommand(1);
  std::map<const CLI::App*, Action> actions;
  for (const auto& [position, entry] : command_table()) {
    CLI::App* command = app.add_subcommand(entry.name, entry.summary);
    command->group(*entry.summary == '\0' ? "" : "Commands");
    actions[command] = entry.declare(*command);
  }
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitFine : kExitUsage;
  }
  const CLI::App* chosen = app.get_subcommands().front();
  if (chosen->get_name() != "worker") {
    catch_interrupts();
  }
  return actions.at(chosen)();
}

int complain(const char* prefix, const std::exception& error, int status) {
  std::fprintf(stderr, "%s%s\n", prefix, printable(error.what()).c_str());
  return status;
}

int status_of(int count, char** words) {
  try {
    return dispatch(count, words);
  } catch (const Interrupted&) {
    return kExitInterrupted;
  } catch (const UsageError& error) {
    return complain("", error, kExitUsage);
  } catch (const std::exception& error) {
    return complain("kassay: ", error, kExitUntold);
  }
}

}  // namespace

CommandRegistration::CommandRegistration(int position, const char* name, const char* summary,
                                         Action (*declare)(CLI::App&)) noexcept {
  command_table().emplace(position, CommandEntry{name, summary, declare});
}

}  // namespace kassay

int main(int count, char** words) {
  kassay::prepare_process();
  const int status = kassay::status_of(count, words);
  // `git bisect run` would take the usual statuses of a failure for "bad".
  const bool failed = status == kassay::kExitUsage || status == kassay::kExitUntold;
  return failed && count > 1 && std::string_view(words[1]) == "bisect-step" ? kassay::kStepAbort : status;
}
