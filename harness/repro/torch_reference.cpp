#include "harness/repro/torch_reference.h"

#include <fmt/args.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "harness/repro/listing.h"
#include "harness/repro/values.h"
#include "harness/support/json.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

struct TorchTerm {
  std::string code;
  bool is_tensor = true;
};

struct NoCounterpart {};

// By name and number of operands. {0} and so on stand as they are, and {t0} are made tensors.
const std::map<std::string, std::string>& torch_forms() {
  static const std::map<std::string, std::string> kForms{
      {"add/2", "({0} + {1})"},
      {"subtract/2", "({0} - {1})"},
      {"multiply/2", "({0} * {1})"},
      {"divide/2", "({0} / {1})"},
      {"floor_divide/2", "({0} // {1})"},
      {"remainder/2", "({0} % {1})"},
      {"mod/2", "({0} % {1})"},
      {"power/2", "({0} ** {1})"},
      {"negative/1", "(-{0})"},
      {"less/2", "({t0} < {1})"},
      {"less_equal/2", "({t0} <= {1})"},
      {"greater/2", "({t0} > {1})"},
      {"greater_equal/2", "({t0} >= {1})"},
      {"equal/2", "({t0} == {1})"},
      {"not_equal/2", "({t0} != {1})"},
      {"bitwise_and/2", "({0} & {1})"},
      {"bitwise_or/2", "({0} | {1})"},
      {"bitwise_xor/2", "({0} ^ {1})"},
      {"left_shift/2", "({0} << {1})"},
      {"right_shift/2", "({0} >> {1})"},
      {"invert/1", "(~{t0})"},
      {"matmul/2", "({0} @ {1})"},
      {"transpose/1", "{0}.T"},
      {"transpose/2", "{0}.permute({1})"},
      {"reshape/2", "{t0}.reshape({1})"},
      {"trunc_div/2", "torch.div({t0}, {1}, rounding_mode=\"trunc\")"},
      {"where/3", "torch.where({t0}, {1}, {2})"},
      {"maximum/2", "torch.maximum({t0}, {t1})"},
      {"minimum/2", "torch.minimum({t0}, {t1})"},
      {"clip/3", "torch.clamp({t0}, {1}, {2})"},
      {"arange/1", "torch.arange({0})"},
      {"arange/2", "torch.arange({0}, {1})"},
      {"cast/2", "{t0}.to({1}).double()"},
      {"rounded/2", "{t0}"},
      {"tril/1", "{0}.tril()"},
      {"triu/1", "{0}.triu()"},
      {"einsum/2", "torch.einsum({0}, {1})"},
      {"einsum/3", "torch.einsum({0}, {1}, {2})"},
      {"einsum/4", "torch.einsum({0}, {1}, {2}, {3})"},
  };
  return kForms;
}

class TorchTranslator {
 public:
  TorchTranslator(const Invocation& invocation, const std::set<std::string>& taken)
      : invocation_(invocation), taken_(taken), constants_(invocation.constants()) {}

  // The variable that holds the last entry of that name before position `end`.
  std::string entry(const std::string& name, std::size_t end) {
    const auto& entries = invocation_.suite->reference;
    while (end-- > 0) {
      if (entries[end].name != name) {
        continue;
      }
      if (done_.insert(end).second) {
        auto code = as_tensor(translate(entries[end].formula.expression().root(), end));
        statements.push_back(
            fmt::format("{}_expected = {}", name, unbracketed(code, entries[end].formula.expression().root())));
      }
      return name + "_expected";
    }
    throw NoCounterpart{};
  }

  std::vector<std::string> statements;

 private:
  static std::string as_tensor(const TorchTerm& term) {
    const bool is_real = term.code.find_first_of("./") != std::string::npos;
    return term.is_tensor ? term.code
                          : fmt::format("torch.tensor({}{})", term.code, is_real ? ", dtype=torch.float64" : "");
  }

  static const std::string* form_of(const Node& call) {
    const auto form = torch_forms().find(fmt::format("{}/{}", call.text, call.children.size()));
    return call.kind == Node::Kind::kCall && form != torch_forms().end() ? &form->second : nullptr;
  }

  static std::string unbracketed(const std::string& code, const Node& node) {
    const auto* form = form_of(node);
    return form != nullptr && form->starts_with('(') && code.starts_with('(') ? code.substr(1, code.size() - 2) : code;
  }

  static TorchTerm constant(const Object& object) {
    if (const auto* number = object.get_if<ValuePtr>()) {
      const auto text = (*number)->dtype == DType::kBool ? ((*number)->number(0) != 0 ? "True" : "False")
                        : (*number)->is_real() && std::isfinite((*number)->number(0))
                            ? dump_json((*number)->number(0))
                            : number_literal(**number, 0, Language::kPython);
      return {text, false};
    }
    if (const auto* text = object.get_if<std::string>()) {
      const auto dtype = canonical_dtype(*text);
      return {dtype ? fmt::format("torch.{}", info_of(*dtype).long_name) : dump_json(*text), false};
    }
    throw NoCounterpart{};
  }

