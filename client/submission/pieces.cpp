#include "client/submission/pieces.h"

#include <algorithm>

#include "base/xml/element.h"
#include "base/xml/percent.h"
#include "base/xml/writer.h"

namespace stoker::client::submission {

Result<std::vector<Piece>> PieceFiles::load() const {
  std::vector<Piece> pieces;
  if (!path_exists(folder_)) return pieces;
  const auto files = read_folder(folder_);
  STOKER_TRY(files);
  for (const Path& file : *files) {
    if (file.extension() != ".xml") continue;
    const auto text = read_file(file);
    STOKER_TRY(text);
    const auto root = xml::parse(*text, file.native());
    if (!root) return fail("{} is damaged; delete it, and its tasks are sent anew", file.native());
    Piece& piece = pieces.emplace_back(Piece{file.stem(), root->text_of("url"), root->text_of("app"),
                                             static_cast<int>(root->integer_of("version").value_or(0))});
    for (const xml::Element* task : root->find_all("task"))
      piece.tasks[task->integer_of("id").value_or(0)] = xml::percent_decode(task->text_of("folder"));
  }
  std::ranges::sort(pieces, {},
                    [](const Piece& piece) { return piece.tasks.empty() ? 0 : piece.tasks.begin()->first; });
  return pieces;
}

Result<> PieceFiles::save(const Piece& piece) const {
  xml::Writer out{"piece"};
  out.add("url", piece.url).add("app", piece.app).add("version", piece.version);
  for (const auto& [id, folder] : piece.tasks)
    out.open("task").add("id", id).add("folder", xml::percent_encode(folder)).close();
  if (!path_exists(folder_))
    STOKER_TRY(make_folders(folder_).and_then([&] { return sync_path(folder_.parent_path()); }));
  return replace_file(folder_ / (piece.name + ".xml"), out.finish());
}

Result<> PieceFiles::remove(const Piece& piece) const { return remove_tree(folder_ / (piece.name + ".xml")); }

}  // namespace stoker::client::submission
