#include "harness/git/repository.h"

#include <git2.h>
#include <gmock/gmock.h>

#include "harness/git/text_diff.h"
#include "harness/support/error.h"
#include "tests/unit/git/scratch_repository.h"

namespace kassay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Repository, ResolvesBranchesAndAnnotatedTagsInEveryLayout) {
  ScratchRepository scratch;
  scratch.run(
      "save one; git tag -a -m note annotated; save two; git clone -q --bare . ../bare;"
      "git worktree add -q ../linked one");
#if LIBGIT2_VER_MAJOR > 1 || LIBGIT2_VER_MINOR >= 3
  scratch.run("git config core.repositoryformatversion 1; git config extensions.worktreeConfig true");
#endif
  for (const char* layout : {"repo", "bare", "linked"}) {
    const Repository repository(scratch.path(layout));
    EXPECT_EQ(repository.resolve("annotated"), scratch.hash("one")) << layout;
    EXPECT_EQ(repository.resolve("main"), scratch.hash("two")) << layout;
  }
  EXPECT_EQ(Repository(scratch.path("linked")).resolve("HEAD"), scratch.hash("one"));
}

TEST(Repository, DescribesACommitInItsCommittersTimeZone) {
  ScratchRepository scratch;
  scratch.run("save one; save two");
  const auto info = Repository(scratch.path()).describe(scratch.hash("two"));
  EXPECT_EQ(info.subject, "two");
  EXPECT_EQ(info.date, "2026-01-31");
  EXPECT_THAT(info.parents, ElementsAre(scratch.hash("one")));
}

TEST(Repository, WalksARangeAndMatchesPaths) {
  ScratchRepository scratch;
  scratch.run(
      "save one; mkdir src; touch src/a.c; save two; touch notes; save three;"
      "git checkout -q --orphan other; save alone");
  const Repository repository(scratch.path());
  const auto one = scratch.hash("one");
  const auto two = scratch.hash("two");
  const auto three = scratch.hash("three");
  EXPECT_THAT(repository.range({one}, three), ElementsAre(two, three));
  EXPECT_EQ(repository.merge_base(one, three), one);
  EXPECT_EQ(repository.merge_base(one, scratch.hash("alone")), std::nullopt);
  EXPECT_TRUE(repository.differs_in(one, two, {"src"}));
  EXPECT_TRUE(repository.differs_in(one, two, {"*.c"}));
  EXPECT_FALSE(repository.differs_in(two, three, {"src"}));
}

TEST(Repository, NamesTheFixForWhatItCannotRead) {
  ScratchRepository scratch;
  scratch.run(
      "echo 1 > file; save one; echo 2 > file; save two; git config uploadpack.allowFilter true;"
      "git clone -q --depth 1 \"file://$PWD\" ../shallow; git clone -q --filter=blob:none \"file://$PWD\" ../partial;"
      "git init -q --object-format=sha256 ../sha256; mkdir ../plain");
  const auto fails_with = [](const char* text) { return ThrowsMessage<UsageError>(HasSubstr(text)); };
  const auto one = scratch.hash("one");
  const auto two = scratch.hash("two");
  const Repository shallow(scratch.path("shallow"));
  EXPECT_THAT([&] { return shallow.range({}, two); }, fails_with("fetch --unshallow"));
  EXPECT_THAT([&] { return shallow.resolve("HEAD~1"); }, fails_with("fetch --unshallow"));
  const Repository partial(scratch.path("partial"));
  EXPECT_THAT([&] { return partial.blob(partial.entries(one).at(0).object); }, fails_with("partial clone"));
  EXPECT_THAT([&] { Repository(scratch.path("sha256")); }, fails_with("SHA-256"));
  EXPECT_THAT([&] { Repository(scratch.path("plain"), Repository::Search::kExactly); }, fails_with("not a git"));
  EXPECT_THAT([&] { return Repository(scratch.path()).resolve("three"); }, fails_with("revision 'three'"));
}

TEST(UnifiedDiff, ShowsChangedLinesOnly) {
  EXPECT_EQ(unified_diff("k.s", "a\nb\n", "a\nc\n"), "--- old/k.s\n+++ new/k.s\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n");
  EXPECT_EQ(unified_diff("k.s", "a\n", "a\n"), "");
}

}  // namespace
}  // namespace kassay
