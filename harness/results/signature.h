#pragma once

#include <string>
#include <string_view>

#include "harness/results/results.h"

namespace kassay {

// The first line of a message, without what differs between machines, variants and revisions: paths, line numbers,
// addresses, counts and the numbers of generated symbols. Histories and known issues hold these, so they cannot change.
std::string signature_of(const std::string& message);

// The signature for a heading: where that has PATH for a `//`, this has the `//`.
std::string readable_signature(const VariantResult& finding);

// Equal for findings that show one fault. For a failed compile, that is one message, whatever the suite and the type
// names in it. Any other finding, and a message as general as "died of SIGSEGV", is a fault of its own suite.
// It is never stored, so it may change.
std::string cause_key(const VariantResult& finding);
// For any one of a variant's signatures.
std::string cause_key(const VariantResult& variant, std::string_view signature);
// As it would be in another suite.
std::string cause_key_in(VariantResult finding, const std::string& suite);
// Its message names the fault by itself, as an assertion does, whatever the suite.
bool names_its_cause(const VariantResult& finding);

}  // namespace kassay
