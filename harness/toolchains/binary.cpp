#include "harness/toolchains/binary.h"

#include <fmt/format.h>

#include "harness/support/hash.h"

namespace kassay {
namespace {

constexpr std::string_view kBinaryHeading = "kassay-binary 1";
constexpr int kDeepestPlan = 16;

std::string_view take_record_line(std::string_view& bytes) {
  const auto end = bytes.find('\n');
  if (end == std::string_view::npos) {
    throw std::runtime_error("it is cut short");
  }
  const auto line = bytes.substr(0, end);
  bytes.remove_prefix(end + 1);
  return line;
}

Binary parse_binary_body(std::string_view bytes) {
  const Json head = Json::parse(take_record_line(bytes), [](int depth, Json::parse_event_t, Json&) {
    return depth <= kDeepestPlan ? true : throw std::runtime_error("it is nested too deeply");
  });
  Binary binary{.message = head.at("message"),
                .log = head.at("log"),
                .plan = head.at("plan"),
                .no_plan = head.at("no_plan"),
                .code = head.at("code")};
  binary.failure = parse_verdict(plain_text(head.at("failure")));
  if (!binary.failure && !head["failure"].is_null()) {
    throw std::runtime_error("it has an unknown verdict");
  }
  if (binary.failure == Verdict::kPass) {
    throw std::runtime_error("it claims a verdict that only a launch can give");
  }
  binary.notes = head.value("notes", binary.notes);
  binary.depends = {head.value("depends", binary.depends.hashes), head.value("depends_complete", false)};
  for (const auto& [name, size] : head.at("files").get<std::map<std::string, std::size_t>>()) {
    if (size > bytes.size() || !is_plain_file_name(name)) {
      throw std::runtime_error("it lists a file that it cannot hold");
    }
    binary.files[name] = bytes.substr(0, size);
    bytes.remove_prefix(size);
  }
  const auto holds = [&](const std::string& name) { return binary.files.contains(name); };
  if (!std::ranges::all_of(binary.code, holds) || (!binary.plan.is_null() && !holds(binary.plan.at("file")))) {
    throw std::runtime_error("it names a file that it does not hold");
  }
  return binary;
}

}  // namespace

Binary failed_binary(Verdict verdict, std::string message, std::string log) {
  return {.failure = verdict, .message = std::move(message), .log = std::move(log)};
}

bool is_plain_file_name(const std::string& name) {
  return !name.empty() && name[0] != '.' && name.find_first_of(std::string_view("/\0", 2)) == std::string::npos;
}

std::string serialise(const Binary& binary) {
  Json head{{"failure", binary.failure ? Json(name_of(*binary.failure)) : Json()},
            {"message", binary.message},
            {"log", binary.log},
            {"plan", binary.plan},
            {"no_plan", binary.no_plan},
            {"code", binary.code},
            {"notes", binary.notes},
            {"depends", binary.depends.hashes},
            {"depends_complete", binary.depends.complete},
            {"files", Json::object()}};
  std::string contents;
  for (const auto& [name, bytes] : binary.files) {
    head["files"][name] = bytes.size();
    contents += bytes;
  }
  const std::string body = dump_json(head) + "\n" + contents;
  return fmt::format("{}\n{}\n", kBinaryHeading, hash_text(body)) + body;
}

Binary parse_binary(std::string_view bytes) {
  if (const auto heading = take_record_line(bytes); heading != kBinaryHeading) {
    throw std::runtime_error(heading.starts_with("kassay-binary ") ? "it is from a newer kassay"
                                                                   : "it is not a kassay binary");
  }
  if (const auto checksum = take_record_line(bytes); checksum != hash_text(bytes)) {
    throw std::runtime_error("its checksum does not match");
  }
  try {
    return parse_binary_body(bytes);
  } catch (const Json::exception& error) {
    throw std::runtime_error(error.what());
  }
}

}  // namespace kassay
