// A reply whose length grows with the queue. It is written a piece at a turn of the loop, and only as fast as
// the peer reads, so that it holds up no card and takes no memory to speak of.
//
// Tasks may change between two pieces. Each that is there throughout is listed once. Writing the reply on a
// worker was turned down: the copy that the worker needs would hold up the loop nearly as long.
#pragma once

#include <deque>

#include "client/rpc/operations/work.h"
#include "client/rpc/server.h"

namespace stoker::client::operations {

class LongReply {
 public:
  /// Whatever these keep must outlast a turn of the loop.
  using Write = std::function<void(xml::Writer&)>;
  using WriteTask = std::function<void(xml::Writer&, const TaskInfo&, const TaskStatus&)>;
  using WriteTasks = std::function<void(xml::Writer&, std::span<const TaskInfo>)>;
  using WriteTransfer = std::function<void(xml::Writer&, const TransferQueue&, const TransferStatus&)>;

  LongReply(const Work& work, std::string root);

  // Each adds a part, after those so far. What concerns a project is left out once that has been detached.
  void add(Write write);
  void add(const ProjectRef& project, Write write);
  void add_each_task(const ProjectRef& project, WriteTask write);
  /// A few at a time.
  void add_tasks(const ProjectRef& project, WriteTasks write);
  /// Nothing, unless it is one of `attached`.
  void add_each_transfer(const ProjectRef& project, const remote::Projects& attached,
                         const WriteTransfer& write);
  /// The reply goes no further until `ready`, which the loop must be busy bringing about.
  void add_wait(std::function<bool()> ready);

  /// Makes this the rest of the call's reply. The handler has yet to respond, with nothing.
  void send_to(const rpc::Call& call) &&;

 private:
  /// Takes from `room` the number of records that it has looked at. True once it has no more to write.
  using Part = std::function<bool(xml::Writer&, std::size_t& room)>;

  void add_part(const ProjectRef& project, Part part);
  [[nodiscard]] rpc::Piece next_piece();

  const Work& work_;
  std::string root_;
  std::deque<Part> parts_;
};

}  // namespace stoker::client::operations
