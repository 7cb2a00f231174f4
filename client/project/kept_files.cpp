#include "client/project/kept_files.h"

#include <algorithm>

#include "base/beneath.h"
#include "client/project/catalog.h"

namespace stoker::client::remote {

void KeptFiles::keep(std::vector<protocol::FileRef> refs) {
  // These links lie in the project's folder, where more names are ruled out than in a slot.
  for (protocol::FileRef& ref : refs) ref.open_name = protocol::plain_name(ref.open_name);
  std::erase_if(refs, [this](const protocol::FileRef& ref) {
    return !check_refs({&ref, 1}, files_) || !protocol::is_safe_name(ref.name_in_slot());
  });
  files_.hold(refs);
  for (const protocol::FileRef& old : kept_) {
    if (files_.find(old.name_in_slot()) == nullptr &&
        std::ranges::count(refs, old.open_name, &protocol::FileRef::open_name) == 0) {
      remove_beneath(project_.folder(), old.open_name);
    }
  }
  files_.release(std::exchange(kept_, std::move(refs)));
  for (const protocol::FileRef& ref : kept_) {
    files_.look_again(ref.file);
    const ProjectFiles::Progress progress = files_.download(ref.file, false);
    if (progress == ProjectFiles::Progress::kDone) link(ref.file);
    if (progress == ProjectFiles::Progress::kPending)
      files_.when_settled(ref.file, [this, file = ref.file] { link(file); });
  }
}

void KeptFiles::link(const std::string& file) {
  const std::string text =
      fmt::format("<soft_link>../../projects/{}/{}</soft_link>\n", project_.folder_name, xml::escape(file));
  for (const protocol::FileRef& ref : kept_) {
    if (ref.file != file || files_.find(file)->status == ProjectFile::Status::kAbsent) continue;
    if (files_.find(ref.name_in_slot()) != nullptr) continue;
    if (read_beneath(project_.folder(), ref.open_name, text.size()) == text) continue;
    const Result<> written = write_beneath(project_.folder(), ref.open_name, text);
    if (written) continue;
    if (written.error().shortage != Shortage::kNone)
      return project_.engine.shortages().wait(written.error(), lifeline_.guard([this, file] { link(file); }));
    project_.log.info("{}", written.error().message);
  }
}

}  // namespace stoker::client::remote
