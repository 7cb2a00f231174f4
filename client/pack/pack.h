// Works out the files that a BOINC server needs for an app. Nothing is signed here, or written.
//
// A plain program gets files/launcher.sh between it and BOINC's wrapper. The wrapper alone was turned down:
// it splits arguments again and expands `$PWD` in them, and returns only files whose names were known.
#pragma once

#include "client/pack/manifest.h"

namespace stoker::client::pack {

struct Order {
  BatchRequest request;  ///< The program, and the options that make its classes.
  std::string name;      ///< Empty for the app's own.
  Path wrapper;
  std::vector<Path> with;
  std::vector<std::string> outputs;
  bool installed = false;  ///< The hosts have the program on their PATH.
  Bytes disk = gib(1);
  Seconds deadline{7 * 86400};
  int queue = 4;  ///< Tasks that a host may hold, for each card or CPU.
};

struct PackFile {
  Path source;  ///< If it is a copy; `text` then holds its MD5.
  std::string text;
  bool executable = false;
};
using PackFiles = std::map<Path, PackFile>;

struct Pack {
  std::string app;
  Manifest manifest;
  std::vector<std::string> outputs;
  std::vector<std::string> platforms;
  std::string classes;  ///< The `plan_class` elements.
  PackFiles versions;   ///< Below `apps/APP/VERSION/`.
  std::vector<std::string> warnings;
};

[[nodiscard]] Result<Pack> make_pack(const Order& order);

}  // namespace stoker::client::pack
