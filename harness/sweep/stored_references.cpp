#include "harness/sweep/stored_references.h"

#include <algorithm>

#include "harness/inputs/data_size.h"
#include "harness/inputs/expected_bytes.h"
#include "harness/support/hash.h"
#include "harness/support/locations.h"

namespace kassay {
namespace {

// All the kinds of input of one variant must fit in the cache together, and leave room for binaries.
constexpr std::uint64_t kReferencesInCache = 32;

template <typename Elements>
std::string hash_of_elements(const Elements& elements) {
  return hash_text({reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(elements[0])});
}

std::string hash_of_tensors(const Tensors& tensors) {
  Hasher hash;
  for (const auto& [name, value] : tensors) {
    hash.add(name).add(name_of(value->dtype)).add(to_text(value->shape));
    hash.add(hash_of_elements(value->reals)).add(hash_of_elements(value->integers));
  }
  return hash.digest();
}

std::string key_of_question(const ReferenceQuestion& question, ContentHashes& contents) {
  const Suite& suite = *question.invocation.suite;
  Hasher key;
  // The running program, even if its file has been replaced.
  key.add("reference").add(contents.of("/proc/self/exe")).add(contents.of(python_folder()));
  key.add(suite.file.string()).add(suite.hash).add(question.invocation.data_key());
  key.add(name_of(question.kind)).add(text_of(question.precision)).add(question.trial ? "trial" : "whole");
  return key.add(hash_of_tensors(question.inputs)).digest();
}

// It changes with whatever the function reads, be that a variable or a file that Dependencies cannot see.
std::optional<std::string> hash_of_plain_result(const ReferenceQuestion& question, const FunctionCaller& call) {
  const Invocation& invocation = question.invocation;
  try {
    const UserFunction& function = *invocation.suite->reference_function;
    return hash_of_tensors(call(function, invocation, question.inputs, checked_args(invocation), {}).truth);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

// Another interpreter or search path leads to other files, though the stored ones are as they were.
bool lists_all_of(const Dependencies& stored, const Dependencies& read) {
  return read.complete && std::ranges::includes(stored.hashes, read.hashes);
}

}  // namespace

Expected answer_through_cache(const ReferenceQuestion& question, UserFunctions& functions, Compilers& compilers) {
  const Suite& suite = *question.invocation.suite;
  const FunctionCaller call = functions.caller_for_series();
  CompileCache& cache = compilers.cache();
  // A check's functions may close over anything in the test's process.
  if (suite.reference_function->is_of_check() ||
      kept_bytes_of_kind(question.invocation) > cache.most_bytes() / kReferencesInCache) {
    return work_out(question, call);
  }
  const std::string key = key_of_question(question, compilers.contents());
  if (const auto stored = cache.find(key);
      stored && hash_of_plain_result(question, call) == stored->message &&
      lists_all_of(stored->depends, functions.read_by(*suite.reference_function))) {
    functions.note_read(*suite.reference_function, stored->depends);
    Expected expected{.context = context_for(question)};
    restore_expected(stored->files.at("expected"), expected);
    return expected;
  }
  Expected expected = work_out(question, call);
  if (const auto plain = hash_of_plain_result(question, call)) {
    Binary entry{.message = *plain, .depends = functions.read_by(*suite.reference_function)};
    entry.files["expected"] = bytes_of_expected(expected);
    cache.store(key, entry);
  }
  return expected;
}

}  // namespace kassay
