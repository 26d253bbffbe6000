#include "harness/suite/yaml.h"

#include <fmt/format.h>

#include <map>

#include "harness/suite/formula.h"
#include "harness/support/error.h"
#include "harness/support/text.h"
#include "references/expression/tokens.h"
#include "references/suggest.h"

namespace kassay {
namespace {

std::string describe_node(const YamlNode& node) {
  switch (node.kind) {
    case YamlNode::Kind::kScalar:
      return fmt::format("'{}'", abridged(node.scalar, 80));
    case YamlNode::Kind::kList:
      return "a list";
    case YamlNode::Kind::kMap:
      return "a map";
    case YamlNode::Kind::kNull:
      break;
  }
  return "nothing";
}

[[noreturn]] void fail_for_kind(const YamlNode& node, std::string_view wanted) {
  const std::string found = describe_node(node);
  node.place.fail(fmt::format("{}expected {}, but found {}", node.key.empty() ? "" : node.key + ": ", wanted, found));
}

Json scalar_to_json(const std::string& text) {
  static const std::map<std::string, Json> kWords{{"true", true},        {"True", true},      {"TRUE", true},
                                                  {"false", false},      {"False", false},    {"FALSE", false},
                                                  {".inf", kInfinity},   {".Inf", kInfinity}, {"-.inf", -kInfinity},
                                                  {"-.Inf", -kInfinity}, {".nan", kNaN},      {".NaN", kNaN}};
  if (const auto word = kWords.find(text); word != kWords.end()) {
    return word->second;
  }
  const ValuePtr number = parse_number(trimmed(text));
  return number && (number->is_real() || number->integers[0] >= lowest_of(DType::kI64)) ? from_object({number})
                                                                                        : Json(text);
}

}  // namespace

void Place::fail(const std::string& cause) const { throw UsageError(fmt::format("{}:{}: {}", file, line, cause)); }

const std::string& YamlNode::text() const {
  if (kind != Kind::kScalar) {
    fail_for_kind(*this, "one value");
  }
  return scalar;
}

std::int64_t YamlNode::integer() const {
  const double value = number();
  if (value != std::trunc(value) || std::abs(value) > 0x1p53) {
    fail_for_kind(*this, "a whole number");
  }
  return static_cast<std::int64_t>(value);
}

double YamlNode::number() const {
  const Json value = scalar_to_json(scalar);
  if (!value.is_number()) {
    fail_for_kind(*this, "a number");
  }
  return value.get<double>();
}

std::vector<const YamlNode*> YamlNode::items() const {
  if (kind == Kind::kScalar || kind == Kind::kMap) {
    return {this};
  }
  std::vector<const YamlNode*> pointers;
  pointers.reserve(children.size());
  for (const auto& child : children) {
    pointers.push_back(&child);
  }
  return pointers;
}

const std::vector<YamlNode>& YamlNode::entries() const {
  if (kind != Kind::kMap && kind != Kind::kNull) {
    fail_for_kind(*this, "a map of keys and values");
  }
  return children;
}

const YamlNode* YamlNode::find(std::string_view name) const {
  const auto found = std::ranges::find(entries(), name, &YamlNode::key);
  return found == children.end() || found->kind == Kind::kNull ? nullptr : &*found;
}

const YamlNode& YamlNode::at(std::string_view name) const {
  const YamlNode* found = find(name);
  if (found == nullptr) {
    place.fail(fmt::format("{}'{}' is missing, or has no value", key.empty() ? "" : key + ": ", name));
  }
  return *found;
}

void YamlNode::allow_keys(const std::vector<std::string>& known) const {
  for (const auto& entry : entries()) {
    if (std::ranges::find(known, entry.key) == known.end()) {
      Place{place.file, entry.key_line}.fail(unknown_name("key", entry.key, known));
    }
  }
}

Json YamlNode::to_json() const {
  if (kind == Kind::kNull) {
    return nullptr;
  }
  if (kind == Kind::kScalar) {
    return scalar_to_json(scalar);
  }
  Json json = kind == Kind::kList ? Json::array() : Json::object();
  for (const auto& child : children) {
    if (kind == Kind::kList) {
      json.push_back(child.to_json());
    } else {
      json[child.key] = child.to_json();
    }
  }
  return json;
}

}  // namespace kassay
