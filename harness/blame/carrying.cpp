// Makes a suite of the code that a compiler generated, so that a report can be in the language of the layer at fault.
#include <fmt/format.h>

#include "harness/blame/inquiry.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"

namespace kassay {
namespace {

// It has the kernel and the shapes of its args, which is all that a compile needs.
Suite bare_suite(const Json& offer, const std::string& name, const fs::path& folder) {
  Json suite{{"name", name}, {"kernel", offer.at("kernel")}, {"args", offer.at("args")}, {"reference", Json::object()}};
  for (auto& arg : suite.at("args")) {
    arg.erase("of");
    if (arg.contains("shape")) {
      arg["role"] = "out";
      suite.at("reference")[arg.at("name").get<std::string>()] = "0";
    }
  }
  write_file(folder / offer.at("kernel").at("source").get<std::string>(), offer.at("text").get<std::string>());
  write_file(folder / "suite.yaml", dump_json(suite));
  return load_suite(folder / "suite.yaml");
}

// The original's inputs and reference, around the generated kernel. That is made for one size, which must stay.
Suite judged_as_original(const Suite& bare, const Json& offer, const FailingCase& original) {
  Suite suite = *original.variant.suite;
  std::vector<ArgSpec> others = std::exchange(suite.args, bare.args);
  suite.kernel = bare.kernel;
  suite.hash = Hasher().add(suite.hash).add(bare.hash).digest();
  for (std::size_t i = 0; i < suite.args.size(); ++i) {
    const auto same = std::ranges::find(others, offer.at("args").at(i).value("of", ""), &ArgSpec::name);
    if (same != others.end()) {
      suite.args[i] = *same;
      suite.args[i].returned.reset();
      others.erase(same);
    } else if (suite.args[i].shape) {
      suite.args[i].role = Role::kScratch;
    }
  }
  for (auto& arg : others) {
    arg.role = Role::kHidden;
    suite.args.push_back(arg);
  }
  for (const auto& item : original.variant.candidate.params.items()) {
    if (item.value().is_number_integer()) {
      suite.where.emplace_back(fmt::format("{} == {}", item.key(), dump_json(item.value())), suite.kernel.place);
    }
  }
  return suite;
}

FailingCase carried_case(const Json& offer, const FailingCase& original, const fs::path& folder) {
  const Suite bare = bare_suite(offer, original.variant.suite->name, folder);
  FailingCase carried{.finding = original.finding, .options = original.options};
  if (fails_to_compile(original.finding)) {
    carried.variant.suite = std::make_shared<const Suite>(bare);
  } else {
    carried.variant = {std::make_shared<const Suite>(judged_as_original(bare, offer, original)),
                       original.variant.candidate};
  }
  auto& compilers = carried.options.settings.compilers;
  if (const std::string compiler = offer.at("compiler"); !compiler.empty()) {
    compilers[bare.kernel.toolchain] = compiler;
  } else if (const auto python = compilers.find(original.variant.suite->kernel.toolchain); python != compilers.end()) {
    compilers[bare.kernel.toolchain] = python->second;
  }
  return carried;
}

bool adopt(Inquiry& inquiry, const Json& offer, const std::optional<CompilerSwitch>& cure) {
  const auto folder = std::make_shared<TemporaryFolder>();
  FailingCase carried = carried_case(offer, inquiry.request.failing, folder->path());
  auto experiments = std::make_unique<Experiments>(inquiry.session, carried, inquiry.request.deadline);
  const Traced traced = experiments->trace({});
  carried.finding = traced.result;
  if (experiments->effect_of(carried.finding) != Effect::kStays) {
    return false;
  }
  // A kernel that was carried badly is wrong too, and with the same signature. Only the cure tells them apart.
  std::swap(inquiry.experiments, experiments);
  Blame unused;
  if (cure && inquiry.experiments->try_one(inquiry.control_for(*cure), unused) != Effect::kCures) {
    std::swap(inquiry.experiments, experiments);
    return false;
  }
  inquiry.result.cures.clear();
  if (cure) {
    inquiry.result.cures.push_back(inquiry.control_for(*cure));
  }
  inquiry.result.carried = std::move(carried);
  inquiry.result.carried_compiler = traced.compiler;
  inquiry.result.hold = folder;
  return true;
}

}  // namespace

void carry_down(Inquiry& inquiry, const std::optional<CompilerSwitch>& cure) {
  if (inquiry.experiments->toolchain().language != Language::kPython) {
    return;
  }
  inquiry.experiments->require_time();
  for (const auto& text : inquiry.experiments->trace({"--kassay-carry"}, true).each("carried.json")) {
    const Json offer = Json::parse(text);
    const std::string tried =
        fmt::format("The generated code by itself, as a {} kernel", plain_text(offer.at("kernel").at("toolchain")));
    try {
      if (adopt(inquiry, offer, cure)) {
        inquiry.result.blame.evidence.push_back({tried, "the fault stays"});
        return;
      }
    } catch (const UsageError& error) {
      inquiry.result.blame.evidence.push_back({tried, std::string("could not be tried: ") + error.what()});
    }
  }
}

}  // namespace kassay
