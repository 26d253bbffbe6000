#include <fmt/format.h>

#include <algorithm>

#include "harness/repro/program.h"
#include "harness/repro/python_modules.h"
#include "harness/repro/python_trial.h"
#include "harness/repro/torch_reference.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

PythonSource kernel_source(const ProgramRequest& request, const std::set<std::string>& names, ReproFiles& files) {
  const Suite& suite = *request.fault.invocation.suite;
  std::vector<fs::path> folders{suite.file.parent_path()};
  if (const auto search = request.environment.find("PYTHONPATH"); search != request.environment.end()) {
    for (const auto& folder : split(search->second, ':')) {
      // What pip put there is for the reader to install too.
      const auto is_installed = [](const fs::directory_entry& entry) {
        return entry.path().extension() == ".dist-info";
      };
      if (fs::is_directory(folder) &&
          std::none_of(fs::directory_iterator(folder), fs::directory_iterator(), is_installed)) {
        folders.emplace_back(folder);
      }
    }
  }
  const auto& call = suite.kernel.call;
  const auto source = call ? call->file.string() : suite.kernel.source;
  return with_local_modules(source, names, folders, request.style.copied, files);
}

std::string python_ending(const Plan& plan, bool has_trial) {
  Listing out;
  const int launches = plan.style.launches;
  if (!plan.symptom.compares()) {
    if (has_trial) {
      out.add(launches > 1 ? fmt::format("for launch in range({}):\n    run_trial(show=launch == 0)", launches)
                           : "run_trial()");
    }
    out.add("print(\"PASS: {}\")", plan.symptom.launches() ? "the kernel returned" : "it compiles");
  } else if (launches > 1) {
    out.add("failed = 0\nfor _ in range({}):\n    failed += run_trial(show=not failed) > 0", launches);
    out.add(R"(print("FAIL:" if failed else "PASS:", failed, "of {} launches were wrong"))", launches);
    out.add("sys.exit(failed > 0)");
  } else {
    out.add(R"(wrong = run_trial())");
    out.add(R"(print("FAIL:" if wrong else "PASS:", wrong, "wrong"))");
    out.add("sys.exit(wrong > 0)");
  }
  return out.text();
}

// Takes the imports out of `once`, adds those that `code` needs, and leaves out what the kernel has already.
std::string missing_imports(std::vector<std::string> wanted, const std::string& code, const std::string& kernel) {
  for (const char* module : {"torch", "sys", "math", "faulthandler"}) {
    if (contains(code, fmt::format("{}.", module))) {
      wanted.insert(wanted.begin(), fmt::format("import {}", module));
    }
  }
  std::string text;
  for (const auto& statement : wanted) {
    text += contains("\n" + kernel, "\n" + statement + "\n") ? "" : statement + "\n";
  }
  return text;
}

std::vector<std::string> take_imports(Listing& listing) {
  const auto is_import = [](const std::string& statement) { return statement.starts_with("import "); };
  std::vector<std::string> imports;
  std::ranges::copy_if(listing.statements, std::back_inserter(imports), is_import);
  std::erase_if(listing.statements, is_import);
  return imports;
}

}  // namespace

Program write_python_program(const ProgramRequest& request) {
  const Case& other = request.control != nullptr ? *request.control : request.fault;
  Program program{.name = "repro.py", .control_words = {"control"}};
  const std::set names{python_entry_name(request.fault.invocation), python_entry_name(other.invocation)};
  const auto source = kernel_source(request, names, program.files);
  const LaunchContext context{source.definitions, request.arch, names};

  const auto plan_of = [&](const Case& which) {
    const auto can_compute = [&](const Arg& arg) { return torch_reference(which.invocation, arg, names).has_value(); };
    return make_plan(which.invocation, which.trial ? &*which.trial : nullptr, request.symptom, request.style,
                     can_compute, program.files);
  };
  const Plan fault = plan_of(request.fault);
  const Plan control = request.control != nullptr ? plan_of(other) : fault;
  auto fault_launch = python_launch(fault, context);
  auto control_launch = python_launch(control, context);
  const auto imports = take_imports(fault_launch.once);
  take_imports(control_launch.once);
  const auto trial = merged_listing(python_trial(fault, fault_launch, names),
                                    python_trial(control, control_launch, names), Language::kPython);

  std::string driver = request.control != nullptr ? "CONTROL = sys.argv[1:] == [\"control\"]\n" : "";
  if (request.symptom.kind == Symptom::Kind::kCompileHang) {
    driver += fmt::format("faulthandler.dump_traceback_later({}, exit=True)\n", request.symptom.seconds);
  }
  driver += merged_listing(fault_launch.once, control_launch.once, Language::kPython);
  driver += python_helpers(trial, fault, control);
  driver += trial.empty()
                ? ""
                : fmt::format("\n\ndef run_trial({}):\n{}\n\n", request.symptom.launches() ? "show=True" : "", trial);
  driver += python_ending(fault, !trial.empty());

  const auto usage = request.control == nullptr ? ""
                                                : fmt::format("# With the argument `control` it takes {} instead.\n",
                                                              comment_text(other.label));
  program.files[program.name] = fmt::format(
      "# {}\n{}{}\n\n\n# The rest only calls the kernel and checks what it did.\n{}\n{}", comment_text(request.title),
      usage, trimmed(source.text), missing_imports(imports, driver, source.text), driver);
  program.exact = fault.exact;
  if (request.symptom.needs_contention) {
    program.notes.emplace_back(
        "The sweep saw this race only while another kernel held up some warps. The program runs alone, and may pass.");
  }
  if (!source.needs.empty()) {
    program.notes.push_back(
        fmt::format("The kernel comes from the package `{}`, which must be installed.", source.needs));
  }
  return program;
}

}  // namespace kassay
