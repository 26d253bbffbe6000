#include "harness/nightly/config.h"

#include <gmock/gmock.h>

#include "harness/support/error.h"

namespace kassay {
namespace {

NightlyConfig config_from(const std::string& text) { return parse_nightly_config(parse_yaml(text, "n.yaml"), "/team"); }

TEST(NightlyConfig, ResolvesPathsAndJoinsOptions) {
  const auto config = config_from(R"(
version: 1
suites: [suites]
options: [--seed, 7]
compilers:
  - {name: trunk, repo: ../cc, build: make, compiler: {host: "{prefix}/cc"}, env: {A: b=c}, options: --time}
  - {name: stock, suites: few}
slurm: {shards: 4, sbatch: [--gres=gpu:1]}
)");
  EXPECT_EQ(config.history, "/team/kassay-out/history.sqlite");
  EXPECT_EQ(config.compilers[0].recipe.repo, "/cc");
  EXPECT_THAT(config.compilers[0].arguments,
              testing::ElementsAre("--seed", "7", "--time", "--compiler=host={prefix}/cc", "--env=A=b=c"));
  EXPECT_THAT(config.compilers[0].suites, testing::ElementsAre("/team/suites"));
  EXPECT_THAT(config.compilers[1].suites, testing::ElementsAre("/team/few"));
  EXPECT_EQ(config.slurm->policy.tasks, 4);
}

TEST(NightlyConfig, MistakesNameTheirLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"compilers: []", "is empty"},
      {"compilers: [{name: ../up}]", "cannot name a compiler"},
      {"compilers: [{name: report.html}]", "cannot name a compiler"},
      {"compilers: [{name: a}, {name: a}]", "two compilers"},
      {"compilers: [{name: a, build: make}]", "`build` needs `repo`"},
      {"compilers: [{name: a, suites: []}]", "no `suites`"},
      {"compiler: [{name: a}]", "compilers"},
      {"slurm: {shards: 0}\ncompilers: [{name: a}]", "must be from 1"},
      {"budget: {bisect_seconds: -1}\ncompilers: [{name: a}]", "number of seconds"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { config_from("version: 1\nsuites: [s]\n" + mistake.first); },
                testing::ThrowsMessage<UsageError>(
                    testing::AllOf(testing::StartsWith("n.yaml:3:"), testing::HasSubstr(mistake.second))));
  }
  EXPECT_THAT([] { config_from("version: 2"); }, testing::ThrowsMessage<UsageError>(testing::HasSubstr("version 2")));
}

}  // namespace
}  // namespace kassay
