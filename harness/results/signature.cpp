#include "harness/results/signature.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kLongestSignature = 200;

struct Rewrite {
  Rewrite(const char* from, const char* to) : pattern(from), replacement(to) {}
  RE2 pattern;
  const char* replacement;
};

const std::deque<Rewrite>& signature_rewrites() {
  static const std::deque<Rewrite> kRewrites = [] {
    std::deque<Rewrite> rewrites;
    rewrites.emplace_back("[\u2018\u2019`]", "'");
    rewrites.emplace_back(R"(^((fatal |catastrophic )?error\s*: ))", "");
    rewrites.emplace_back(R"(static_assert failed|static assertion failed( with| due to requirement '.*?':?|:)?)",
                          "static assertion failed:");
    rewrites.emplace_back(R"re(^(static assertion failed:):? *"(.*)"$)re", R"(\1 \2)");
    rewrites.emplace_back(R"(; did you mean .*| \[-[Wf][\w=+-]+\]| \[with .*)", "");
    rewrites.emplace_back(R"re((["'])\.{0,2}/[^"']*["'])re", "PATH");
    rewrites.emplace_back(
        R"((^|[\s(=,])(\.{0,2}/[^\s:,)]+|[\w.+-]+/[\w./+-]*\.[a-z]\w*|[\w.+-]+\.(c|cc|cpp|cu|cuh|h|hpp|py|ptx|mlir|so|o)\b)(:\d+)*(\(\d+\))?)",
        R"(\1PATH)");
    rewrites.emplace_back(R"(\b_Z\w+)", "SYMBOL");
    rewrites.emplace_back(R"(\b0x[0-9a-fA-F]+\b|\b[0-9a-f]{12,}\b)", "N");
    rewrites.emplace_back(R"(\b([suz]|tmp|_?[a-zA-Z_]+_)\d+\b)", R"(\1N)");
    rewrites.emplace_back(R"(-?\b\d+(\.\d+)*([eE][+-]?\d+)?(x\d+)*[uUlL]*\b)", "N");
    rewrites.emplace_back(R"(N(, ?N)+)", "N");
    rewrites.emplace_back(R"(\s+)", " ");
    return rewrites;
  }();
  return kRewrites;
}

// As signature_of, which takes a floor division for a path.
std::string signature_with_divisions(const std::string& message) {
  static const RE2 kDivision(R"((^|[\s(=,"'])//([^/\s]*(?:\s|$)))");
  std::string line = printable(first_line(message));
  RE2::GlobalReplace(&line, kDivision, R"(\1@floor_division@\2)");
  return replace_all(signature_of(line), "@floor_division@", "//");
}

// As C++, CUDA, MLIR and the DSLs spell them: `unsigned int`, `__nv_bfloat16`, `cutlass::half_t`, `16x16xf8E5M2`.
std::string without_type_names(const std::string& message) {
  static const RE2 kType(R"((?i)(^|[^a-z0-9])(?:\d+x)*(?:(?:b?f|fp|tf|[isu]|[su]i)\d\w*|e\dm\d\w*|)"
                         R"((?:b?float|half|double|u?(?:int|char|short|long)|bool|(?:un)?signed)(?:\d\w*|_t)?\b))");
  static const RE2 kQualified(R"((?:\b\w+::)*(?:\b_*(?:nv_)?)?TYPE(?: TYPE)*)");
  std::string line = printable(first_line(message));
  RE2::GlobalReplace(&line, kType, R"(\1TYPE)");
  RE2::GlobalReplace(&line, kQualified, "TYPE");
  return line;
}

// A bisection's timeline has only signatures.
const std::string& compilers_message(const VariantResult& finding) {
  return signature_of(finding.detail) == finding.signature ? finding.detail : finding.signature;
}

// Unrelated faults end in the same few words.
bool is_too_general(const std::string& words) {
  static const RE2 kGeneral(
      R"(\bSIG[A-Z]+\b|Segmentation fault|ended its process|PassManager::run failed|exit (status|code)|)"
      R"(^static assertion failed:?$|\bat N:N)");
  return std::ranges::count(words, ' ') < 2 || RE2::PartialMatch(words, kGeneral);
}

}  // namespace

std::string signature_of(const std::string& message) {
  std::string signature = printable(first_line(message).substr(0, 20 * kLongestSignature));
  for (const auto& rewrite : signature_rewrites()) {
    RE2::GlobalReplace(&signature, rewrite.pattern, rewrite.replacement);
  }
  return abridged(trimmed(signature), kLongestSignature);
}

std::string readable_signature(const VariantResult& finding) {
  return is_compile_failure(finding.verdict) ? signature_with_divisions(compilers_message(finding)) : finding.signature;
}

std::string cause_key(const VariantResult& finding) {
  if (!is_compile_failure(finding.verdict)) {
    return fmt::format("{}\n{}", finding.suite, finding.signature);
  }
  const std::string words = signature_with_divisions(without_type_names(compilers_message(finding)));
  return fmt::format("{}\n{}", is_too_general(words) ? finding.suite : "", words);
}

std::string cause_key(const VariantResult& variant, std::string_view signature) {
  return signature == variant.signature ? cause_key(variant) : fmt::format("{}\n{}", variant.suite, signature);
}

std::string cause_key_in(VariantResult finding, const std::string& suite) {
  finding.suite = suite;
  return cause_key(finding);
}

bool names_its_cause(const VariantResult& finding) { return cause_key_in(finding, "a") == cause_key_in(finding, "b"); }

}  // namespace kassay