  TorchTerm named(const std::string& name, std::size_t end) {
    const auto arg = std::ranges::find(invocation_.args, name, &Arg::name);
    if (arg != invocation_.args.end() && arg->is_in_image() && arg->spec->role != Role::kOut) {
      const char* widen = is_float(arg->dtype) ? ".double()" : arg->dtype == DType::kBool ? "" : ".long()";
      return {fmt::format("{}.cpu(){}", variable_name(name, taken_), widen)};
    }
    if (const auto known = constants_.find(name); known != constants_.end()) {
      return constant(known->second);
    }
    return is_builtin_name(name) ? constant(evaluate(Expression(name), {})) : TorchTerm{entry(name, end)};
  }

  std::string joined(const std::vector<Node>& nodes, std::size_t first, std::size_t end, const char* separator) {
    std::vector<std::string> parts;
    for (auto i = first; i < nodes.size(); ++i) {
      const bool is_gap = *separator == ':' && nodes[i].kind == Node::Kind::kNone;
      parts.push_back(is_gap ? "" : translate(nodes[i], end).code);
    }
    return fmt::to_string(fmt::join(parts, separator));
  }

  TorchTerm formed(const std::string& form, const Node& call, std::size_t end) {
    fmt::dynamic_format_arg_store<fmt::format_context> store;
    std::vector<TorchTerm> operands;
    for (const auto& child : call.children) {
      if (child.kind == Node::Kind::kKeyword) {
        throw NoCounterpart{};
      }
      operands.push_back(translate(child, end));
      // -2 ** x and -2 .T would bind the wrong way.
      const auto& code = operands.back().code;
      store.push_back(code.starts_with('-') && call.text == "power" ? "(" + code + ")" : code);
    }
    for (std::size_t i = 0; i < std::min<std::size_t>(operands.size(), 2); ++i) {
      store.push_back(fmt::arg(i == 0 ? "t0" : "t1", as_tensor(operands[i])));
    }
    const bool stays_a_number =
        form.starts_with('(') && !contains(form, "{t") && std::ranges::none_of(operands, &TorchTerm::is_tensor);
    return {fmt::vformat(form, store), !stays_a_number};
  }

  // Functions that torch has too, and that take NumPy's `axis` and `keepdims`.
  TorchTerm called(const Node& call, std::size_t end) {
    static const auto kSameName = identifiers_in(
        "abs exp exp2 expm1 log log2 log1p sqrt rsqrt sin cos tanh erf sigmoid relu floor ceil trunc sign square isnan "
        "isinf isfinite logical_and logical_or logical_not sum mean prod any all argmax argmin cumsum cumprod softmax "
        "log_softmax logsumexp stack concatenate max min");
    if (call.children.empty()) {
      throw NoCounterpart{};
    }
    const auto first = translate(call.children.front(), end);
    const auto rest = joined(call.children, 1, end, ", ");
    if (call.text == "subscript") {
      return {first.code + rest};
    }
    if (!kSameName.contains(call.text)) {
      throw NoCounterpart{};
    }
    const bool is_list = call.children.front().kind == Node::Kind::kList;
    const bool needs_axis = rest.empty() && call.text.ends_with("softmax");
    return {fmt::format("torch.{}{}({}{})", call.text == "max" || call.text == "min" ? "a" : "", call.text,
                        is_list ? first.code : as_tensor(first),
                        needs_axis     ? ", dim=-1"
                        : rest.empty() ? ""
                                       : ", " + rest)};
  }

  TorchTerm translate(const Node& node, std::size_t end) {
    switch (node.kind) {
      case Node::Kind::kNumber:
        return constant({node.number});
      case Node::Kind::kString:
        return constant({node.text});
      case Node::Kind::kNone:
        return {"None", false};
      case Node::Kind::kEllipsis:
        return {"...", false};
      case Node::Kind::kName:
        return named(node.text, end);
      case Node::Kind::kList:
        return {"[" + joined(node.children, 0, end, ", ") + "]", false};
      case Node::Kind::kSlice:
        return {joined(node.children, 0, end, ":"), false};
      case Node::Kind::kKeyword:
        return {fmt::format("{}={}",
                            node.text == "axis"       ? "dim"
                            : node.text == "keepdims" ? "keepdim"
                                                      : node.text,
                            translate(node.children.at(0), end).code),
                false};
      case Node::Kind::kCall:
        return form_of(node) != nullptr ? formed(*form_of(node), node, end) : called(node, end);
      default:
        throw NoCounterpart{};
    }
  }

  const Invocation& invocation_;
  const std::set<std::string>& taken_;
  Scope constants_;
  std::set<std::size_t> done_;
};

}  // namespace

std::optional<std::vector<std::string>> torch_reference(const Invocation& invocation, const Arg& output,
                                                        const std::set<std::string>& taken) {
  try {
    TorchTranslator translator(invocation, taken);
    translator.entry(output.name(), invocation.suite->reference.size());
    return translator.statements;
  } catch (const NoCounterpart&) {
    return std::nullopt;
  }
}

}  // namespace kassay
