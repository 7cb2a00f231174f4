#include "tests/fakes/tls_server.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <csignal>

#include "base/text.h"

namespace stoker::test {
namespace {

void certify(SSL_CTX* context, const std::string& host) {
  const std::shared_ptr<EVP_PKEY> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free};
  const std::shared_ptr<X509> certificate{X509_new(), X509_free};
  const std::shared_ptr<X509_EXTENSION> address{
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, ("IP:" + host).c_str()),
      X509_EXTENSION_free};
  X509* own = certificate.get();
  X509_set_version(own, X509_VERSION_3);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(own), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(host.c_str()), -1, -1, 0);
  X509_set_issuer_name(own, X509_get_subject_name(own));
  X509_gmtime_adj(X509_getm_notBefore(own), -3600);
  X509_gmtime_adj(X509_getm_notAfter(own), 3600);
  X509_add_ext(own, address.get(), -1);
  X509_set_pubkey(own, key.get());
  X509_sign(own, key.get(), nullptr);
  if (SSL_CTX_use_cert_and_key(context, own, key.get(), nullptr, 1) != 1) std::abort();
}

}  // namespace

TlsServer::TlsServer(client::Loop& loop, WebServer::Handler handler, std::string_view certified_address)
    : handle_(std::move(handler)), context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  std::signal(SIGPIPE, SIG_IGN);  // A client that refuses the certificate hangs up.
  certify(context_.get(), std::string{certified_address});
  watch_ = watch_fd(loop, listener_.socket.get(), {.read = true}, [this](client::Readiness) { serve(); });
}

std::string TlsServer::url(std::string_view path) const {
  return fmt::format("https://127.0.0.1:{}/{}", listener_.port, path);
}

std::string TlsServer::certificate() const {
  const std::shared_ptr<BIO> out{BIO_new(BIO_s_mem()), BIO_free};
  PEM_write_bio_X509(out.get(), SSL_CTX_get0_certificate(context_.get()));
  char* text = nullptr;
  const long size = BIO_ctrl(out.get(), BIO_CTRL_INFO, 0, &text);
  return {text, static_cast<std::size_t>(size)};
}

void TlsServer::serve() const {
  const UniqueFd socket{::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)};
  const std::shared_ptr<SSL> peer{SSL_new(context_.get()), SSL_free};
  SSL_set_fd(peer.get(), socket.get());
  std::string head(4096, '\0');
  if (SSL_accept(peer.get()) != 1 || SSL_read(peer.get(), head.data(), static_cast<int>(head.size())) <= 0)
    return;
  const WebAnswer answer = handle_({"GET", std::string{split(head, ' ').at(1)}});
  const std::string text =
      fmt::format("HTTP/1.1 {} Status\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}", answer.status,
                  answer.body.size(), answer.body);
  SSL_write(peer.get(), text.data(), static_cast<int>(text.size()));
}

}  // namespace stoker::test
