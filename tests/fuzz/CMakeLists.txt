# Only the parsers, and not the libraries around them. The ordinary test has the same list, so that it stays whole.
set(parsers
    api/core/init_data.cpp
    client/manager/entries.cpp
    client/manager/reply.cpp
    client/protocol/app_text.cpp
    client/protocol/file_names.cpp
    client/protocol/records.cpp
    client/protocol/reply.cpp
    client/protocol/server_text.cpp
    client/protocol/signature.cpp
    client/protocol/upload.cpp
    client/protocol/url.cpp
    client/protocol/web.cpp
    client/rpc/session.cpp
    client/rpc/wire.cpp
    client/runner/app_messages.cpp)
list(TRANSFORM parsers PREPEND "${PROJECT_SOURCE_DIR}/")
set_source_files_properties(${parsers} PROPERTIES UNITY_GROUP parsers)

if(NOT STOKER_FUZZ)
  stoker_test(fuzz stoker_base OpenSSL::Crypto)
  stoker_sources(test_fuzz targets)
  target_sources(test_fuzz PRIVATE ${parsers})
  return()
endif()

add_executable(fuzzer ${parsers})
stoker_sources(fuzzer libfuzzer targets)
target_link_libraries(fuzzer PRIVATE stoker_base OpenSSL::Crypto)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
