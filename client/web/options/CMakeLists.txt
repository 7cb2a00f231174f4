stoker_library(web_options .)
target_link_libraries(stoker_web_options PUBLIC stoker_options)
