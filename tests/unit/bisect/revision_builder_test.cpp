#include "harness/bisect/revision_builder.h"

#include <gmock/gmock.h>

#include "harness/support/error.h"
#include "tests/unit/git/scratch_repository.h"

namespace kassay {
namespace {

class Builds : public testing::Test {
 protected:
  Builds() {
    scratch_.run(
        "echo 'echo one' > cc; chmod +x cc; save one; echo 'echo two' > cc; save two;"
        "echo 'echo one' > cc; save reverted");
  }

  RevisionBuilder builder(const std::string& command, const std::string& compiler, BuilderOptions own = {}) {
    recipe_.command = command;
    return {
        recipe_, {.settings = {.compilers = {{"host", compiler}}}, .cache = scratch_.path("cache")}, std::move(own)};
  }
  static BuiltRevision prepare(RevisionBuilder& from, const std::string& name) {
    return from.prepare(from.resolve(name));
  }
  std::string ask(const BuiltRevision& built) { return scratch_.run(built.options.settings.compilers.at("host")); }

  ScratchRepository scratch_;
  BuildRecipe recipe_{.repo = scratch_.path()};
  const std::string install_ = "cp cc \"$KASSAY_PREFIX\"";
};

TEST_F(Builds, AreKeptByTreeAndCommand) {
  auto first = builder(install_, "{prefix}/cc");
  const auto one = prepare(first, "one");
  const auto two = prepare(first, "two");
  EXPECT_EQ(ask(one) + ask(two), "onetwo");
  EXPECT_NE(one.options.cache_salt, two.options.cache_salt);
  EXPECT_EQ(prepare(first, "reverted").options.cache_salt, one.options.cache_salt);
  EXPECT_EQ(first.builds_started(), 2);
  auto other = builder(install_ + "; true", "{prefix}/cc");
  EXPECT_NE(prepare(other, "one").options.cache_salt, one.options.cache_salt);
}

TEST_F(Builds, ShareOneFolderAndItsProductsUnlessTheyAreClean) {
  for (const bool clean : {false, true}) {
    recipe_.clean = clean;
    auto builds = builder("echo x >> count; cat count; pwd", "{prefix}/cc");
    const auto first = read_file(prepare(builds, "one").log);
    EXPECT_EQ(read_file(prepare(builds, "two").log), (clean ? "" : "x\n") + first);
  }
}

TEST_F(Builds, ACachedOneIsStillItsOwnRevisionHoweverItRefersToItsTree) {
  const std::vector<std::pair<std::string, std::string>> ways{
      {"", "{src}/cc"},
      {"cp cc built", "{src}/built"},
      {R"(cp cc built; echo "exec sh $KASSAY_SRC/built" > wrapper)", "sh {src}/wrapper"},
      {R"(cp cc built; ln -sr built "$KASSAY_PREFIX/cc")", "{prefix}/cc"},
      {R"(cp cc "$KASSAY_PREFIX/real"; echo "sh $KASSAY_PREFIX/real" > "$KASSAY_PREFIX/cc")", "sh {prefix}/cc"}};
  for (const auto& [command, compiler] : ways) {
    auto builds = builder(command, compiler);
    for (const char* name : {"one", "two", "one", "two"}) {
      EXPECT_EQ(ask(prepare(builds, name)), name) << command;
    }
    EXPECT_EQ(builds.builds_started(), command.empty() ? 0 : 2) << command;
    const auto one = prepare(builds, "one");
    const auto two = prepare(builds, "two");
    EXPECT_EQ(ask(one) + ask(two), "onetwo") << command;
  }
}

TEST_F(Builds, AreEvictedPastTheCapButNotWhileHeld) {
  auto builds = builder(install_, "{prefix}/cc", {.cache_bytes = 0});
  std::optional one = prepare(builds, "one");
  const fs::path compiler = one->options.settings.compilers.at("host");
  prepare(builds, "two");
  EXPECT_EQ(ask(*one), "one");
  one.reset();
  prepare(builds, "two");
  EXPECT_FALSE(fs::exists(compiler));
}

TEST_F(Builds, ADamagedOneIsBuiltAgain) {
  auto builds = builder(install_, "{prefix}/cc");
  const fs::path compiler = prepare(builds, "one").options.settings.compilers.at("host");
  fs::remove(compiler);
  EXPECT_EQ(ask(prepare(builds, "one")), "one");
  write_file(compiler.parent_path().parent_path() / "build.json", "{\"vers");
  EXPECT_EQ(ask(prepare(builds, "one")), "one");
  scratch_.run("sleep 0.05; echo 'echo two' > " + compiler.string());
  EXPECT_EQ(ask(prepare(builds, "one")), "one");
  EXPECT_EQ(builds.builds_started(), 4);
}

TEST_F(Builds, AFailureStandsUntilItsSearchEnds) {
  const auto builds_in_a_new_process = [&](bool to_the_end) {
    auto builds = builder("echo no space >&2; exit 4", "{prefix}/cc", {.search = "search"});
    EXPECT_EQ(prepare(builds, "one").failure, "the build failed (exit status 4): no space");
    if (to_the_end) {
      builds.forget_failures();
    }
    return builds.builds_started();
  };
  EXPECT_EQ(builds_in_a_new_process(false), 1);
  EXPECT_EQ(builds_in_a_new_process(true), 0);
  EXPECT_EQ(builds_in_a_new_process(true), 1);
}

TEST_F(Builds, OneThatIsCutShortLeavesNothingForTheNext) {
  const std::string command = "if grep -q one cc; then touch half; sleep 60; fi; test ! -e half";
  auto hurried = builder(command, "{prefix}/cc", {.deadline = deadline_after(0.2)});
  EXPECT_THROW(prepare(hurried, "one"), OutOfTime);
  recipe_.timeout = 0.2;
  auto limited = builder(command, "{prefix}/cc");
  EXPECT_THAT(prepare(limited, "one").failure, testing::HasSubstr("time limit"));
  recipe_.timeout = 60;
  auto patient = builder(command, "{prefix}/cc");
  EXPECT_EQ(prepare(patient, "two").failure, "");
}

TEST_F(Builds, ReleasesAreKeptByName) {
  recipe_.repo.clear();
  auto builds = builder(R"(echo "echo $KASSAY_REV" > "$KASSAY_PREFIX/cc")", "sh {prefix}/cc; echo {rev}");
  for (const std::string name : {"1.0", "1.1", "1.0"}) {
    EXPECT_THAT(split(ask(prepare(builds, name)), '\n'), testing::ElementsAre(name, name));
  }
  EXPECT_EQ(builds.builds_started(), 2);
  EXPECT_THROW(builder("", "{prefix}/cc"), UsageError);
}

}  // namespace
}  // namespace kassay
