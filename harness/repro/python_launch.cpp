#include "harness/repro/python_launch.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/repro/python_syntax.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr const char* kTritonWithoutGpu = R"(

class NoGpu:
    """Lets Triton compile on a machine that has none."""

    def get_current_target(self):
        return triton.backends.compiler.GPUTarget({})

    def get_current_device(self, *_):
        return 0

    get_current_stream = get_current_device


triton.runtime.driver.set_active(NoGpu())
triton_run = triton.JITFunction.run
triton.JITFunction.run = lambda *args, warmup, **named: triton_run(*args, warmup=True, **named)  # Compile only.)";

class LaunchWriter {
 public:
  LaunchWriter(const Plan& plan, const LaunchContext& context)
      : plan_(plan), context_(context), spec_(plan.invocation->suite->kernel), kernel_(plan.invocation->kernel) {}

  PythonLaunch write() {
    out_.device = !plan_.symptom.launches() || kernel_.target == "cpu" ? "cpu" : "cuda";
    out_.once.add("import {}", spec_.toolchain);
    if (spec_.toolchain == "tilelang") {
      tilelang();
    } else if (spec_.toolchain == "triton") {
      triton();
    } else {
      helion();
    }
    return out_;
  }

 private:
  [[nodiscard]] bool uses(const char* pattern) const {
    return RE2::PartialMatch(context_.definitions, RE2(pattern, RE2::Latin1));
  }

  [[nodiscard]] std::string dtype_text(DType dtype) const {
    static const std::map<DType, const char*> kTritonNames{
        {DType::kE4M3, "float8e4nv"}, {DType::kE5M2, "float8e5"}, {DType::kBool, "int1"}};
    const auto name = info_of(dtype).long_name;
    if (spec_.toolchain == "triton") {
      return fmt::format("triton.language.{}", kTritonNames.contains(dtype) ? kTritonNames.at(dtype) : name);
    }
    return fmt::format(fmt::runtime(spec_.toolchain == "helion" ? "torch.{}" : "\"{}\""), name);
  }

  [[nodiscard]] std::string literal(const Json& value) const {
    if (value.is_structured()) {
      std::vector<std::string> items;
      for (const auto& item : value.items()) {
        items.push_back((value.is_object() ? dump_json(item.key()) + ": " : "") + literal(item.value()));
      }
      return fmt::format(fmt::runtime(value.is_object() ? "{{{}}}" : "[{}]"), fmt::join(items, ", "));
    }
    if (const auto dtype = value.is_string() ? canonical_dtype(value.get<std::string>()) : std::nullopt) {
      return dtype_text(*dtype);
    }
    if (value.is_number_float() && !std::isfinite(value.get<double>())) {
      return fmt::format("float(\"{}\")", value.get<double>());
    }
    return value.is_null() ? "None" : value.is_boolean() ? (value.get<bool>() ? "True" : "False") : dump_json(value);
  }

  [[nodiscard]] std::vector<std::string> keywords(const Json& values) const {
    std::vector<std::string> words;
    for (const auto& item : values.items()) {
      if (item.key() != "autotune_config") {
        words.push_back(fmt::format("{}={}", item.key(), literal(item.value())));
      }
    }
    return words;
  }

