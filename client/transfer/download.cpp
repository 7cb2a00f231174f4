#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/beneath.h"
#include "base/digest.h"
#include "client/loop/lifeline.h"
#include "client/protocol/signature.h"
#include "client/transfer/attempt.h"
#include "client/transfer/gzip.h"

namespace stoker::client {
namespace {

/// A file of no stated size that has got this far, and has found no room, would find none later either.
constexpr Bytes kTooMuchToTryAgain = mib(16);

std::string partial_name(const std::string& name) { return protocol::marked_name(name, "part"); }
std::string packed_name(const std::string& name) { return protocol::marked_name(name, "gz"); }

AttemptEnd bad_file(int code, std::string why) { return {AttemptEnd::Kind::kFailed, code, std::move(why)}; }

/// Checks the file that lies under `name`, and readies it for use.
AttemptEnd verify(const Transfer& transfer, const std::string& name) {
  const protocol::FileInfo& wanted = transfer.file;
  const auto file = open_beneath(transfer.folder, name, O_RDONLY);
  if (!file) return local_fault(file.error());
  struct stat status {};
  if (::fstat(file->get(), &status) != 0) return local_fault(fail_errno("read", name).value());
  const Bytes size{status.st_size};
  if (wanted.size > Bytes{} && size != wanted.size) {
    return bad_file(protocol::kWrongSize,
                    fmt::format("it has {} bytes, not {}", size.count, wanted.size.count));
  }
  // An app may have left a file of any size under that name.
  if (wanted.size == Bytes{} && transfer.bound > Bytes{} && size > transfer.bound + gib(4))
    return bad_file(protocol::kFileTooBig, "it is far larger than its task's disk bound");
  const auto md5 = md5_hex_of_file(file->get());
  if (!md5) return local_fault(md5.error());
  // A signature settles it, as in BOINC, where a stale MD5 beside one goes unnoticed.
  if (!transfer.signed_by && !wanted.md5.empty() && *md5 != wanted.md5)
    return bad_file(protocol::kWrongMd5, "its MD5 is wrong");
  if (transfer.signed_by && !protocol::signature_matches(*transfer.signed_by, wanted.signature, *md5)) {
    return bad_file(protocol::kBadSignature, "its signature does not match the project's key");
  }
  if (::fchmod(file->get(), wanted.executable ? 0755 : 0644) != 0 || ::fsync(file->get()) != 0) {
    return local_fault(fail_errno("write", name).value());
  }
  return {};
}

AttemptEnd unpack(const Transfer& transfer, Bytes limit) {
  const auto from = open_beneath(transfer.folder, packed_name(transfer.file.name), O_RDONLY);
  if (!from) return local_fault(from.error());
  remove_beneath(transfer.folder, partial_name(transfer.file.name));
  const auto to =
      open_beneath(transfer.folder, partial_name(transfer.file.name), O_WRONLY | O_CREAT | O_TRUNC);
  if (!to) return local_fault(to.error());
  const GzipStatus status = gunzip(*from, *to, limit);
  if (status == GzipStatus::kBadData)
    return bad_file(protocol::kWrongSize,
                    transfer.file.size > Bytes{}
                        ? "it does not unpack to its size"
                        : fmt::format("it does not unpack to at most {}", to_string(limit)));
  return status == GzipStatus::kDone ? AttemptEnd{}
                                     : local_fault(fail_errno("unpack", transfer.file.name).value());
}

class Download : public Attempt {
 public:
  Download(Http& http, Transfer transfer, OnAttempted done)
      : http_(http), transfer_(std::move(transfer)), done_(std::move(done)) {
    http_.loop().in_background([own = transfer_] { return verify(own, own.file.name); },
                               lifeline_.guard([this](const AttemptEnd& on_disk) { begin(on_disk); }));
  }

  const Exchange* exchange() const override { return exchange_.get(); }

 private:
  [[nodiscard]] const std::string& name() const { return transfer_.file.name; }
  [[nodiscard]] bool packed() const { return !transfer_.file.gzipped_urls.empty(); }
  [[nodiscard]] const std::vector<std::string>& urls() const {
    return packed() ? transfer_.file.gzipped_urls : transfer_.file.download_urls;
  }

  [[nodiscard]] bool sized() const { return transfer_.file.size > Bytes{}; }

  /// 0 is no limit. Packing may add a little to a file.
  [[nodiscard]] Bytes most_to_fetch() const {
    const Bytes most = sized() ? transfer_.file.size : transfer_.bound;
    return packed() && most > Bytes{} ? most + Bytes{most.count / 100} + mib(1) : most;
  }

  [[nodiscard]] Bytes most_to_unpack() const {
    if (sized() || !transfer_.room) return sized() ? transfer_.file.size : transfer_.bound;
    const Bytes room = std::max(transfer_.room().allowed, mib(1));
    return transfer_.bound > Bytes{} ? std::min(transfer_.bound, room) : room;
  }

