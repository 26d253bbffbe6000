#include "harness/sweep/launchers.h"

#include <atomic>

#include "harness/workers/known_variants.h"

namespace kassay {

namespace {

bool ended_in_crash(const Reply& reply) { return reply.death || reply.status() == "crash"; }

bool takes_stream(const Json& plan) {
  const Json& parameters = plan.at("params");
  return std::any_of(parameters.begin(), parameters.end(), [](const Json& one) { return one.contains("stream"); });
}

}  // namespace

Json replay_setup(const Job& job, const StoredBinary& stored) {
  Json plan = stored.binary.plan;
  if (plan.at("kind") == "cubin" && !plan.contains("grid")) {
    const KernelRequest& kernel = job.invocation.kernel;
    plan.update({{"grid", kernel.grid}, {"block", kernel.block}, {"shared_bytes", kernel.shared_bytes}});
  }
  return {{"plan", plan}, {"args", job.invocation.args_json()}};
}

Launches replay(const Job& job, const StoredBinary& stored, Devices& devices, WorkerPool::Lease& held, TestData& data,
                SharedMemory& stage, const SweepOptions& options) {
  // Workers remember setups by this number, and outlive a sweep.
  static std::atomic<std::size_t> next_number{0};
  const std::size_t number = next_number++;
  const double timeout = options.settings.timeout;
  Json setup = replay_setup(job, stored);
  setup["file"] = (stored.folder.path() / setup["plan"].at("file").get<std::string>()).string();

  // A GPU's worker is held only for each request, so that one variant is checked while another runs.
  const bool on_gpu = runs_on_gpu(job, &stored);
  WorkerPool::Lease cpu;
  const auto ask = [&](const Json& request) {
    if (held) {
      Reply reply = held->ask(request, timeout);
      if (!held->is_usable()) {
        held.reset();
      }
      return reply;
    }
    if (on_gpu) {
      return devices.lease_gpu()->ask(request, timeout);
    }
    if (!cpu) {
      cpu = devices.lease_cpu();
    }
    Reply reply = cpu->ask(request, timeout);
    if (ended_in_crash(reply)) {
      cpu.reset();
    }
    return reply;
  };
  bool introduced = false;
  const Launcher launch = [&](Json request) {
    request["variant"] = number;
    if (std::exchange(introduced, true)) {
      if (Reply reply = ask(request); reply.status() != kUnknownVariant) {
        return reply;
      }
    }
    request["setup"] = setup;
    return ask(request);
  };
  const LaunchSite site{on_gpu, on_gpu && takes_stream(setup["plan"])};
  Launches launches = launch_and_check(job.invocation, data, launch, stage, options, site);
  if (cpu && cpu->is_usable()) {
    cpu->ask({{"op", "release"}}, timeout);
  }
  return launches;
}

RuntimeLaunches launch_in_runtime(const Job& job, const StoredBinary& stored, WorkerPool::Lease& worker,
                                  const std::function<WorkerPool::Lease()>& compile_again, TestData& data,
                                  SharedMemory& stage, const SweepOptions& options) {
  Json kernel = job.invocation.kernel_json();
  kernel.update({{"target", job.route.target}, {"arch", job.route.arch}});
  const Json common{{"progress", true},
                    {"kernel", kernel},
                    {"args", job.invocation.args_json()},
                    {"out", stored.folder.path().string()}};
  RuntimeLaunches done{.depends = stored.binary.depends};
  std::optional<Reply> last_to_list;
  bool stopped_listing = false;
  const Launcher launch = [&](Json request) {
    request.update(common);
    if (!worker) {
      worker = compile_again();
    }
    Reply reply = worker->ask(request, options.settings.timeout);
    if (ended_in_crash(reply)) {
      worker.reset();
    }
    std::ranges::copy(reply.body.value("code", std::vector<std::string>()),
                      std::inserter(done.late_code, done.late_code.end()));
    if (reply.body.contains("depends")) {
      last_to_list = reply;
    } else if (reply.death || reply.body.value("depends_unknown", false)) {
      stopped_listing = true;
    }
    return reply;
  };
  const bool on_gpu = runs_on_gpu(job, &stored);
  done.launches = launch_and_check(job.invocation, data, launch, stage, options, {on_gpu, on_gpu});
  if (last_to_list) {
    done.depends.add(job.route.toolchain->note_files_read(*last_to_list));
  }
  if (stopped_listing) {
    done.depends.complete = false;
  }
  if (worker && (stopped_listing || done.launches.strayed())) {
    worker->retire();
  }
  return done;
}

}  // namespace kassay
