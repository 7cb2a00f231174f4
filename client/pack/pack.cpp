#include "client/pack/pack.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/text.h"
#include "client/pack/classes.h"
#include "client/pack/program.h"
#include "client/runner/slot.h"

namespace stoker::client::pack {
namespace {

constexpr std::string_view kLauncher =
#include "files/launcher.sh.inc"
    ;

/// One folder for `update_versions`.
class VersionFolder {
 public:
  /// A file on a server can never change, so it is named after its content.
  void add(const std::string& logical, PackFile file, bool copied, bool is_main = false) {
    const std::string digest = file.source.empty() ? md5_hex(file.text) : file.text;
    // `update_versions` takes a name with ".sig" at its end for a signature.
    const std::string physical =
        fmt::format("{}_{}", server_name(Path{logical}.filename().native()), digest.substr(0, 16));
    listing_.open("file").add("physical_name", physical).add("logical_name", logical);
    listing_.flag("main_program", is_main).flag("copy_file", copied).close();
    files_[physical] = std::move(file);
  }

  Result<> add_copy(const std::string& logical, const Path& source, bool copied, bool is_main = false) {
    return md5_of_path(source).map([&](std::string digest) {
      add(logical, {source, std::move(digest), ::access(source.c_str(), X_OK) == 0}, copied, is_main);
    });
  }

  xml::Writer& listing() { return listing_; }

  PackFiles finish() && {
    files_["version.xml"] = {.text = listing_.finish()};
    return std::move(files_);
  }

 private:
  xml::Writer listing_{"version"};
  PackFiles files_;
};

std::string job_file(const sched::PlanClass& needs, const std::string& program) {
  const char* api = needs.api == sched::Api::kNone   ? "cpu"
                    : needs.api == sched::Api::kCuda ? "cuda"
                                                     : "opencl";
  return xml::Writer{"job_desc"}
      .open("task")
      .add("application", "launcher")
      .add("command_line", fmt::format("{} {}{}", api, program, needs.nthreads_cmdline ? " $NTHREADS" : ""))
      .flag("multi_process")
      .finish();
}

class Packer {
 public:
  Packer(const Order& order, LocalApp app) : order_(order), app_(std::move(app)) {}

  Result<Pack> pack() && {
    STOKER_TRY(choose_name());
    for (const LocalVersion& version : app_.versions) {
      STOKER_TRY(
          read_program(version.program).map([&](Program read) { programs_.push_back(std::move(read)); }));
    }
    pack_.manifest.wrapped = order_.installed || !std::ranges::all_of(programs_, &Program::speaks_boinc);
    STOKER_TRY(read_companions());
    STOKER_TRY(pack_.manifest.wrapped ? read_wrapper() : choose_outputs());
    std::vector<std::string> classes;
    for (std::size_t at = 0; at < programs_.size(); ++at) {
      STOKER_TRY(add_version(app_.versions[at].plan_class, programs_[at]));
      classes.push_back(app_.versions[at].plan_class.name);
    }
    pack_.manifest.classes = join(classes, " or ");
    return needs_digest(app_, order_.request).map([&](std::string digest) {
      pack_.manifest.needs = std::move(digest);
      return std::move(pack_);
    });
  }

 private:
  Result<> choose_name() {
    constexpr std::size_t kLongest = 100;
    pack_.app = server_name(order_.name.empty() ? app_.name : order_.name);
    if (!order_.name.empty() && pack_.app != order_.name)
      return fail("--app may hold only letters, digits and `._-`; write --app {}", pack_.app);
    if (pack_.app.size() > kLongest) return fail("the app's name is too long; choose another with --app");
    return {};
  }

  void warn(std::string warning) {
    if (std::ranges::count(pack_.warnings, warning) == 0) pack_.warnings.push_back(std::move(warning));
  }

  void warn_about(const Program& program) {
    for (std::string& warning : portability_warnings(program, companions_)) warn(std::move(warning));
  }

  Result<> read_companions() {
    std::set<std::string> taken{"in", "out", std::string{kStdoutName}, std::string{kStderrName}};
    taken.insert(order_.outputs.begin(), order_.outputs.end());
    for (const Program& program : programs_) taken.insert(server_name(program.file.filename().native()));
    for (const Path& file : order_.with) {
      const std::string name = file.filename();
      std::error_code error;
      if (std::filesystem::is_directory(file, error))
        return fail("--with takes files, and {} is a folder; name each file in it", file.native());
      if (!is_slot_name(name) || is_bookkeeping(name) || !taken.insert(name).second) {
        return fail("--with {}: its name is taken, or holds more than letters, digits and `.+_-`; rename it",
                    file.native());
      }
      STOKER_TRY(read_program(file).map([&](Program read) { companions_.push_back(std::move(read)); }));
      STOKER_TRY(
          md5_of_path(file).map([&](std::string md5) { pack_.manifest.companions[name] = std::move(md5); }));
    }
    for (const Program& companion : companions_) warn_about(companion);
    return {};
  }

  Result<> read_wrapper() {
    if (order_.wrapper.empty()) {
      return fail(
          "{} is not linked to libstoker, so it must run behind BOINC's wrapper; add --wrapper PATH (BOINC's "
          "source builds it in samples/wrapper)",
          app_.name);
    }
    if (!order_.outputs.empty())
      return fail("all that a plain program writes comes back; leave out --output");
    STOKER_TRY(read_program(order_.wrapper).map([&](Program read) { wrapper_ = std::move(read); }));
    if (!wrapper_.speaks_boinc)
      return fail("{} is not BOINC's wrapper, which BOINC's source builds in samples/wrapper",
                  order_.wrapper.native());
    warn_about(wrapper_);
    return {};
  }

