#include "client/rpc/operations/long_reply.h"

#include <algorithm>

namespace stoker::client::operations {
namespace {

/// A third of a millisecond's work. A hand-off takes several turns, and may wait that long at each.
constexpr std::size_t kRecordsInAPiece = 100;

}  // namespace

LongReply::LongReply(const Work& work, std::string root) : work_(work), root_(std::move(root)) {
  add([tag = fmt::format("<{}>", root_)](xml::Writer& out) { out.raw(tag); });
}

void LongReply::add(Write write) {
  parts_.emplace_back([write = std::move(write)](xml::Writer& out, std::size_t& room) {
    write(out);
    --room;
    return true;
  });
}

void LongReply::add_part(const ProjectRef& project, Part part) {
  parts_.emplace_back(
      [presence = project.presence, part = std::move(part)](xml::Writer& out, std::size_t& room) {
        return presence.expired() || part(out, room);
      });
}

void LongReply::add(const ProjectRef& project, Write write) {
  add_part(project, [write = std::move(write)](xml::Writer& out, std::size_t& room) {
    write(out);
    --room;
    return true;
  });
}

void LongReply::add_each_task(const ProjectRef& project, WriteTask write) {
  add_tasks(project,
            [&work = work_, write = std::move(write)](xml::Writer& out, std::span<const TaskInfo> tasks) {
              for (const TaskInfo& task : tasks) write(out, task, work.status_of(task));
            });
}

void LongReply::add_tasks(const ProjectRef& project, WriteTasks write) {
  add_part(project, [source = project.source, write = std::move(write), place = TaskPlace{}](
                        xml::Writer& out, std::size_t& room) mutable {
    const std::vector<TaskInfo> tasks = source->next_tasks(place, room);
    write(out, tasks);
    room -= tasks.size();
    return room > 0;
  });
}

void LongReply::add_each_transfer(const ProjectRef& project, const remote::Projects& attached,
                                  const WriteTransfer& write) {
  const auto found =
      std::ranges::find_if(attached.all(), [&](const auto& own) { return own.get() == project.source; });
  if (found == attached.all().end()) return;
  for (const TransferQueue* queue : {&(*found)->files().downloads(), &(*found)->files().uploads()}) {
    add_part(project, [queue, write, last = std::string{}](xml::Writer& out, std::size_t& room) mutable {
      const std::vector<TransferStatus> transfers = queue->list(last, room);
      for (const TransferStatus& status : transfers) write(out, *queue, status);
      if (!transfers.empty()) last = transfers.back().transfer->file.name;
      room -= transfers.size();
      return room > 0;
    });
  }
}

void LongReply::add_wait(std::function<bool()> ready) {
  parts_.emplace_back([ready = std::move(ready)](xml::Writer&, std::size_t&) { return ready(); });
}

void LongReply::send_to(const rpc::Call& call) && {
  call.rest = [reply = std::move(*this)]() mutable { return reply.next_piece(); };
}

rpc::Piece LongReply::next_piece() {
  xml::Writer out;
  for (std::size_t room = kRecordsInAPiece; room > 0 && !parts_.empty() && parts_.front()(out, room);)
    parts_.pop_front();
  if (parts_.empty()) out.raw(fmt::format("</{}>", root_));
  return {out.finish(), parts_.empty()};
}

}  // namespace stoker::client::operations
