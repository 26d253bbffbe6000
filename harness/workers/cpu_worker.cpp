#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <cstring>
#include <deque>

#include "harness/kernel_headers/kassay/reference_abi.h"
#include "harness/support/mapping.h"
#include "harness/workers/call.h"
#include "harness/workers/host_space.h"
#include "harness/workers/known_variants.h"
#include "harness/workers/worker.h"
#include "harness/workers/workers.h"
#include "references/value.h"

namespace kassay {
namespace {

// Serves one variant, so its library, memory and sizes never change.
class CpuLauncher {
 public:
  Json launch(const Json& request) {
    const Json* setup = variants_.setup_for(request);
    if (setup == nullptr) {
      return status_reply(kUnknownVariant, "");
    }
    const Json& memory = request.at("memory");
    const std::size_t bytes = memory.at("image_bytes");
    const int launches = memory.at("launches");
    if (!function_) {
      function_.emplace(setup->at("file"), setup->at("plan"));
      image_ = Mapping::fenced(bytes);
    }
    if (memory.at("path") != slots_path_ || slots_.size() < (launches + 1) * bytes) {
      slots_path_ = memory["path"].get<std::string>();
      slots_ = Mapping(slots_path_);
    }
    const std::vector<Placement> placements = placements_in(memory);
    if (!placements.empty() && (!space_ || space_->described() != memory.at("space"))) {
      space_.emplace(memory.at("space"));
    }
    const int calls = request.value("iterations", 1);
    double seconds = 0;
    for (int slot = 1; slot <= launches; ++slot) {
      const Placement* placement = placement_for(placements, slot);
      const Placement whole{.pieces = {{0, 0, bytes}}};
      std::byte* base = placement != nullptr ? space_->data() : image_.data();
      const Placement& placed = placement != nullptr ? *placement : whole;
      PackedArguments arguments(setup->at("plan"), setup->at("args"), reinterpret_cast<std::uint64_t>(base),
                                placed.shifts, nullptr);
      for (const Piece& piece : placed.pieces) {
        std::memcpy(base + piece.address, slots_.data() + piece.position, piece.bytes);
      }
      const auto start = Clock::now();
      for (int call = 0; call < calls; ++call) {
        if (const int failure = function_->call(arguments); failure != 0) {
          return status_reply("crash", fmt::format("the kernel returned {} {}", failure, function_->last_error()));
        }
      }
      seconds = seconds_since(start);
      fill_slot(slots_.data() + slot * bytes, bytes, placed.pieces, base);
    }
    return {{"status", "ok"}, {"seconds", seconds}, {"placed", true}};
  }

 private:
  // What lies between the pieces is as it was in the first slot.
  void fill_slot(std::byte* slot, std::size_t bytes, const std::vector<Piece>& pieces, const std::byte* base) const {
    std::size_t filled = 0;
    for (const Piece& piece : pieces) {
      std::memcpy(slot + filled, slots_.data() + filled, piece.position - filled);
      std::memcpy(slot + piece.position, base + piece.address, piece.bytes);
      filled = piece.position + piece.bytes;
    }
    std::memcpy(slot + filled, slots_.data() + filled, bytes - filled);
  }

  KnownVariants variants_;
  std::optional<LibraryFunction> function_;
  Mapping image_;
  std::optional<HostSpace> space_;
  Mapping slots_;
  std::string slots_path_;
};

Json call_cpp_reference(const Json& request) {
  const Mapping memory(request.at("memory").at("path").get<std::string>());
  std::deque<Shape> shapes;
  const auto tensors_of = [&](const Json& list) {
    std::vector<KassayTensor> tensors;
    for (const auto& tensor : list) {
      const Shape& shape = shapes.emplace_back(tensor.at("shape").get<Shape>());
      tensors.push_back({tensor.at("name").get_ref<const std::string&>().c_str(),
                         memory.data() + tensor.at("at").get<std::size_t>(), shape.data(), std::ssize(shape),
                         element_count(shape), tensor.at("dtype") != "f64" ? 1 : 0});
    }
    return tensors;
  };
  const auto inputs = tensors_of(request.at("inputs"));
  const auto outputs = tensors_of(request.at("outputs"));
  const auto function = SharedLibrary(request.at("file")).get<KassayReference>("kassay_reference");
  std::fesetround(request.value("rounding_direction", FE_TONEAREST));
  const char* failure = function(inputs.data(), std::ssize(inputs), outputs.data(), std::ssize(outputs));
  std::fesetround(FE_TONEAREST);
  return failure != nullptr ? status_reply("error", failure) : Json{{"status", "ok"}};
}

[[noreturn]] void serve_one_variant(bool& released) {
  // The earlier calls of a variant come under numbers of their own, and share its library.
  std::map<std::size_t, CpuLauncher> launchers;
  serve_requests(
      [&](const Json& request) {
        return request.at("op") == "reference" ? call_cpp_reference(request)
                                               : launchers[request.at("variant").get<std::size_t>()].launch(request);
      },
      [&](const Json& request) { return released = request.at("op") == "release"; });
  _exit(0);
}

}  // namespace

int serve_cpu() {
  // A kernel may exit with any status, so the child says in shared memory that it was released.
  void* flag = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (flag == MAP_FAILED) {
    throw_errno("mmap");
  }
  bool& released = *static_cast<bool*>(flag);
  std::signal(SIGPIPE, SIG_DFL);
  while (true) {
    const pid_t child = fork();
    if (child == 0) {
      serve_one_variant(released);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child) {
      throw_errno("fork");
    }
    if (!std::exchange(released, false)) {
      // End as the child did.
      if (WIFSIGNALED(status)) {
        raise(WTERMSIG(status));
      }
      return WEXITSTATUS(status);
    }
    send_reply({{"status", "ok"}});
  }
}

}  // namespace kassay