  Result<> choose_outputs() {
    if (!order_.wrapper.empty()) warn(fmt::format("{} needs no wrapper, and goes without it", app_.name));
    pack_.outputs = order_.outputs.empty() ? std::vector<std::string>{"out"} : order_.outputs;
    std::set<std::string> taken{"in", std::string{kStdoutName}, std::string{kStderrName}};
    for (const std::string& name : pack_.outputs) {
      if (is_slot_name(name) && !is_bookkeeping(name) && taken.insert(name).second) continue;
      return fail("--output {}: that name is taken, or holds more than letters, digits and `.+_-/`", name);
    }
    return {};
  }

  Result<> check_version(const sched::PlanClass& needs, const Program& program) {
    const std::string name = program.file.filename();
    if (needs.peer_access || needs.gpudirect_rdma || needs.min_gpu_fp64_flops > 0) {
      warn(fmt::format("a server does not check the peer_access, gpudirect_rdma or min_gpu_fp64_flops of {}",
                       needs.name));
    }
    if (!pack_.manifest.wrapped) return {};
    if (needs.api != sched::Api::kNone && needs.ngpus > 1)
      return fail("BOINC's wrapper is told of only one card, so {} cannot have several; link it to libstoker",
                  name);
    if (order_.installed && server_name(name) != name)
      return fail("--installed takes a name of letters, digits and `._-`, which {} is not", name);
    if (order_.installed) return {};
    if (program.platform.empty() && program.interpreter.empty())
      return fail("{} is neither a Linux program nor a script that begins with #!", program.file.native());
    if (!program.platform.empty() && program.platform != wrapper_.platform)
      return fail("{} is built for {}, and the wrapper for {}", name, program.platform, wrapper_.platform);
    return {};
  }

  Result<PackFiles> version_files(const sched::PlanClass& needs, const Program& program) {
    VersionFolder folder;
    const std::string name = server_name(program.file.filename().native());
    const std::string place = pack_.manifest.wrapped ? "app/" : "";
    for (const Program& companion : companions_) {
      const std::string own = companion.file.filename();
      // The wrapper looks for its libraries in the slot itself.
      const bool is_wrappers = std::ranges::count(wrapper_.libraries, own) > 0;
      STOKER_TRY(folder.add_copy(is_wrappers ? own : place + own, companion.file, true));
    }
    if (!pack_.manifest.wrapped) {
      STOKER_TRY(folder.add_copy(name, program.file, false, true));
      // The server finds it only in a program that has the library built in.
      if (std::ranges::any_of(program.libraries,
                              [](const auto& lib) { return lib.starts_with("libstoker"); }))
        folder.listing().add("api_version", "7.4.0");
      return std::move(folder).finish();
    }
    if (!order_.installed) STOKER_TRY(folder.add_copy(place + name, program.file, true));
    STOKER_TRY(folder.add_copy("wrapper", wrapper_.file, false, true));
    folder.add("launcher", {.text = std::string{kLauncher}, .executable = true}, false);
    folder.add("job.xml", {.text = job_file(needs, order_.installed ? name : place + name)}, false);
    folder.listing().flag("is_wrapper");
    return std::move(folder).finish();
  }

  Result<> add_version(const sched::PlanClass& needs, const Program& program) {
    STOKER_TRY(check_version(needs, program));
    int glibc = wrapper_.glibc;
    for (const Program& companion : companions_) glibc = std::max(glibc, companion.glibc);
    if (order_.installed) {
      pack_.manifest.installed = program.file.filename();
    } else {
      warn_about(program);
      glibc = std::max(glibc, program.glibc);
      STOKER_TRY(md5_of_path(program.file).map([&](std::string digest) {
        pack_.manifest.programs.push_back(std::move(digest));
      }));
    }
    if (needs.api != sched::Api::kNone) pack_.manifest.uses_cards = true;
    const std::string& platform = pack_.manifest.wrapped ? wrapper_.platform : program.platform;
    if (std::ranges::count(pack_.platforms, platform) == 0) pack_.platforms.push_back(platform);
    const auto files = version_files(needs, program);
    STOKER_TRY(files);
    const auto classes = server_classes(needs, order_.request, glibc);
    STOKER_TRY(classes);
    for (const ServerClass& each : *classes) {
      const Path folder = fmt::format("{}__{}", platform, each.name);
      if (pack_.versions.contains(folder / "version.xml"))
        return fail("{} has two versions of class {}, and a server takes only one", app_.name, needs.name);
      for (const auto& [name, file] : *files) pack_.versions[folder / name] = file;
      pack_.classes += each.xml;
    }
    return {};
  }

  const Order& order_;
  LocalApp app_;
  std::vector<Program> programs_;  ///< One for each of the app's versions.
  std::vector<Program> companions_;
  Program wrapper_;
  Pack pack_;
};

}  // namespace

Result<Pack> make_pack(const Order& order) {
  return read_local_app(order.request).and_then([&](LocalApp app) {
    return Packer{order, std::move(app)}.pack();
  });
}

}  // namespace stoker::client::pack
