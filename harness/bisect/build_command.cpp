#include "harness/bisect/build_command.h"

#include <fmt/format.h>

#include "harness/bisect/revision_builder.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// The tree is no repository, and git commands in the build must not find the user's in its place.
Environment build_environment(const Revision& revision, const BuildPlaces& places) {
  Environment environment = inherited_environment();
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}) {
    environment.erase(name);
  }
  environment["GIT_CEILING_DIRECTORIES"] = places.source.parent_path();
  environment["PWD"] = places.source;
  environment["KASSAY_SRC"] = places.source;
  environment["KASSAY_PREFIX"] = places.prefix;
  environment["KASSAY_REV"] = built_name(revision);
  return environment;
}

std::string last_line_of(std::string_view output) {
  output = trimmed(output);
  return printable(abridged(trimmed(output.substr(output.rfind('\n') + 1)), 200));
}

}  // namespace

const std::string& built_name(const Revision& revision) {
  return revision.superproject.empty() ? revision.commit : revision.superproject;
}

BuildOutcome run_build(const BuildRecipe& recipe, const Revision& revision, const BuildPlaces& places,
                       std::optional<Clock::time_point> deadline) {
  const auto own_limit = deadline_after(recipe.timeout);
  Process process({.words = {"/bin/sh", "-c", recipe.command},
                   .environment = build_environment(revision, places),
                   .folder = places.source,
                   .clean_environment = true});
  const Ending ending = process.finish(std::min(own_limit, deadline.value_or(own_limit)));
  const std::string output = process.take_output();
  write_file(places.log, output);
  if (ending.timed_out && Clock::now() < own_limit) {
    throw OutOfTime();
  }
  if (ending.succeeded()) {
    return {};
  }
  const std::string last_words = last_line_of(output);
  return {fmt::format("the build failed ({}){}{}", ending.describe(), last_words.empty() ? "" : ": ", last_words),
          ending.timed_out || ending.signal != 0};
}

}  // namespace kassay
