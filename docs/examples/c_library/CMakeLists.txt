cmake_minimum_required(VERSION 3.20)
project(chain C)

find_package(dslc REQUIRED)
dslc_add_library(spring spring.dsl)

add_executable(chain main.c)
target_link_libraries(chain PRIVATE spring)
