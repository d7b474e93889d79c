cmake_minimum_required(VERSION 3.19)
project(vklab-native LANGUAGES CXX)

option(VKLAB_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" ON)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

if(MSVC)
    add_compile_options(/W4 $<$<BOOL:${VKLAB_WARNINGS_AS_ERRORS}>:/WX>)
else()
    add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion
                        $<$<BOOL:${VKLAB_WARNINGS_AS_ERRORS}>:-Werror>)
endif()

find_package(Vulkan REQUIRED)

add_executable(vklab-probe
    probe/features.cpp
    probe/gpu.cpp
    probe/json.cpp
    probe/limits.cpp
    probe/main.cpp)
target_link_libraries(vklab-probe PRIVATE Vulkan::Vulkan)
# The standard headers take longer to parse than the sources, so parse them once.
set_target_properties(vklab-probe PROPERTIES UNITY_BUILD ON)
