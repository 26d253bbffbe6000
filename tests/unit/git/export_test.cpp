#include "harness/git/export.h"

#include <gmock/gmock.h>

#include "tests/unit/git/scratch_repository.h"

namespace kassay {
namespace {

class Export : public testing::Test {
 protected:
  void export_revision(const std::string& name, const std::string& layout = "repo",
                       const std::map<std::string, std::string>& clones = {}) {
    Superproject project(scratch_.path(layout), clones);
    manifest_ = export_files(project.files(project.root().resolve(name)), tree_, manifest_);
  }

  // `lib` at "one" and then "two", where it has a submodule of its own.
  void add_submodules() {
    scratch_.run(
        "git init -q ../inner; cd ../inner; echo deep > file; save one;"
        "git init -q ../lib; cd ../lib; echo 1 > file; save one;"
        "cd ../repo; git submodule -q add ../lib third/lib; save one;"
        "cd ../lib; echo 2 > file; git submodule -q add ../inner inner; save two;"
        "cd ../repo; git -C third/lib pull -q; save two; git submodule -q update --init --recursive");
  }

  ScratchRepository scratch_;
  fs::path tree_ = scratch_.path("tree");
  Manifest manifest_;
};

TEST_F(Export, EqualsGitsOwnCheckoutWhateverCameBefore) {
  scratch_.run(
      "mkdir -p a/b; echo 1 > a/b/c; echo 1 > d; ln -s a e; echo 1 > tool; save one;"
      "git rm -rq .; echo 2 > a; mkdir d e; echo 2 > d/f; echo 2 > e/g; echo 1 > tool; chmod +x tool; save two");
  for (const std::string name : {"one", "two", "one"}) {
    export_revision(name);
    scratch_.run("git checkout -q " + name + "; diff -r --no-dereference -x .git . ../tree");
    EXPECT_EQ(scratch_.run("test -x ../tree/tool && echo two || echo one"), name);
  }
}

TEST_F(Export, RewritesOnlyWhatChangedOrWasEdited) {
  scratch_.run("echo 1 | tee same edited changed; save one; echo 2 > changed; save two");
  export_revision("one");
  scratch_.run("cd ../tree; echo patch >> edited; touch product; ln same ../same; ln changed ../installed");
  export_revision("two");
  EXPECT_TRUE(fs::equivalent(tree_ / "same", scratch_.path("same")));
  EXPECT_TRUE(fs::exists(tree_ / "product"));
  EXPECT_EQ(read_file(tree_ / "edited"), "1\n");
  EXPECT_EQ(read_file(tree_ / "changed"), "2\n");
  EXPECT_EQ(read_file(scratch_.path("installed")), "1\n");
}

TEST_F(Export, DoesNotFollowALinkThatABuildPutInPlaceOfAFolder) {
  scratch_.run("mkdir a; echo 1 | tee a/kept a/gone; save one; rm a/gone; save two");
  export_revision("one");
  scratch_.run("mv ../tree/a ../outside; ln -s ../outside ../tree/a; echo mine > ../outside/kept");
  export_revision("two");
  EXPECT_EQ(scratch_.run("cat ../outside/gone ../outside/kept ../tree/a/kept"), "1\nmine\n1");
}

TEST_F(Export, HoldsSubmodulesAtTheirPinnedCommits) {
  add_submodules();
  scratch_.run("git clone -q --bare . ../bare; git worktree add -q ../linked one");
  for (const char* layout : {"repo", "bare", "linked"}) {
    export_revision("two", layout);
    EXPECT_EQ(read_file(tree_ / "third/lib/inner/file"), "deep\n") << layout;
    export_revision("one", layout);
    EXPECT_EQ(read_file(tree_ / "third/lib/file"), "1\n") << layout;
    EXPECT_FALSE(fs::exists(tree_ / "third/lib/inner")) << layout;
  }
}

TEST_F(Export, APinGivesTheSameContentsAsTheCommitThatPinsIt) {
  add_submodules();
  Superproject project(scratch_.path(), {});
  const Pins back{{"third/lib", scratch_.hash("one:third/lib")}};
  const auto first = hash_of_files(project.files(scratch_.hash("one")));
  EXPECT_EQ(hash_of_files(project.files(scratch_.hash("two"), back)), first);
  EXPECT_NE(hash_of_files(project.files(scratch_.hash("two"))), first);
}

TEST_F(Export, AMissingSubmoduleIsAnErrorThatNamesTheFix) {
  add_submodules();
  scratch_.run("git clone -q . ../fresh; mv ../lib ../moved");
  EXPECT_THAT([&] { export_revision("one", "fresh"); },
              testing::ThrowsMessage<MissingSubmodule>(testing::HasSubstr("submodule update --init")));
  export_revision("one", "fresh", {{"third/lib", ""}});
  EXPECT_TRUE(fs::is_empty(tree_ / "third/lib"));
  export_revision("one", "fresh", {{"third/lib", scratch_.path("moved")}});
  EXPECT_EQ(read_file(tree_ / "third/lib/file"), "1\n");
}

}  // namespace
}  // namespace kassay
