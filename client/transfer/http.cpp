#include "client/transfer/http.h"

#include <curl/curl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/beneath.h"
#include "base/text.h"
#include "client/loop/watch.h"
#include "client/protocol/boinc.h"
#include "client/protocol/records.h"
#include "client/transfer/host_limits.h"

namespace stoker::client {

struct FreeCurl {
  void operator()(CURL* easy) const noexcept { curl_easy_cleanup(easy); }
  void operator()(curl_mime* form) const noexcept { curl_mime_free(form); }
  void operator()(curl_slist* list) const noexcept { curl_slist_free_all(list); }
};

namespace {

/// Some projects' firewalls let in only what calls itself BOINC.
std::string user_agent() {
  return fmt::format("BOINC client ({} {}.{}.{}) Stoker/{}", protocol::primary_platform(),
                     boinc::kMajorVersion, boinc::kMinorVersion, boinc::kRelease, STOKER_VERSION);
}

}  // namespace

/// libcurl's sockets and its one timer, on the loop.
class Http::Multi {
 public:
  explicit Multi(Loop& own_loop);
  ~Multi() { curl_multi_cleanup(native_); }

  void add(Easy& easy);
  void remove(Easy& easy);
  void share_rate_limits();
  /// Counts `more`, and says how far all downloads together are ahead of their rate limit.
  Seconds downloads_ahead(Bytes more);

  Loop& loop;
  HttpSettings settings;
  std::function<void(Bytes, Bytes)> counter = [](Bytes, Bytes) {};

 private:
  void watch_socket(curl_socket_t socket, int what);
  void act(curl_socket_t socket, int events);

  CURLM* native_ = curl_multi_init();
  std::map<curl_socket_t, Watch> sockets_;
  std::set<Easy*> running_;
  double excess_ = 0;  ///< In bytes.
  Instant excess_as_of_;
  Timer timer_{loop, [this] { act(CURL_SOCKET_TIMEOUT, 0); }};
};

class Http::Easy : public Exchange {
 public:
  Easy(Multi& multi, HttpRequest request, std::function<void(HttpResponse)> done)
      : multi_(multi), request_(std::move(request)), done_(std::move(done)) {
    set(CURLOPT_PRIVATE, this);
    set_connection(multi.settings);
    set_receiving();
    const bool posts = request_.post || !request_.form.empty();
    if (posts) set_sending();
    if (!request_.cookie.empty()) add_header("Cookie: " + request_.cookie);
    // Either may hold a key.
    if ((posts || !request_.cookie.empty()) && request_.url.starts_with("https:"))
      set(CURLOPT_REDIR_PROTOCOLS, long{CURLPROTO_HTTPS});
    multi_.add(*this);
  }
  ~Easy() override { multi_.remove(*this); }

  Bytes position() const override {
    if (request_.save_to) return received_;
    if (!request_.post_file) return {};
    return request_.post_file->offset + std::max(Bytes{}, sent_ - post_size());
  }

  double speed() const override {
    return static_cast<double>(
        info<curl_off_t>(uploads() ? CURLINFO_SPEED_UPLOAD_T : CURLINFO_SPEED_DOWNLOAD_T));
  }

  [[nodiscard]] CURL* native() const { return native_.get(); }
  [[nodiscard]] Bytes size(CURLINFO what) const { return {info<curl_off_t>(what)}; }
  [[nodiscard]] bool uploads() const { return request_.post_file.has_value(); }
  [[nodiscard]] bool downloads() const { return request_.save_to.has_value(); }

  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(native(), option, value);
  }

  /// libcurl keeps to a rate by waiting between bursts, and so lets a file that fits into one go by free.
  void finish_at_pace(CURLcode code) {
    const Seconds ahead = downloads() ? count_received() : Seconds{};
    if (ahead < Seconds{0.001}) {
      multi_.remove(*this);
      return finish(code);
    }
    held_code_ = code;
    hold_.start(std::min(ahead, Seconds{1}));  // The limit may be lifted meanwhile.
  }

