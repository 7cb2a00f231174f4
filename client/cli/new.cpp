// `stoker new`. The templates are compiled in, so that they are there however the program was installed.
#include "client/cli/new.h"

#include <algorithm>
#include <array>
#include <memory>

#include "base/prefix.h"
#include "base/text.h"

namespace stoker::client {
namespace {

struct AppTemplate {
  std::string_view name, api, needs, main_name, main;
  std::string_view cmake;  ///< Empty for a script.
};

constexpr std::array kAppTemplates{
    AppTemplate{
        "cuda",
        "a CUDA",
        "the CUDA Toolkit",
        "main.cu",
#include "templates/cuda/main.cu.inc"
        ,
#include "templates/cuda/CMakeLists.txt.inc"
    },
    AppTemplate{
        "opencl",
        "an OpenCL",
        "OpenCL's headers",
        "main.cpp",
#include "templates/opencl/main.cpp.inc"
        ,
#include "templates/opencl/CMakeLists.txt.inc"
    },
    AppTemplate{
        "python",
        "a Python",
        "Python 3.10 or later",
        "main.py",
#include "templates/python/main.py.inc"
    },
};

// The name becomes a CMake target and a program, so it is held to what both allow.
Result<> check_app_name(const std::string& name) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || !plain(name.front()) ||
      !std::ranges::all_of(name, [&](char c) { return plain(c) || c == '-'; })) {
    return fail("\"{}\" cannot name an app; use ASCII letters, digits, _ and -, as in my_app", name);
  }
  constexpr std::array kReserved{"all",    "clean",      "help",          "install",  "preinstall",
                                 "depend", "edit_cache", "rebuild_cache", "Makefile", "CMakeFiles"};
  if (std::ranges::find(kReserved, name) != kReserved.end()) {
    return fail("CMake keeps the name \"{}\" for itself; choose another", name);
  }
  return {};
}

std::string as_shell_word(const Path& path) {
  const bool plain = std::ranges::all_of(path.native(), [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view{"/._-"}.find(static_cast<char>(c)) != std::string_view::npos;
  });
  return plain ? path.native() : "'" + replace_all(path.native(), "'", "'\\''") + "'";
}

void print_next_steps(const Path& folder, const AppTemplate& app) {
  // The library lies beside this program, in a build folder and in an installation alike.
  const Path prefix = install_prefix();
  fmt::print("Made {0}, whose {1} is {2} app. With {3}{4}, {5}run it so:\n\n  cd {0}\n",
             as_shell_word(folder), app.main_name, app.api, app.needs,
             prefix == "/usr" ? " and libstoker-dev" : "", app.cmake.empty() ? "" : "build and ");
  if (app.cmake.empty()) {
    fmt::print(
        "  python3 {}    # Once for each Python or virtual environment\n"
        "  echo 1000 > first\n"
        "  stoker run --out results ./main.py first    # For a card, add --class cuda\n",
        as_shell_word(prefix / "lib/python3/dist-packages/stoker"));
    return;
  }
  const bool searched = prefix == "/usr" || prefix == "/usr/local";
  fmt::print(
      "  cmake -B build{} && cmake --build build\n"
      "  echo 1000 > first\n"
      "  stoker run --class {} --out results build/{} first\n",
      searched ? "" : " -DCMAKE_PREFIX_PATH=" + as_shell_word(prefix), app.name, folder.filename().native());
}

Result<int> make_app(Path folder, const std::string& kind) {
  const auto app = std::ranges::find(kAppTemplates, kind, &AppTemplate::name);
  if (app == kAppTemplates.end())
    return fail("there is no template \"{}\"; choose cuda, opencl or python", kind);
  if (!folder.has_filename()) folder = folder.parent_path();
  const std::string name = folder.filename();
  if (name.empty()) return fail("the app needs a name, as in: stoker new my_app");
  if (!app->cmake.empty()) STOKER_TRY(check_app_name(name));
  std::error_code unreadable;
  if (path_exists(folder) && !(is_directory(folder, unreadable) && is_empty(folder, unreadable))) {
    return fail("{} exists already; choose another name", folder.native());
  }
  STOKER_TRY(make_folders(folder));
  STOKER_TRY(write_file(folder / app->main_name, app->main, app->cmake.empty() ? 0777 : 0666));
  if (!app->cmake.empty()) {
    STOKER_TRY(write_file(folder / "CMakeLists.txt", replace_all(app->cmake, "my_app", name)));
  }
  print_next_steps(folder, *app);
  return 0;
}

}  // namespace

Command new_command() {
  auto name = std::make_shared<std::string>();
  auto kind = std::make_shared<std::string>("cuda");
  return {.name = "new",
          .help = "Starts an app in CUDA, OpenCL or Python from a template.",
          .options = {{.name = "NAME",
                       .target = name.get(),
                       .help = "The folder to make, which also names the program.",
                       .required = true},
                      {.name = "--template",
                       .target = kind.get(),
                       .help = "cuda (the default), opencl or python.",
                       .value_name = "KIND"}},
          .run = [name, kind] { return make_app(*name, *kind); }};
}

}  // namespace stoker::client
