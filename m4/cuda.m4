# SELFTEST_CUDA
# Sets NVCC, CUDA_CPPFLAGS and CUDA_LIBDIR. Toolkits from NVIDIA's installer, PyPI and conda are
# laid out differently, so nvcc is asked where its headers are.
AC_DEFUN([SELFTEST_CUDA], [
  AC_ARG_VAR([NVCC], [the CUDA compiler, version 12.4 or later])
  AC_ARG_VAR([NVCCFLAGS], [more flags for the CUDA compiler, such as "-ccbin g++-12"])
  AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin])
  AS_IF([test -z "$NVCC"],
    [AC_MSG_ERROR([the CUDA toolkit is missing: put nvcc on PATH or pass NVCC=/path/to/nvcc; "./dev build" fetches one])])

  AC_MSG_CHECKING([the CUDA version])
  cuda_version=`"$NVCC" --version | $SED -n 's/.*release \(@<:@0-9.@:>@*\),.*/\1/p'`
  AC_MSG_RESULT([${cuda_version:-unknown}])
  AS_IF([test "0${cuda_version%%.*}" -lt 12],
    [AC_MSG_ERROR([$NVCC is not the compiler of CUDA 12.4 or later: pass NVCC=/path/to/nvcc])])
  AS_CASE([$cuda_version], [12.@<:@0-3@:>@],
    [AC_MSG_ERROR([CUDA $cuda_version lacks the fp8 matrix instructions that the kernels use: pass NVCC=/path/to/nvcc of CUDA 12.4 or later])])
  AC_SUBST([CUDA_MAJOR], [${cuda_version%%.*}])

  cuda_includedir=`"$NVCC" --dryrun -E -x cu /dev/null 2>&1 |
    $SED -n 's/^.. INCLUDES="-I\(@<:@^"@:>@*\)".*/\1/p'`
  # A distribution's own toolkit names no directory: it is on the compiler's paths.
  AS_IF([test -d "$cuda_includedir"], [
    cuda_root=`cd "$cuda_includedir/.." && pwd`
    CUDA_CPPFLAGS="-isystem $cuda_root/include"
    CUDA_LIBDIR=$cuda_root/lib
  ], [CUDA_LIBDIR=/usr/lib])
  AC_SUBST([CUDA_CPPFLAGS])
  AC_SUBST([CUDA_LIBDIR])

  SELFTEST_REQUIRE_HEADER([cuda.h], [$CUDA_CPPFLAGS],
    [cuda.h is missing from the toolkit of $NVCC: install its cuda-cudart-dev package])
])