  void finish(CURLcode code) {
    using enum HttpResponse::Kind;
    const long status = info<long>(CURLINFO_RESPONSE_CODE);
    if (!response_.ok()) {
      // A callback of ours stopped it, and has said why.
    } else if (code == CURLE_HTTP_RETURNED_ERROR || (code == CURLE_OK && status / 100 != 2)) {
      const bool transient = status >= 500 || status == 408 || status == 429;
      stop(status == 416 ? kBadRange : (transient ? kTransient : kPermanent),
           fmt::format("HTTP status {}", status));
    } else if (const Shortage shortage = shortage_behind(code); shortage != Shortage::kNone) {
      stop({"cannot open another connection", shortage});
    } else if (code != CURLE_OK) {
      const bool hopeless = code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_URL_MALFORMAT;
      stop(hopeless ? kPermanent : kTransient, error_[0] != '\0' ? error_.data() : curl_easy_strerror(code));
      if (code == CURLE_COULDNT_RESOLVE_HOST) response_.unreached = HttpResponse::Unreached::kUnknownName;
      if (code == CURLE_COULDNT_CONNECT) response_.unreached = HttpResponse::Unreached::kNoConnection;
    }
    std::exchange(done_, nullptr)(std::move(response_));
  }

 private:
  template <class Value>
  [[nodiscard]] Value info(CURLINFO what) const {
    Value value{};
    curl_easy_getinfo(native(), what, &value);
    return value;
  }

  [[nodiscard]] Shortage shortage_behind(CURLcode code) const {
    if (code == CURLE_OK) return Shortage::kNone;
    const int cause = socket_error_ != 0 ? socket_error_ : static_cast<int>(info<long>(CURLINFO_OS_ERRNO));
    if (shortage_of(cause) != Shortage::kNone) return shortage_of(cause);
    const bool may_hide_one = code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_RESOLVE_PROXY ||
                              code == CURLE_SSL_CACERT_BADFILE || code == CURLE_PEER_FAILED_VERIFICATION ||
                              code == CURLE_FAILED_INIT || code == CURLE_OUT_OF_MEMORY;
    return may_hide_one ? probe_connection_shortage() : Shortage::kNone;
  }

  curl_socket_t open_socket(const curl_sockaddr& address) {
    const int socket = ::socket(address.family, address.socktype | SOCK_CLOEXEC, address.protocol);
    socket_error_ = socket < 0 ? errno : 0;
    return socket;
  }

  /// Counts what crossed the network, which an encoding makes less than the file.
  Seconds count_received() {
    const Bytes so_far{info<curl_off_t>(CURLINFO_SIZE_DOWNLOAD_T)};
    return multi_.downloads_ahead(std::max(Bytes{}, so_far - std::exchange(counted_, so_far)));
  }

