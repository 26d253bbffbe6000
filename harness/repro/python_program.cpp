// Describes a program to the writer in python/kassay/repro, whose description.py reads what is written here.
#include <fmt/format.h>

#include <algorithm>

#include "harness/repro/compilers.h"
#include "harness/repro/listing.h"
#include "harness/repro/program.h"
#include "harness/suite/spelling.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/toolchains/toolchain.h"

namespace kassay {

// The rest are sent as "unknown", which the writer does not translate.
NLOHMANN_JSON_SERIALIZE_ENUM(Node::Kind, {{Node::Kind::kConditional, "unknown"},
                                          {Node::Kind::kEllipsis, "ellipsis"},
                                          {Node::Kind::kName, "name"},
                                          {Node::Kind::kList, "list"},
                                          {Node::Kind::kSlice, "slice"},
                                          {Node::Kind::kCall, "call"},
                                          {Node::Kind::kKeyword, "keyword"}})
NLOHMANN_JSON_SERIALIZE_ENUM(NumberList::Form, {{NumberList::Form::kConstant, "constant"},
                                                {NumberList::Form::kPattern, "pattern"},
                                                {NumberList::Form::kListed, "listed"},
                                                {NumberList::Form::kFile, "file"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Bias::Line, {{Bias::Line::kWhole, "whole"},
                                          {Bias::Line::kRow, "row"},
                                          {Bias::Line::kColumn, "column"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Symptom::Kind, {{Symptom::Kind::kValues, "values"},
                                             {Symptom::Kind::kInputOverwritten, "input_overwritten"},
                                             {Symptom::Kind::kGuardBand, "guard_band"},
                                             {Symptom::Kind::kCrash, "crash"},
                                             {Symptom::Kind::kHang, "hang"},
                                             {Symptom::Kind::kCompileFailure, "compile_failure"},
                                             {Symptom::Kind::kCompileHang, "compile_hang"}})

namespace {

constexpr double kWriterSeconds = 120;

// Nothing for an input, or a name that the reference itself gives.
std::optional<Object> constant_in(const Node& node, const Invocation& invocation, const Scope& constants) {
  switch (node.kind) {
    case Node::Kind::kNumber:
      return Object{node.number};
    case Node::Kind::kString:
      return Object{node.text};
    case Node::Kind::kNone:
      return Object{};
    case Node::Kind::kName:
      break;
    default:
      return std::nullopt;
  }
  const auto arg = std::ranges::find(invocation.args, node.text, &Arg::name);
  if (arg != invocation.args.end() && arg->is_tensor()) {
    return std::nullopt;
  }
  if (const auto known = constants.find(node.text); known != constants.end()) {
    return known->second;
  }
  if (is_builtin_name(node.text)) {
    return evaluate(Expression(node.text), {});
  }
  return std::nullopt;
}

Json syntax_tree_json(const Node& node, const Invocation& invocation, const Scope& constants) {
  try {
    if (const auto constant = constant_in(node, invocation, constants)) {
      return {{"kind", "constant"}, {"value", tag_dtypes(from_object(*constant))}};
    }
  } catch (const ExpressionError&) {
    return {{"kind", "unknown"}};
  }
  Json children = Json::array();
  for (const auto& child : node.children) {
    children.push_back(syntax_tree_json(child, invocation, constants));
  }
  return {{"kind", node.kind}, {"text", node.text}, {"children", children}};
}

Json number_list_json(const std::optional<NumberList>& list) {
  if (!list) {
    return nullptr;
  }
  return {{"form", list->form},       {"dtype", name_of(list->carrier)},    {"count", list->count},
          {"numbers", list->numbers}, {"formula", list->pattern.formula()}, {"file", list->file}};
}

Json allocation_json(const Allocation& allocation) {
  std::vector<std::string> names;
  std::ranges::transform(allocation.members, std::back_inserter(names), &Arg::name);
  return {{"args", names},
          {"start", allocation.start},
          {"size", allocation.bytes},
          {"poison", allocation.poison},
          {"page_edge", allocation.page_edge ? Json(*allocation.page_edge) : Json()},
          {"sparse", allocation.sparse}};
}

Json weighted_sums_json(const std::optional<WeightedSums>& sums) {
  if (!sums) {
    return nullptr;
  }
  return {{"line", sums->line},
          {"columns", sums->columns},
          {"weights", number_list_json(sums->weights)},
          {"name", sums->name}};
}

Json tensor_check_json(const TensorCheck& check) {
  return {{"arg", check.arg->name()},
          {"count", check.count},
          {"computed", check.computed},
          {"tolerance", check.tolerance},
          {"low", number_list_json(check.low)},
          {"high", number_list_json(check.high)},
          {"positions", number_list_json(check.positions)},
          {"unordered", check.unordered},
          {"sorted_run", check.sorted_run},
          {"special", check.special},
          {"signed_zeros", check.signed_zeros},
          {"sums", weighted_sums_json(check.sums)}};
}

// Adds the files of numbers that it names to `program`.
Json program_variant_json(const ProgramVariant& variant, const ProgramRequest& request, bool may_compute,
                          Program& program) {
  const Invocation& invocation = variant.invocation;
  const auto spec = make_program_spec(
      invocation, variant.drawn ? &*variant.drawn : nullptr, request.symptom, request.style,
      [&](const Arg& /*output*/) { return may_compute; }, program.files);
  if (&variant == &request.fault) {
    program.exact = spec.exact;
  }
  Json json{{"label", comment_text(variant.label)},
            {"kernel", invocation.kernel_json()},
            {"args", invocation.args_json()},
            {"guard_bytes", spec.guard_bytes},
            {"allocations", Json::array()},
            {"inputs", Json::object()},
            {"checks", Json::array()},
            {"reference", Json::array()}};
  json["kernel"]["arch"] = request.arch;
  std::ranges::transform(spec.allocations, std::back_inserter(json["allocations"]), allocation_json);
  std::ranges::transform(spec.checks, std::back_inserter(json["checks"]), tensor_check_json);
  for (const auto& [name, numbers] : spec.inputs) {
    json["inputs"][name] = number_list_json(numbers);
  }
  const Scope constants = invocation.constants();
  for (const auto& entry : invocation.suite->reference) {
    json["reference"].push_back(
        {{"name", entry.name}, {"tree", syntax_tree_json(entry.formula.expression().root(), invocation, constants)}});
  }
  return json;
}

Json program_description(const ProgramRequest& request, bool may_compute, Program& program) {
  const Symptom& symptom = request.symptom;
  const ProgramStyle& style = request.style;
  Json json{{"title", comment_text(request.title)},
            {"toolchain_package", request.fault.invocation.suite->kernel.descriptor->package},
            {"compiler_packages", compiler_packages()},
            {"python_path", Json::array()},
            {"symptom",
             {{"kind", symptom.kind},
              {"arg", symptom.arg},
              {"seconds", symptom.seconds},
              {"needs_late_inputs", symptom.needs_late_inputs},
              {"shared_poison", symptom.shared_poison ? Json(*symptom.shared_poison) : Json()}}},
            {"style", {{"faithful", style.faithful}, {"copied", style.copied}, {"launches", style.launches}}},
            {"fault", program_variant_json(request.fault, request, may_compute, program)},
            {"control", nullptr}};
  if (request.control != nullptr) {
    json["control"] = program_variant_json(*request.control, request, may_compute, program);
  }
  if (const auto path = request.environment.find("PYTHONPATH"); path != request.environment.end()) {
    json["python_path"] = split(path->second, ':');
  }
  return json;
}

// The toolchain's own Python can parse whatever the kernel uses. Where that is missing, any other has to do.
Command writer_command(const Environment& environment) {
  std::optional<std::string> interpreter;
  if (const auto own = find_program(environment.at("PYTHON"))) {
    interpreter = own->string();
  }
  ContentHashes unused({});
  return module_command("kassay.repro", interpreter, {.contents = unused, .environment = environment});
}

// Nothing if the program should compute a reference that the writer cannot translate.
std::optional<Program> ask_writer(const ProgramRequest& request, bool may_compute) {
  Program program{.name = "repro.py", .control_words = {"control"}};
  const TemporaryFolder folder;
  const auto description_file = folder.path() / "description.json";
  const auto answer_file = folder.path() / "program.json";
  write_file(description_file, dump_json(program_description(request, may_compute, program)));
  Command command = writer_command(request.environment);
  command.words.insert(command.words.end(), {description_file.string(), answer_file.string()});
  const auto [ending, output] = run_command(command, kWriterSeconds);
  if (!ending.succeeded()) {
    throw std::runtime_error(
        fmt::format("the program could not be written ({}): {}", ending.describe(), abridged(trimmed(output), 600)));
  }
  const Json answer = Json::parse(read_file(answer_file));
  if (answer.is_null()) {
    return std::nullopt;
  }
  program.files.merge(answer.at("files").get<ReproFiles>());
  program.needs_gpu = answer.at("needs_gpu");
  program.notes = answer.at("notes").get<std::vector<std::string>>();
  return program;
}

}  // namespace

Program write_python_program(const ProgramRequest& request) {
  auto program = ask_writer(request, !request.fault.invocation.suite->reference.empty());
  if (!program) {
    program = ask_writer(request, false);
  }
  if (request.symptom.needs_contention) {
    program.value().notes.emplace_back(
        "The sweep saw this race only while another kernel held up some warps. The program runs alone, and may pass.");
  }
  return std::move(program).value();
}

}  // namespace kassay