# SELFTEST_NVML
# Adds the directory of nvml.h to CUDA_CPPFLAGS.
AC_DEFUN([SELFTEST_NVML], [
  AC_REQUIRE([SELFTEST_CUDA])
  AC_ARG_WITH([nvml-include],
    [AS_HELP_STRING([--with-nvml-include=DIR], [where nvml.h is, if not in the toolkit])],
    [CUDA_CPPFLAGS="$CUDA_CPPFLAGS -isystem $withval"])
  SELFTEST_REQUIRE_HEADER([nvml.h], [$CUDA_CPPFLAGS],
    [nvml.h is missing: install NVIDIA's cuda-nvml-dev package or pass --with-nvml-include=DIR; "./dev build" fetches it])
])

# SELFTEST_KERNELS
# Sets KERNELS_FROM to another build directory whose kernel images this one takes, and with them its
# architectures. The images do not depend on the host's processor or C library.
AC_DEFUN([SELFTEST_KERNELS], [
  AC_REQUIRE([SELFTEST_CUDA])
  AC_ARG_WITH([kernels],
    [AS_HELP_STRING([--with-kernels=DIR],
      [take the compiled kernels from another build directory of the same source])])
  AS_IF([test -n "$with_kernels"], [
    with_cuda_archs=`$SED -n 's/^CUDA_ARCHS = //p' "$with_kernels/Makefile" 2>/dev/null`
    AS_IF([test -z "$with_cuda_archs" || test ! -f "$with_kernels/kernels/portable.fatbin"],
      [AC_MSG_ERROR([$with_kernels has no compiled kernels: give --with-kernels a directory in which "make" has run])])
    AS_IF([! grep -qx "CUDA_MAJOR = $CUDA_MAJOR" "$with_kernels/Makefile"],
      [AC_MSG_ERROR([the kernels in $with_kernels are not of CUDA $CUDA_MAJOR: pass the NVCC that compiled them])])
    KERNELS_FROM=`cd "$with_kernels" && pwd`
  ])
  AC_SUBST([KERNELS_FROM])
  AM_CONDITIONAL([PREBUILT_KERNELS], [test -n "$with_kernels"])
])

# SELFTEST_CUDA_ARCHS
# Sets NVCC_GENCODE: machine code for each architecture, and PTX of the last for later cards.
# Adds the last to CUDA_CPPFLAGS as NEWEST_ARCHITECTURE.
# Sets NVCC_GENCODE_HOPPER for the image of 9.0's own instructions, if 90 or 90a is among them.
# Sets CUDA_ARCHS to the list, and CUDA_FLAVOR to what a package's version says of the cards that it
# serves: cuda13 for all, or such as cuda13~sm80.sm90, which sorts before it.
AC_DEFUN([SELFTEST_CUDA_ARCHS], [
  AC_REQUIRE([SELFTEST_CUDA])
  AC_ARG_WITH([cuda-archs],
    [AS_HELP_STRING([--with-cuda-archs=LIST],
      [compute capabilities to build for, such as 80,90 @<:@all: every major one from 7.0@:>@])])
  AC_MSG_CHECKING([which GPU architectures to build for])
  offered=`"$NVCC" --list-gpu-code | $SED -n 's/^sm_\(@<:@0-9@:>@*\)$/\1/p' | sort -n | xargs`
  # Code for x.0 runs on every x.y, but 7.5 and 8.9 add tensor instructions of their own.
  cuda_archs=
  for arch in $offered; do
    AS_CASE([$arch], [[[7-9]]0 | ??0 | 75 | 89], [cuda_archs="${cuda_archs:+$cuda_archs }$arch"])
  done
  all_archs=$cuda_archs
  AS_IF([test "${with_cuda_archs:-all}" != all],
    [cuda_archs=`echo "$with_cuda_archs" | tr , '\n' | $SED 's/^90a$/90/' | sort -nu | xargs`])

  # nvcc otherwise compiles one architecture at a time.
  NVCC_GENCODE="--threads 0"
  for arch in $cuda_archs; do
    AS_CASE([" $offered "], [*" $arch "*], [],
      [AC_MSG_ERROR([CUDA $cuda_version cannot build for "$arch"; it offers $offered])])
    NVCC_GENCODE="$NVCC_GENCODE -gencode arch=compute_$arch,code=sm_$arch"
  done
  NVCC_GENCODE="$NVCC_GENCODE -gencode arch=compute_$arch,code=compute_$arch"
  AS_CASE([" $cuda_archs "], [*" 90 "*],
    [NVCC_GENCODE_HOPPER="-gencode arch=compute_90a,code=sm_90a -gencode arch=compute_90a,code=compute_90a"])
  AC_MSG_RESULT([$cuda_archs])
  CUDA_CPPFLAGS="$CUDA_CPPFLAGS -DNEWEST_ARCHITECTURE=$arch"
  CUDA_ARCHS=`echo $cuda_archs | tr ' ' ,`
  CUDA_FLAVOR=cuda$CUDA_MAJOR
  AS_IF([test "$cuda_archs" != "$all_archs"],
    [CUDA_FLAVOR=$CUDA_FLAVOR~sm`echo $cuda_archs | $SED 's/ /.sm/g'`])
  AC_SUBST([CUDA_ARCHS])
  AC_SUBST([CUDA_FLAVOR])
  AC_SUBST([NVCC_GENCODE_HOPPER])
  AC_SUBST([NVCC_GENCODE])
])
