// A code-signing key and a signature, with `|` between them.
#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "client/protocol/signature.h"
#include "tests/fuzz/targets/targets.h"

namespace stoker::fuzz {
namespace {

// Its private half signed one thing, the key in corpus/key/signed-successor, and was thrown away.
constexpr std::string_view kHeldKey = R"(1024
c825c3c00fbb1e40597665a9c86606b59244847b11e54773cd532c45c01946e9
30c730cd3e6f79135ab647b39bada2b4d89755a35c5bfcfc71d42b4ab0b73e78
a8273ac02b591df6a26f1799a195b71a9716ce7fdbdccde943748ecbb3339321
aac0b36ca24f4ba11f1789c02a86a1c6fc3bd5e234e6d1fec2367676ec207347
0000000000000000000000000000000000000000000000000000000000000000
0000000000000000000000000000000000000000000000000000000000000000
0000000000000000000000000000000000000000000000000000000000000000
0000000000000000000000000000000000000000000000000000000000010001
.
)";
constexpr std::string_view kSuccessorMd5 = "b9e8a2fd83529f072002a5adedd50240";
constexpr std::string_view kSignatureDigitsMd5 = "146a5c6b1cf6f8d6c1f801153ab300a2";

bool spells_the_signature(std::string_view text) {
  std::string digits = lower_case(split(text, '.').front());
  std::erase_if(digits, [](unsigned char c) { return c <= ' '; });
  return md5_hex(digits) == kSignatureDigitsMd5;
}

}  // namespace

void check_key(std::string_view bytes) {
  using client::protocol::next_key;
  using client::protocol::signature_matches;
  const std::string_view key = trim(split(bytes, '|').front());
  const std::string_view signature = split(bytes, '|').back();
  const bool genuine = spells_the_signature(signature);
  promise(signature_matches(kHeldKey, signature, kSuccessorMd5) == genuine,
          "the real signature matches in any layout, and no other does");

  const std::string md5 = md5_hex(key);
  const bool replaced = next_key(kHeldKey, key, signature).value_or(std::string{kHeldKey}) != kHeldKey;
  promise(replaced == (genuine && md5 == kSuccessorMd5), "only the signed successor replaces the key");

  if (!signature_matches(key, signature, md5)) return;
  promise(!signature_matches(key, signature, md5.substr(1)), "a signature covers one text");
  promise(next_key("", key, "").has_value(), "a key that works can be a project's first");
}

}  // namespace stoker::fuzz