  void set_connection(const HttpSettings& settings) {
    set(CURLOPT_URL, replace_all(request_.url, " ", "%20").c_str());
    // A server must not make us read file:// URLs.
    set(CURLOPT_PROTOCOLS, long{CURLPROTO_HTTP | CURLPROTO_HTTPS});
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 50L);
    set(CURLOPT_USERAGENT, user_agent().c_str());
    set(CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
    // Otherwise ending a request waits for the thread that looks up its name. That thread tidies up after
    // itself.
    set(CURLOPT_QUICK_EXIT, 1L);
#endif
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_CONNECTTIMEOUT, 120L);
    set(CURLOPT_LOW_SPEED_LIMIT, long{settings.stall_rate});
    set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(settings.stall_time.count()));
    set(CURLOPT_OPENSOCKETDATA, this);
    set(
        CURLOPT_OPENSOCKETFUNCTION, +[](void* self, curlsocktype, curl_sockaddr* address) {
          return static_cast<Easy*>(self)->open_socket(*address);
        });
    if (settings.http_1_0) set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_0});
    if (!settings.ca_bundle.empty()) {
      set(CURLOPT_CAINFO, settings.ca_bundle.c_str());
      set(CURLOPT_CAPATH, nullptr);
    }
    if (!settings.proxy.empty()) {
      set(CURLOPT_PROXY, settings.proxy.c_str());
      set(CURLOPT_NOPROXY, settings.no_proxy.c_str());
    }
    if (!settings.proxy_user.empty()) {
      set(CURLOPT_PROXYUSERNAME, settings.proxy_user.c_str());
      set(CURLOPT_PROXYPASSWORD, settings.proxy_password.c_str());
      set(CURLOPT_PROXYAUTH, CURLAUTH_ANY);
    }
  }

  void set_receiving() {
    if (downloads()) received_ = request_.save_to->offset;
    // CURLOPT_RESUME_FROM would make it an error for the server to send the whole file.
    if (received_ > Bytes{}) set(CURLOPT_RANGE, fmt::format("{}-", received_.count).c_str());
    // A range of an encoded body is not a range of the file.
    if (received_ == Bytes{} && !request_.already_compressed) set(CURLOPT_ACCEPT_ENCODING, "");
    // A burst is up to 100 buffers.
    if (const double rate = multi_.settings.download_rate; downloads() && rate > 0)
      set(CURLOPT_BUFFERSIZE, static_cast<long>(std::clamp(rate / 100, 1024.0, double{CURL_MAX_WRITE_SIZE})));
    set(CURLOPT_HEADERDATA, this);
    set(
        CURLOPT_HEADERFUNCTION, +[](char* bytes, std::size_t, std::size_t count, void* self) {
          static_cast<Easy*>(self)->read_header(lower_case({bytes, count}));
          return count;
        });
    set(CURLOPT_WRITEDATA, this);
    set(
        CURLOPT_WRITEFUNCTION, +[](char* bytes, std::size_t, std::size_t count, void* self) {
          return static_cast<Easy*>(self)->receive({bytes, count}) ? count : count + 1;  // Or fail.
        });
  }

  void add_header(const std::string& line) {
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  void set_sending() {
    add_header("Expect:");  // Old servers answer "Expect: 100-continue" with 417, so it is left out.
    set(CURLOPT_POSTREDIR, long{CURL_REDIR_POST_301 | CURL_REDIR_POST_302});
    request_.post ? set_body() : set_form();
  }

  void set_form() {
    form_.reset(curl_mime_init(native()));
    for (const FormField& field : std::exchange(request_.form, {})) {
      curl_mimepart* part = curl_mime_addpart(form_.get());
      curl_mime_name(part, field.name.c_str());
      curl_mime_data(part, field.content.data(), field.content.size());
      if (!field.file_name.empty()) curl_mime_filename(part, field.file_name.c_str());
    }
    set(CURLOPT_MIMEPOST, form_.get());
  }

  void set_body() {
    const Bytes from_file = uploads() ? request_.post_file->size - request_.post_file->offset : Bytes{};
    add_header("Content-Type: text/xml");
    set(CURLOPT_POST, 1L);
    set(CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t{(post_size() + from_file).count});
    set(CURLOPT_READDATA, this);
    set(
        CURLOPT_READFUNCTION, +[](char* bytes, std::size_t, std::size_t room, void* self) {
          return static_cast<Easy*>(self)->send(bytes, room);
        });
    set(CURLOPT_SEEKDATA, this);
    set(
        CURLOPT_SEEKFUNCTION, +[](void* self, curl_off_t offset, int /*origin*/) {
          static_cast<Easy*>(self)->sent_ = {offset};
          return CURL_SEEKFUNC_OK;
        });
  }

  [[nodiscard]] Bytes post_size() const { return {std::ssize(*request_.post)}; }

  std::size_t send(char* bytes, std::size_t room) {
    ssize_t count = 0;
    if (sent_ < post_size()) {
      count = static_cast<ssize_t>(request_.post->copy(bytes, room, static_cast<std::size_t>(sent_.count)));
    } else if (uploads() && position() < request_.post_file->size) {
      const auto left = static_cast<std::size_t>((request_.post_file->size - position()).count);
      count = ::pread(request_.post_file->file.get(), bytes, std::min(room, left), position().count);
      if (count <= 0) {
        stop(HttpResponse::Kind::kLocalFault, "the file cannot be read to its end");
        return CURL_READFUNC_ABORT;
      }
    }
    sent_ += Bytes{count};
    return static_cast<std::size_t>(count);
  }

  bool receive(std::string_view bytes) {
    using enum HttpResponse::Kind;
    const long status = info<long>(CURLINFO_RESPONSE_CODE);
    if (status / 100 != 2) return true;
    if (downloads() && !std::exchange(body_begun_, true) && !begin_file(status)) return false;
    received_ += Bytes{std::ssize(bytes)};
    const Bytes limit = downloads() ? request_.save_to->size : request_.body_limit;
    if (limit > Bytes{} && received_ > limit) {
      return stop(kTooLarge, fmt::format("the answer is larger than {}", to_string(limit)));
    }
    const bool next_mib = received_.count % mib(1).count < std::ssize(bytes);
    if (next_mib && request_.may_grow && !request_.may_grow(received_))
      return stop(kTooLarge, "the disk, or your limits on its use, leave no room for it");
    if (downloads()) count_received();
    if (!downloads()) response_.body += bytes;
    const Result<> written = downloads() ? write_all(request_.save_to->file, bytes, "the file") : Result<>{};
    return written || stop(written.error());
  }

  void read_header(const std::string& line) {
    if (line.starts_with("http/")) range_start_.reset();  // Another answer, after a redirect.
    if (line.starts_with("content-disposition:"))
      response_.file_name = replace_all(between(line, "filename=", "\n").value_or(""), "\"", "");
    if (line.starts_with("content-range:"))
      range_start_ = parse_integer(between(line, "bytes", "-").value_or(""));
  }

  bool begin_file(long status) {
    if (status != 206) {
      received_ = {};
    } else if (range_start_ != received_.count) {
      return stop(HttpResponse::Kind::kBadRange, "the server sent another range than was asked for");
    }
    const int file = request_.save_to->file.get();
    return (::ftruncate(file, received_.count) == 0 && ::lseek(file, 0, SEEK_END) >= 0) ||
           stop(fail_errno("write", "the file").value());
  }

  /// Returns false, for the callbacks.
  bool stop(HttpResponse::Kind kind, std::string problem) {
    response_ = {.kind = kind, .problem = std::move(problem)};
    return false;
  }
  bool stop(const Error& local_fault) {
    response_ = {.kind = HttpResponse::Kind::kLocalFault,
                 .problem = local_fault.message,
                 .shortage = local_fault.shortage};
    return false;
  }

  Multi& multi_;
  HttpRequest request_;
  std::function<void(HttpResponse)> done_;
  HttpResponse response_;
  Bytes sent_;
  Bytes received_;
  Bytes counted_;
  std::optional<std::int64_t> range_start_;
  bool body_begun_ = false;
  int socket_error_ = 0;
  CURLcode held_code_ = CURLE_OK;
  Timer hold_{multi_.loop, [this] { finish_at_pace(held_code_); }};
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<curl_slist, FreeCurl> headers_;
  std::unique_ptr<curl_mime, FreeCurl> form_;
  std::unique_ptr<CURL, FreeCurl> native_{curl_easy_init()};
};

