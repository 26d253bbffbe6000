#include "harness/repro/listing.h"

#include <re2/re2.h>

#include <algorithm>
#include <span>

#include "harness/support/text.h"

namespace kassay {
namespace {

using Statements = std::span<const std::string>;

std::string joined_statements(Statements statements) {
  std::string text;
  for (const auto& statement : statements) {
    text += statement + "\n";
  }
  return text;
}

std::string either(Statements fault, Statements control) {
  return fmt::format("#ifdef CONTROL\n{}#else\n{}#endif\n", joined_statements(control), joined_statements(fault));
}

}  // namespace

std::string Listing::text() const { return joined_statements(statements); }

std::string merged_listing(const Listing& fault, const Listing& control) {
  Statements ours(fault.statements);
  Statements theirs(control.statements);
  std::string text;
  while (!ours.empty() || !theirs.empty()) {
    if (!ours.empty() && !theirs.empty() && ours.front() == theirs.front()) {
      text += ours.front() + "\n";
      ours = ours.subspan(1);
      theirs = theirs.subspan(1);
      continue;
    }
    // Up to the next statement that both have.
    const auto shared = std::ranges::find_first_of(ours, theirs);
    const auto our_count = shared - ours.begin();
    const auto their_count =
        (shared == ours.end() ? theirs.end() : std::ranges::find(theirs, *shared)) - theirs.begin();
    text += either(ours.first(our_count), theirs.first(their_count));
    ours = ours.subspan(our_count);
    theirs = theirs.subspan(their_count);
  }
  return text;
}

std::string variable_name(const std::string& name) {
  static const auto kReserved = identifiers_in(
      "and assert auto bool break case catch char class const continue default delete do double else enum extern "
      "false float for goto if inline int long namespace new not operator or private public register return short "
      "signed static struct switch template this throw true try union unsigned using virtual void volatile while xor "
      "i r0 r1 r2 r3 std sum allocate transfer load expect must contend kernel wrong alarm status first");
  return kReserved.contains(name) ? name + "_" : name;
}

std::set<std::string> identifiers_in(const std::string& code) {
  static const RE2 kIdentifier(R"(\b([A-Za-z_]\w*))", RE2::Latin1);
  std::set<std::string> names;
  re2::StringPiece rest(code);
  for (std::string name; RE2::FindAndConsume(&rest, kIdentifier, &name);) {
    names.insert(name);
  }
  return names;
}

std::string comment_text(const std::string& text) {
  // A backslash would join the next line, and Python reads "coding:" at the top of a file as an order.
  return replace_all(replace_all(abridged(printable(first_line(text)), 200), "\\", "/"), "coding", "cod-ing");
}

}  // namespace kassay
