#include "harness/repro/listing.h"

#include <re2/re2.h>

#include <algorithm>
#include <span>

#include "harness/support/text.h"

namespace kassay {
namespace {

using Statements = std::span<const std::string>;

std::string indentation_of(const std::string& statement) {
  return statement.substr(0, statement.find_first_not_of(' '));
}

std::string joined_statements(Statements statements, const std::string& indent = "") {
  std::string text;
  for (const auto& statement : statements) {
    text.append(indent).append(replace_all(statement, "\n", "\n" + indent)).append("\n");
  }
  return text;
}

std::string either(Statements fault, Statements control, Language language) {
  if (fault.empty() && control.empty()) {
    return "";
  }
  if (language != Language::kPython) {
    return fmt::format("#ifdef CONTROL\n{}#else\n{}#endif\n", joined_statements(control), joined_statements(fault));
  }
  const auto indent = indentation_of(fault.empty() ? control.front() : fault.front());
  const auto branch = [&](Statements body) {
    return body.empty() ? indent + "    pass\n" : joined_statements(body, "    ");
  };
  return fmt::format("{0}if CONTROL:\n{1}{0}else:\n{2}", indent, branch(control), branch(fault));
}

}  // namespace

std::string Listing::text() const { return joined_statements(statements); }

std::string merged_listing(const Listing& fault, const Listing& control, Language language) {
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
    text += either(ours.first(our_count), theirs.first(their_count), language);
    ours = ours.subspan(our_count);
    theirs = theirs.subspan(their_count);
  }
  return text;
}

std::string variable_name(const std::string& name, const std::set<std::string>& taken) {
  static const auto kReserved = identifiers_in(
      "and as assert auto bool break case catch char class const continue def default del delete do double elif else "
      "enum except extern false finally float for from global goto if import in inline int is lambda long namespace "
      "new nonlocal not operator or pass private public raise register return short signed static struct switch "
      "template this throw true try union unsigned using virtual void volatile while with xor yield "
      "i r0 r1 r2 r3 std sum len range print dict list getattr isinstance math sys torch triton tilelang helion tl "
      "allocate transfer load expect must pattern compare kernel params args result wrong outside bound "
      "config settings blocks sorted alarm status faulthandler first compiled show");
  return kReserved.contains(name) || taken.contains(name) ? name + "_" : name;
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