  /// The server has reckoned with a file whose size it states, so that one must only not fill the disk.
  bool may_grow(Bytes size) {
    if (!transfer_.room) return true;
    const DownloadRoom room = transfer_.room();
    if (!most_allowed_) most_allowed_ = size + room.allowed;
    const Bytes to_come = transfer_.file.size - (packed() ? Bytes{} : size);
    const bool fits = sized() ? to_come <= std::max(room.allowed, Bytes{room.free.count / 2})
                              : room.allowed > Bytes{} && size <= *most_allowed_;
    if (!fits) out_of_room_at_ = size;
    return fits;
  }

  void too_large(const HttpResponse& response) {
    if (!out_of_room_at_ && sized()) return checked(bad_file(protocol::kWrongSize, response.problem));
    if (!out_of_room_at_) {
      return finish(bad_file(protocol::kFileTooBig,
                             fmt::format("it has no stated size, and is over its task's disk bound of {}",
                                         to_string(transfer_.bound))));
    }
    if (!sized()) discard_partial_download(transfer_.folder, name());
    finish(sized() || *out_of_room_at_ < kTooMuchToTryAgain
               ? AttemptEnd{AttemptEnd::Kind::kTryLater, 0, response.problem}
               : bad_file(protocol::kFileTooBig, response.problem));
  }

  void begin(const AttemptEnd& on_disk) {
    if (on_disk.kind == AttemptEnd::Kind::kDone || on_disk.shortage != Shortage::kNone)
      return finish(on_disk);
    if (transfer_.signed_by && transfer_.file.signature.empty()) {
      return finish(bad_file(protocol::kNoSignature, "it is part of a program and has no signature"));
    }
    if (urls().empty()) return finish(bad_file(protocol::kFileMissing, "the project gave no URL for it"));
    fetch();
  }

  void fetch() {
    const std::string growing = packed() ? packed_name(name()) : partial_name(name());
    const Bytes whole = packed() ? Bytes{} : transfer_.file.size;
    const auto size = look_beneath(transfer_.folder, growing);
    if (!size) return finish(local_fault(size.error()));
    Bytes held = size->value_or(Bytes{});
    if (whole > Bytes{} && held >= whole) held = {};
    if (held == Bytes{}) remove_beneath(transfer_.folder, growing);
    auto file = open_beneath(transfer_.folder, growing, O_WRONLY | O_CREAT);
    if (!file) return finish(local_fault(file.error()));
    resumed_ = held > Bytes{};
    exchange_ =
        http_.start({.url = urls()[mirror_],
                     .save_to = FilePart{std::move(*file), held, most_to_fetch()},
                     .already_compressed = packed() || name().ends_with(".gz") || name().ends_with(".tgz"),
                     .may_grow = [this](Bytes so_far) { return may_grow(so_far); }},
                    [this](const HttpResponse& response) { fetched(response); });
  }

  void fetched(const HttpResponse& response) {
    using enum HttpResponse::Kind;
    if (response.ok()) return check();
    if (response.kind == kLocalFault) return finish(local_fault(response.error()));
    if (response.kind == kTooLarge) return too_large(response);
    if (response.kind == kBadRange && resumed_) return start_afresh();
    if (++mirror_ < urls().size()) return fetch();
    finish(response.kind == kTransient ? AttemptEnd{AttemptEnd::Kind::kTryLater, 0, response.problem}
                                       : bad_file(protocol::kPermanentHttpError, response.problem));
  }

  void check() {
    http_.loop().in_background(
        [own = transfer_, is_packed = packed(), limit = most_to_unpack()] {
          const AttemptEnd unpacked = is_packed ? unpack(own, limit) : AttemptEnd{};
          return unpacked.kind == AttemptEnd::Kind::kDone ? verify(own, partial_name(own.file.name))
                                                          : unpacked;
        },
        lifeline_.guard([this](const AttemptEnd& end) { checked(end); }));
  }

  void checked(const AttemptEnd& end) {
    // The fault may lie in the part that we had kept, as after a power cut.
    if (end.kind == AttemptEnd::Kind::kFailed && resumed_) return start_afresh();
    if (end.kind != AttemptEnd::Kind::kDone) return finish(end);
    const auto moved = move_beneath(transfer_.folder, partial_name(name()), transfer_.folder, name());
    finish(moved ? end : local_fault(moved.error()));
  }

  void start_afresh() {
    discard_partial_download(transfer_.folder, name());
    fetch();
  }

  void finish(AttemptEnd end) {
    if (end.kind == AttemptEnd::Kind::kDone || end.kind == AttemptEnd::Kind::kFailed) {
      discard_partial_download(transfer_.folder, name());
    }
    std::exchange(done_, nullptr)(std::move(end));
  }

  Http& http_;
  Transfer transfer_;
  OnAttempted done_;
  std::size_t mirror_ = 0;
  bool resumed_ = false;
  std::optional<Bytes> most_allowed_;  ///< What the data directory holds is measured only now and then.
  std::optional<Bytes> out_of_room_at_;
  std::unique_ptr<Exchange> exchange_;
  Lifeline lifeline_;
};

}  // namespace

std::unique_ptr<Attempt> start_download(Http& http, Transfer transfer, OnAttempted done) {
  return std::make_unique<Download>(http, std::move(transfer), std::move(done));
}

void discard_partial_download(const Path& folder, const std::string& name) {
  remove_beneath(folder, partial_name(name));
  remove_beneath(folder, packed_name(name));
}

}  // namespace stoker::client
