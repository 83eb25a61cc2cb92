cmake_minimum_required(VERSION 3.21)
project(app LANGUAGES HIP)
add_executable(app app.hip)
target_compile_options(app PRIVATE -MD) # the Makefiles of CMake 3.25 do not ask for it