Http::Multi::Multi(Loop& own_loop) : loop(own_loop) {
  constexpr long kIdleConnections = 16;
  curl_multi_setopt(native_, CURLMOPT_MAXCONNECTS, std::min<long>(kIdleConnections, connections_allowed()));
  curl_multi_setopt(native_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(
      native_, CURLMOPT_SOCKETFUNCTION, +[](CURL*, curl_socket_t socket, int what, void* self, void*) {
        static_cast<Multi*>(self)->watch_socket(socket, what);
        return 0;
      });
  curl_multi_setopt(native_, CURLMOPT_TIMERDATA, &timer_);
  curl_multi_setopt(
      native_, CURLMOPT_TIMERFUNCTION, +[](CURLM*, long milliseconds, void* own) {
        auto& timer = *static_cast<Timer*>(own);
        milliseconds < 0 ? timer.stop() : timer.start(std::chrono::milliseconds{milliseconds});
        return 0;
      });
}

void Http::Multi::add(Easy& easy) {
  running_.insert(&easy);
  share_rate_limits();
  curl_multi_add_handle(native_, easy.native());
}

void Http::Multi::remove(Easy& easy) {
  if (running_.erase(&easy) == 0) return;
  counter(easy.size(CURLINFO_SIZE_UPLOAD_T), easy.size(CURLINFO_SIZE_DOWNLOAD_T));
  curl_multi_remove_handle(native_, easy.native());
  share_rate_limits();
}

void Http::Multi::share_rate_limits() {
  const auto share = [&](double rate, bool (Easy::*direction)() const) {
    const auto count = static_cast<double>(std::ranges::count_if(running_, direction));
    return static_cast<curl_off_t>(rate > 0 ? std::max(1.0, rate / count) : 0);
  };
  for (Easy* easy : running_) {
    if (easy->uploads()) easy->set(CURLOPT_MAX_SEND_SPEED_LARGE, share(settings.upload_rate, &Easy::uploads));
    if (easy->downloads())
      easy->set(CURLOPT_MAX_RECV_SPEED_LARGE, share(settings.download_rate, &Easy::downloads));
  }
}

Seconds Http::Multi::downloads_ahead(Bytes more) {
  const double rate = settings.download_rate;
  const Instant now = loop.uptime();
  const double allowed = rate * (now - std::exchange(excess_as_of_, now)).count();
  excess_ = rate > 0 ? std::max(0.0, excess_ - allowed) + static_cast<double>(more.count) : 0;
  return Seconds{rate > 0 ? excess_ / rate : 0};
}

void Http::Multi::watch_socket(curl_socket_t socket, int what) {
  const Readiness wanted{(what & CURL_POLL_IN) != 0, (what & CURL_POLL_OUT) != 0};
  if (what == CURL_POLL_REMOVE) {
    sockets_.erase(socket);
  } else if (Watch& watch = sockets_[socket]) {
    change_fd_watch(watch, wanted);
  } else {
    watch = watch_fd(loop, socket, wanted, [this, socket](Readiness ready) {
      act(socket, (ready.read ? CURL_CSELECT_IN : 0) | (ready.write ? CURL_CSELECT_OUT : 0));
    });
  }
}

void Http::Multi::act(curl_socket_t socket, int events) {
  int count = 0;
  curl_multi_socket_action(native_, socket, events, &count);
  while (const CURLMsg* message = curl_multi_info_read(native_, &count)) {
    Easy* easy = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &easy);
    easy->finish_at_pace(message->data.result);
  }
}

Http::Http(Loop& loop) {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  multi_ = std::make_unique<Multi>(loop);
}

Http::~Http() = default;

void Http::configure(HttpSettings settings) {
  multi_->settings = std::move(settings);
  multi_->share_rate_limits();
}

std::unique_ptr<Exchange> Http::start(HttpRequest request, std::function<void(HttpResponse)> done) {
  return std::make_unique<Easy>(*multi_, std::move(request), std::move(done));
}

void Http::count_with(std::function<void(Bytes, Bytes)> counter) { multi_->counter = std::move(counter); }

Loop& Http::loop() const { return multi_->loop; }

}  // namespace stoker::client
