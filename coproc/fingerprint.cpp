#include "coproc/fingerprint.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "coproc/icd.h"
#include "coproc/sysfs.h"

namespace stoker::coproc {
namespace {

std::string file_stamp(const Path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return "-\n";
  return fmt::format("{} {} {}.{}\n", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

/// Names only: the kernel makes up these files' times and inodes afresh.
std::string kernel_stamp(const Path& root) {
  std::string stamp = read_file(root / "sys/module/nvidia/version").value_or("");
  for (const char* pattern :
       {"sys/bus/pci/devices/*", "sys/bus/pci/drivers/{nvidia,amdgpu,radeon,i915,xe,nouveau}/*:*",
        "proc/driver/nvidia/gpus/*", "proc/driver/nvidia/capabilities/gpu*/mig/gi*/ci*"}) {
    for (const Path& path : glob_paths((root / pattern).string())) stamp += path.native() + "\n";
  }
  for (const Path& node : glob_paths((root / "dev/{nvidia*,kfd,dxg,dri/renderD*}").string())) {
    stamp +=
        fmt::format("{} {}\n", node.native(), ::faccessat(AT_FDCWD, node.c_str(), R_OK | W_OK, AT_EACCESS));
  }
  return stamp;
}

std::string library_stamp(const Variables& environment, const Path& root) {
  std::string stamp = file_stamp(root / "etc/ld.so.cache");
  if (const auto search = environment.find("LD_LIBRARY_PATH"); search != environment.end()) {
    for (const Path folder : split(search->second, ':')) {
      // A relative entry is the data folder, which changes all the time.
      if (folder.is_absolute()) stamp += file_stamp(folder);
      stamp += file_stamp(folder / "libcuda.so.1") + file_stamp(folder / "libnvidia-ml.so.1");
    }
  }
  for (const Icd& icd : registered_icds(environment)) {
    stamp += fmt::format("{} {} {}", icd.library, icd.files.size(), file_stamp(icd.library));
  }
  return stamp;
}

}  // namespace

std::string host_fingerprint(const Variables& environment, const Path& root) {
  return kernel_stamp(root) + library_stamp(environment, root);
}

}  // namespace stoker::coproc