  // `entry`, whose bare dtypes and constants are not yet Python.
  [[nodiscard]] std::string entry() const {
    static const RE2 kToken(R"(("[^"]*"|'[^']*'|[\w.]+\s*=?|(?s:.)))", RE2::Latin1);
    static const std::map<std::string, std::string> kConstants{
        {"true", "True"}, {"false", "False"}, {"null", "None"}, {"inf", "math.inf"}, {"nan", "math.nan"}};
    std::string text;
    re2::StringPiece rest(kernel_.entry);
    for (std::string token; RE2::Consume(&rest, kToken, &token);) {
      const auto word = std::string(trimmed(token));
      const auto dtype = std::ranges::find(all_dtypes(), word.substr(word.rfind('.') + 1), &DTypeInfo::long_name);
      text += !contains(text, "(")          ? token
              : dtype != all_dtypes().end() ? dtype_text(dtype->dtype)
              : kConstants.contains(word)   ? kConstants.at(word)
                                            : token;
    }
    return text;
  }

  [[nodiscard]] std::vector<const Arg*> passed() const {
    std::vector<const Arg*> args;
    for (const auto& arg : plan_.invocation->args) {
      if (arg.spec->role != Role::kHidden && !arg.spec->returned) {
        args.push_back(&arg);
      }
    }
    return args;
  }

  // The args, under `names` if there are any, and then `params`.
  [[nodiscard]] std::string arguments(const Json& params, const std::vector<std::string>& names = {}) const {
    std::vector<std::string> words;
    for (const Arg* arg : passed()) {
      const auto keyword = names.empty() ? "" : names.at(words.size()) + "=";
      words.push_back(keyword + (arg->absent ? "None" : variable_name(arg->name(), context_.taken)));
    }
    std::ranges::copy(keywords(params), std::back_inserter(words));
    return fmt::to_string(fmt::join(words, ", "));
  }

  [[nodiscard]] std::string wrapper_call() const {
    return fmt::format("{}({})", spec_.call->name, arguments(kernel_.params));
  }

  [[nodiscard]] std::string capability() const {
    std::string digits;
    RE2::PartialMatch(context_.arch, R"((\d+))", &digits);
    return digits;
  }

  [[nodiscard]] std::string rocm_arch() const { return context_.arch.starts_with("gfx") ? context_.arch : "gfx942"; }

  void triton_without_gpu() {
    if (!plan_.symptom.launches()) {
      const auto rocm = fmt::format("\"hip\", \"{}\", {}", rocm_arch(), rocm_arch().starts_with("gfx9") ? 64 : 32);
      out_.once.add(
          fmt::format(kTritonWithoutGpu, kernel_.target == "rocm" ? rocm : "\"cuda\", " + capability() + ", 32"));
    }
  }

  // Empty where passing the args in order does the same.
  [[nodiscard]] std::vector<std::string> triton_keywords(const Json& params) const {
    std::vector<std::string> all;
    std::vector<std::string> open;
    for (const auto& parameter : python_parameters(context_.definitions, kernel_.entry)) {
      all.push_back(parameter.substr(0, parameter.find_first_of(":=")));
      if (!contains(parameter, "constexpr") && !params.contains(all.back())) {
        open.push_back(all.back());
      }
    }
    std::vector<std::string> names;
    std::ranges::transform(passed(), std::back_inserter(names), &Arg::name);
    if (!std::ranges::all_of(names, [&](const std::string& name) { return std::ranges::count(all, name) > 0; })) {
      if (open.size() < names.size()) {
        return {};
      }
      names.assign(open.begin(), open.begin() + std::ssize(names));
    }
    return std::equal(names.begin(), names.end(), all.begin()) ? std::vector<std::string>{} : names;
  }

  void triton() {
    triton_without_gpu();
    Json params = kernel_.options.is_object() ? kernel_.options : Json::object();
    params.update(kernel_.params.is_object() ? kernel_.params : Json::object());
    const auto config = params.value("autotune_config", Json());
    const char* replace_search = "triton.runtime.Autotuner.run = lambda self, *args, **named: ";
    if (!config.is_null()) {
      out_.once.add("{}self.fn.run(\n    *args, **{{**self.configs[{}].all_kwargs(), **named}}\n)", replace_search,
                    dump_json(config));
    } else if (uses(R"(\bautotune\b)") && !spec_.call) {
      out_.once.add("{}self.fn.run(*args, **named)  # No search.", replace_search);
    } else if (uses(R"(\bautotune\b)") && !plan_.symptom.launches()) {
      out_.once.add("{}[\n    self.fn.run(*args, **{{**config.all_kwargs(), **named}}) for config in self.configs\n]",
                    replace_search);
    }
    if (spec_.call) {
      out_.call = wrapper_call();
      return;
    }
    const auto grid = fmt::format("({}{})", fmt::join(kernel_.grid, ", "), kernel_.grid.size() == 1 ? "," : "");
    const auto args = arguments(params, triton_keywords(params));
    if (plan_.symptom.kind == Symptom::Kind::kHang) {
      out_.before.add("    {}.run({}, grid={}, warmup=True)  # Compiles it.", entry(), args, grid);
    }
    out_.call = fmt::format("{}[{}]({})", entry(), grid, args);
  }

  void helion() {
    if (!plan_.symptom.launches()) {
      out_.once.add("import triton");
      triton_without_gpu();
      const auto params = dump_json(kernel_.params) + context_.definitions;
      if (contains(params, "persistent")) {
        out_.once.add("helion.runtime.get_num_sm = lambda *_, **__: 132");
      }
      if (contains(params, "tensor_descriptor")) {
        out_.once.add("helion._compat._supports_tensor_descriptor = lambda: True");
      }
    }
    if (spec_.call) {
      out_.call = wrapper_call();
      return;
    }
    if (kernel_.options.empty()) {
      out_.once.add("compiled = {}", entry());
      out_.once.add("compiled = compiled if isinstance(compiled, helion.Kernel) else helion.kernel(compiled)");
    } else {
      out_.once.add("compiled = {}", entry());
      out_.once.add("settings = compiled.settings.to_dict() if isinstance(compiled, helion.Kernel) else {}");
      out_.once.add(
          "compiled = helion.kernel(getattr(compiled, \"fn\", compiled), settings=helion.Settings(**settings | {}))",
          literal(kernel_.options));
    }
    const auto args = arguments(Json::object());
    out_.before.add("    bound = compiled.bind(compiled.normalize_args({}))", args);
    out_.before.add(
        "    with bound.env:\n        config = helion.Config(**{{**bound.config_spec.default_config(), **{}}})",
        literal(kernel_.params.is_object() ? kernel_.params : Json::object()));
    out_.before.add("    kernel = bound.compile_config(config)");
    out_.call = fmt::format("kernel({})", args);
  }

  // Empty where TileLang would choose the same by itself.
  [[nodiscard]] std::string tilelang_target() const {
    const auto& target = kernel_.target;
    if (target.empty() || target == "cuda") {
      const auto arch = capability() + (capability().size() > 2 || capability() >= "90" ? "a" : "");
      return plan_.symptom.launches() ? "" : fmt::format(R"({{"kind": "cuda", "arch": "sm_{}"}})", arch);
    }
    return target == "rocm" ? fmt::format(R"({{"kind": "hip", "mcpu": "{}"}})", rocm_arch())
                            : dump_json(target == "cpu" ? "c" : target);
  }

  [[nodiscard]] std::string tilelang_options() const {
    std::vector<std::string> items;
    for (const auto& item : kernel_.options.items()) {
      const bool is_member = !contains(item.key(), ".");
      items.push_back(fmt::format("{}: {}", is_member ? "tilelang.PassConfigKey." + item.key() : dump_json(item.key()),
                                  literal(item.value())));
    }
    return fmt::format("{{{}}}", fmt::join(items, ", "));
  }

  // A decorator or a wrapper has settings of its own, which the suite's join at the one place that all compiles pass.
  void join_tilelang_settings() {
    if (kernel_.options.empty() && kernel_.flags.empty()) {
      return;
    }
    out_.once.add(
        "\n\ndef with_settings(func, cached=sys.modules[\"tilelang.jit\"].cached, **settings):\n"
        "    settings[\"pass_configs\"] = {{**(settings.get(\"pass_configs\") or {{}}), **{}}}\n"
        "    settings[\"compile_flags\"] = [*(settings.get(\"compile_flags\") or []), *{}] or None\n"
        "    return cached(func=func, **settings)\n\n\n"
        "sys.modules[\"tilelang.jit\"].cached = with_settings",
        tilelang_options(), literal(kernel_.flags));
  }

  // The entry with its params: a T.prim_func, or a kernel if it is decorated.
  [[nodiscard]] std::string tilelang_instance() const {
    const auto made = uses(R"(\bautotune\b)") ? fmt::format("getattr({0}, \"jit_impl\", {0})", entry()) : entry();
    const auto prim_func = R"(prim_func\s+def\s+)" + RE2::QuoteMeta(kernel_.entry) + R"(\()";
    if (!kernel_.params.empty() || (!contains(kernel_.entry, "(") && !uses(("(?m)^@\\w*\\.?" + prim_func).c_str()))) {
      return fmt::format("{}({})", made, fmt::join(keywords(kernel_.params), ", "));
    }
    return contains(kernel_.entry, "(")
               ? fmt::format(
                     "made if isinstance(made := {}, (tilelang.JITKernel, tilelang.tvm.ir.BaseFunc)) else made()", made)
               : made;
  }

  void tilelang() {
    const bool launches = plan_.symptom.launches();
    const auto target = tilelang_target();
    const bool is_decorated = spec_.call || context_.definitions.empty() || uses(R"(\bjit\b|tilelang\.compile\()");
    out_.once.add("tilelang.disable_cache()");
    if (!target.empty()) {
      out_.once.add("tilelang.tvm.target.Target({}).__enter__(){}", target,
                    launches ? "" : "  # So that no GPU is needed.");
    }
    if (!kernel_.target.empty() && kernel_.target != "cuda" && kernel_.target != "cpu") {
      out_.once.add(
          "sys.modules[\"tilelang.jit\"].cached = lambda func, **_: tilelang.lower(func, "
          "tilelang.tvm.target.Target.current())");
    }
    if (is_decorated) {
      join_tilelang_settings();
    }
    if (spec_.call || (is_decorated && !context_.definitions.empty() && !uses(R"(\bprim_func\b)"))) {
      if (!launches) {
        out_.once.add("tilelang.JITKernel.__call__ = lambda *_, **__: None  # Compile only.");
      }
      out_.call = spec_.call ? wrapper_call() : fmt::format("{}({})", entry(), arguments(kernel_.params));
      return;
    }
    std::string settings = kernel_.options.empty() ? "" : ", pass_configs=" + tilelang_options();
    settings += kernel_.flags.empty() ? "" : ", compile_flags=" + literal(kernel_.flags);
    if (is_decorated) {
      out_.once.add("compiled = {}", tilelang_instance());
    } else {
      out_.once.add("compiled = tilelang.compile({}{})", tilelang_instance(), settings);
    }
    if (context_.definitions.empty()) {
      out_.once.add("compiled = compiled if isinstance(compiled, tilelang.JITKernel) else tilelang.compile(compiled)");
    }
    if (!launches && plan_.style.faithful) {
      out_.once.add("tilelang.tvm.runtime.Executable(compiled.artifact.rt_mod).jit()  # Builds the host code too.");
    }
    out_.call = launches ? fmt::format("compiled({})", arguments(Json::object())) : "";
  }

  const Plan& plan_;
  const LaunchContext& context_;
  const KernelSpec& spec_;
  const KernelRequest& kernel_;
  PythonLaunch out_;
};

}  // namespace

PythonLaunch python_launch(const Plan& plan, const LaunchContext& context) {
  return LaunchWriter(plan, context).write();
}

std::string python_entry_name(const Invocation& invocation) {
  const auto& call = invocation.suite->kernel.call;
  const auto name = call ? call->name : invocation.kernel.entry;
  return std::string(trimmed(name.substr(0, name.find_first_of(".("))));
}

}  // namespace kassay
