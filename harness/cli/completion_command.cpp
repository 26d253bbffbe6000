#include <fmt/format.h>

#include <cstdio>
#include <map>

#include "harness/cli/commands.h"
#include "harness/results/verdict.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

struct CompletedWord {
  std::string word;
  std::string help;
  bool takes_value = false;
};

struct CompletedCommand {
  CompletedWord name;
  std::vector<CompletedWord> options;
};

using CompletedCommands = std::vector<CompletedCommand>;

// CLI11 hides what has no group.
CompletedCommands visible_commands(const CLI::App& app) {
  const auto visible = [](const auto* part) { return !part->get_group().empty(); };
  CompletedCommands commands;
  for (const CLI::App* command : app.get_subcommands(visible)) {
    commands.push_back({{command->get_name(), command->get_description()}});
    for (const CLI::Option* option : command->get_options(visible)) {
      for (const auto& name : option->get_lnames()) {
        commands.back().options.push_back(
            {"--" + name, first_line(option->get_description()), option->get_items_expected_max() > 0});
      }
    }
  }
  return commands;
}

std::string bash_completion(const CompletedCommands& commands) {
  std::string names;
  std::string cases;
  for (const auto& [name, options] : commands) {
    names += name.word + " ";
    cases += fmt::format("    {}:-*) words='", name.word);
    for (const auto& option : options) {
      cases += option.word + " ";
    }
    cases += "' ;;\n";
  }
  return fmt::format(R"(_kassay() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  case ${{COMP_WORDS[1]}}:$word in
{}  esac
  if ((COMP_CWORD == 1)); then words='{}--help --version'; fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _kassay kassay
)",
                     cases, names);
}

std::string zsh_completion(const CompletedCommands& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const auto& [name, options] : commands) {
    names.push_back(name.word + ":" + name.help);
    cases += fmt::format("    {}) _arguments '*:file:_files'", name.word);
    for (const auto& option : options) {
      const std::string help = replace_all(replace_all(option.help, "\\", "\\\\"), "]", "\\]");
      const char* form = option.takes_value ? "*{}=[{}]:value:_files" : "{}[{}]";
      cases += " \\\n      " + shell_quote(fmt::format(fmt::runtime(form), option.word, help));
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef kassay
_kassay() {{
  local -a names=({})
  if ((CURRENT == 2)); then _describe command names; return; fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _kassay ]]; then _kassay "$@"; else compdef _kassay kassay; fi
)",
                     shell_join(names), cases);
}

std::string fish_completion(const CompletedCommands& commands) {
  const auto quoted = [](const std::string& text) {
    return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
  };
  std::string script;
  for (const auto& [name, options] : commands) {
    script += fmt::format("complete -c kassay -f -n __fish_use_subcommand -a {} -d {}\n", name.word, quoted(name.help));
    for (const auto& option : options) {
      script += fmt::format("complete -c kassay -n '__fish_seen_subcommand_from {}' -l {}{} -d {}\n", name.word,
                            option.word.substr(2), option.takes_value ? " -r" : "", quoted(option.help));
    }
  }
  return script;
}

Action declare_completion(CLI::App& command) {
  static const std::map<std::string, std::string (*)(const CompletedCommands&)> kShells{
      {"bash", bash_completion}, {"fish", fish_completion}, {"zsh", zsh_completion}};
  const auto shell = std::make_shared<std::string>();
  command.add_option("shell", *shell, "The shell to write it for")->required()->check(CLI::IsMember(kShells));
  return [shell, &command] {
    std::fputs(kShells.at(*shell)(visible_commands(*command.get_parent())).c_str(), stdout);
    return kExitFine;
  };
}

const CommandRegistration kCompletionCommand(95, "completion",
                                             "Print a script that completes kassay's words in a shell",
                                             declare_completion);

}  // namespace
}  // namespace kassay
